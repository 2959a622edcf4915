"""Where each public file can be had, and its checksum. The list is data/origins.csv."""

import csv
from functools import cache
from pathlib import Path
from typing import NamedTuple

_LIST = Path(__file__).parent.parent / "data/origins.csv"


class HostedFile(NamedTuple):
    size: int
    sha256: str
    addresses: tuple[str, ...]  # on GitHub, as OWNER/REPOSITORY/COMMIT/PATH; all hold these bytes

    @property
    def repository(self) -> str:
        owner, name, _ = self.addresses[0].split("/", 2)
        return f"{owner}/{name}"


@cache
def origins() -> dict[str, HostedFile]:
    """By our own name for each file, such as caltech/annotations/set06/V000.vbb."""
    with _LIST.open(encoding="utf-8", newline="") as lines:
        return {
            row["file"]: HostedFile(
                int(row["size"]), row["sha256"], tuple(row["addresses"].split("|"))
            )
            for row in csv.DictReader(lines)
        }


def saved_as(name: str, path: Path) -> dict[Path, HostedFile]:
    """Where each file goes, if the file or the folder of that name is saved at the path."""
    return {
        path / own_name.removeprefix(name).lstrip("/"): origin
        for own_name, origin in origins().items()
        if own_name == name or own_name.startswith(f"{name}/")
    }

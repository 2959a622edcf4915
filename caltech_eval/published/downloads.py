"""The benchmarks' annotations: where they are, and their download. Only this uses the network."""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

import msgspec

from caltech_eval.errors import InputError
from caltech_eval.messages import choose, option

_CATALOGUE = Path(__file__).parent.parent / "data/downloads.json"
_TIMEOUT_SECONDS = 30
_WHOSE = {
    "own": "the benchmark's authors' own repository",
    "copy": "a third party's copy",
    "derived": "a third party's version of the annotations",
}


class RemoteFile(msgspec.Struct, frozen=True):
    save_as: str
    url: str
    size: int
    sha256: str
    fallback_urls: tuple[str, ...] = ()


class Download(msgspec.Struct, frozen=True):
    name: str
    title: str
    home_page: str
    terms: str
    repository: str  # on GitHub
    origin: str
    origin_note: str
    truth: str  # what to give as the ground truth, below the download's folder
    files: list[RemoteFile]

    @property
    def source(self) -> str:
        return f"{self.repository} on GitHub, {_WHOSE[self.origin]}. {self.origin_note}"


class Manual(msgspec.Struct, frozen=True):
    """Annotations that only their owners give out."""

    name: str
    home_page: str
    ask_for: str


class Catalogue(msgspec.Struct, frozen=True):
    downloads: list[Download]
    manual: list[Manual]


@cache
def catalogue() -> Catalogue:
    return msgspec.json.decode(_CATALOGUE.read_bytes(), type=Catalogue)


def find_download(name: str) -> Download:
    listed = catalogue()
    known: dict[str, Download | Manual] = {one.name: one for one in listed.downloads}
    known |= {one.name: one for one in listed.manual}
    found = known[choose(name, known, "benchmark")]
    if isinstance(found, Manual):
        raise InputError(
            f"Only its owners give out {found.name}. Get {found.ask_for} from {found.home_page}"
        )
    return found


def missing_files(download: Download, folder: Path) -> list[RemoteFile]:
    """A file that is there with other content may be the user's work, so it is never replaced."""
    missing = []
    for file in download.files:
        path = folder / file.save_as
        if not path.exists() and not path.is_symlink():
            missing.append(file)
        elif not path.is_file() or hashlib.sha256(path.read_bytes()).hexdigest() != file.sha256:
            raise InputError(
                f"{path} exists, and is not the published file. Move it away, or choose another "
                "folder."
            )
    return missing


def address_maker(mirror: str | None) -> Callable[[str], str]:
    """A mirror stands in for the scheme and the host of every address."""
    if mirror is None:
        return str
    if not mirror.lower().startswith(("http://", "https://")):
        raise InputError(f"{option('mirror')} takes an address such as https://example.org.")
    return lambda url: mirror.rstrip("/") + urlsplit(url).path


def fetch(file: RemoteFile, folder: Path, address_of: Callable[[str], str]) -> None:
    """From the first address that gives the right bytes. Pooch keeps nothing from the others."""
    import pooch

    pooch.get_logger().setLevel("ERROR")
    path = folder / file.save_as
    downloader = pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS)
    failures = []
    for url in map(address_of, (file.url, *file.fallback_urls)):
        try:
            pooch.retrieve(url, file.sha256, path.name, path.parent, downloader=downloader)
        except OSError as error:
            failures.append(f"{url}: {error}")
        except ValueError:
            failures.append(f"{url}: its SHA-256 is not that of the published file")
        else:
            return
    reasons = "".join(f"\n  {failure}" for failure in failures)
    raise InputError(
        f"{path} could not be downloaded, and nothing of it was kept.{reasons}\n"
        f"Run the command again to go on. If you cannot reach GitHub, give {option('mirror')}."
    )

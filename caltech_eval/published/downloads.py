"""What `data` offers: each benchmark's annotations, and its published detectors' results."""

from functools import cache
from pathlib import Path
from typing import Literal

import msgspec

from caltech_eval.errors import InputError
from caltech_eval.messages import choose, listed, option
from caltech_eval.published.origins import HostedFile, saved_as

_CATALOGUE = Path(__file__).parent.parent / "data/downloads.json"
RESULTS_FOLDER = "res"  # as in the kit

Whose = Literal["own", "copy", "derived", "unconfirmed"]
_WHOSE: dict[Whose, str] = {
    "own": "its authors' own repository",
    "copy": "a third party's copy",
    "derived": "a third party's version of the annotations",
    "unconfirmed": "a third party's file, which may be of another run than the paper's",
}


class PublishedDetector(msgspec.Struct, frozen=True):
    name: str
    authors: str
    origin: Whose
    file: str  # or folder, by its name in the list of origins
    save_as: str
    doubt: str = ""  # if the file does not say which detector it is

    def saved_in(self, folder: Path) -> dict[Path, HostedFile]:
        return saved_as(self.file, folder / RESULTS_FOLDER / self.save_as)

    def path_in(self, folder: Path) -> Path:
        """What to give as the detections."""
        return folder / RESULTS_FOLDER / Path(self.save_as).parts[0]

    @property
    def repository(self) -> str:
        first, *_ = self.saved_in(Path()).values()
        return first.repository

    @property
    def credit(self) -> str:
        text = f"{self.name} is by {self.authors.rstrip('.')}. "
        text += f"From {self.repository}, {_WHOSE[self.origin]}."
        return f"{text} It {self.doubt}." if self.doubt else text


class Download(msgspec.Struct, frozen=True):
    name: str
    title: str
    home_page: str
    terms: str
    repository: str  # on GitHub
    origin: Whose
    origin_note: str
    truth: str  # what to give as the ground truth, below the download's folder
    files: dict[str, str]  # what to save each file or folder as, and its name among the origins
    detectors: tuple[PublishedDetector, ...] = ()
    detectors_of: str = ""  # the download that has them, if these are other annotations for it

    @property
    def source(self) -> str:
        return f"{self.repository} on GitHub, {_WHOSE[self.origin]}. {self.origin_note}"

    def saved_in(self, folder: Path) -> dict[Path, HostedFile]:
        files: dict[Path, HostedFile] = {}
        for save_as, name in self.files.items():
            files |= saved_as(name, folder / save_as)
        return files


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
    known: dict[str, Download | Manual] = {one.name: one for one in catalogue().downloads}
    known |= {one.name: one for one in catalogue().manual}
    found = known[choose(name, known, "benchmark")]
    if isinstance(found, Manual):
        raise InputError(
            f"Only its owners give out {found.name}. Get {found.ask_for} from {found.home_page}"
        )
    return found


def detectors_for(download: Download) -> tuple[PublishedDetector, ...]:
    detectors = find_download(download.detectors_of or download.name).detectors
    if not detectors:
        having = listed(one.name for one in catalogue().downloads if one.detectors)
        raise InputError(
            f"No detections are published for {download.name}. Leave out "
            f"{option('detections')}, or choose from: {having}."
        )
    return detectors

"""Whether two names are of one image.

An image is its whole relative path. Extensions and letter case make no difference, and a shorter
name matches a longer one as long as nothing contradicts it. `places` also allows for lost zeros.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Self

import numpy as np

from caltech_eval.boxes import Images, Ints
from caltech_eval.boxes.arrays import NOT_FOUND
from caltech_eval.boxes.images import is_id
from caltech_eval.files.file import File
from caltech_eval.formats.common.folders import has_extension, images_of, without_extension

Parts = tuple[str, ...]

# These folders say what kind of file they hold, and not which image it is.
_CONTAINERS = frozenset(
    [
        "images",
        "image",
        "imgs",
        "img",
        "jpegimages",
        "pictures",
        "pics",
        "photos",
        "labels",
        "annotations",
        "data",
    ]
)
_ABSOLUTE = re.compile(r"[/\\~]|[A-Za-z]:[/\\]")
_ROOTLESS_PARTS = 2  # of an absolute path, the last folder and the file must agree


def name_parts(name: str) -> Parts:
    """The folders that tell images apart, and then the name without its extension."""
    *folders, stem = without_extension(unicodedata.normalize("NFC", name)).split("/")
    kept = [part for part in folders if part.strip(".") and part.casefold() not in _CONTAINERS]
    return (*kept, stem)


def _folded(parts: Parts) -> Parts:
    return tuple(part.casefold() for part in parts)


def _shared_tail(first: Parts, second: Parts) -> int:
    length = 0
    while length < min(len(first), len(second)) and first[-1 - length] == second[-1 - length]:
        length += 1
    return length


def are_compatible(first: str, second: str) -> bool:
    """Whether two names can be spellings of one image."""
    parts = _folded(name_parts(first)), _folded(name_parts(second))
    with_extension = filter(has_extension, (first, second))
    suffixes = {name.casefold().rpartition(".")[2] for name in with_extension}
    return _shared_tail(*parts) == min(map(len, parts)) and len(suffixes) < 2


class NameIndex:
    """Finds names among those of a list of images."""

    def __init__(self, known: Sequence[str], left_out: Sequence[str] = ()) -> None:
        self.known = known
        self._left_out = left_out
        self._exact: dict[str, list[int]] = defaultdict(list)
        for place, name in enumerate(known):
            self._exact[name].append(place)

    @classmethod
    def of(cls, images: Images) -> Self:
        """Of the scored images. It also knows the annotated ones that are left out."""
        others = filter(None, (images.whole, images.of_other_splits))
        return cls(images.names, [name for some in others for name in some.names])

    @cached_property
    def _parts(self) -> list[Parts]:
        return [_folded(name_parts(name)) for name in self.known]

    @cached_property
    def _folders(self) -> set[str]:
        return {folder for parts in self._parts for folder in parts[:-1]}

    @cached_property
    def _by_tail(self) -> dict[Parts, list[int]]:
        places: dict[Parts, list[int]] = defaultdict(list)
        for place, parts in enumerate(self._parts):
            for start in range(len(parts)):
                places[parts[start:]].append(place)
        return places

    @cached_property
    def _by_flat_name(self) -> dict[str, list[int]]:
        """A file for cam1/0001.jpg may be called cam1_0001.txt."""
        places: dict[str, list[int]] = defaultdict(list)
        for place, name in enumerate(self.known):
            parts = without_extension(name).casefold().replace(":", "").split("/")
            for start in range(len(parts) - 1):
                flat = "_".join(parts[start:]).lstrip("._")
                if place not in places[flat]:
                    places[flat].append(place)
        return places

    def candidates(self, name: str, location: str = "", any_folder: bool = False) -> list[int]:
        """The images that the name may mean.

        `location` is the folder of a file that is named after its image. It can tell images
        apart, but need not be part of their names.
        """
        if name in self._exact and not location:
            return self._exact[name]
        own = name_parts(name)
        parts = _folded(name_parts(f"{location}/{name}") if location else own)
        if any_folder:
            parts = parts[-1:]
        tails = (parts[start:] for start in range(len(parts)))
        tail = next((tail for tail in tails if tail in self._by_tail), None)
        if tail is None:
            return self._flat_candidates(parts)
        places = self._by_tail[tail]
        if len(tail) < len(parts):
            is_absolute = _ABSOLUTE.match(name) is not None
            places = [
                at for at in places if self._agrees(at, parts, len(tail), len(own), is_absolute)
            ]
            # The image 0001 of another folder is no reason to overlook cam1_0001.
            places = places or self._flat_candidates(parts)
        return self._closest(places, name, tail) if len(places) > 1 else places

    def _flat_candidates(self, parts: Parts) -> list[int]:
        found = self._by_flat_name.get(parts[-1].lstrip("._"), [])
        for start in range(len(parts) - 1):
            found = found or self._by_tail.get(("_".join(parts[start:]),), [])
        return found

    def _agrees(self, place: int, parts: Parts, shared: int, own: int, is_absolute: bool) -> bool:
        """For a name that goes on before the `shared` parts at its end."""
        if len(self._parts[place]) == shared:
            return True
        if parts[-1 - shared] in self._folders:  # it names another folder of this data set
            return False
        if is_absolute or _ABSOLUTE.match(self.known[place]):
            own = min(own, _ROOTLESS_PARTS)
        return shared >= own

    def _closest(self, places: list[int], name: str, tail: Parts) -> list[int]:
        """Of several, prefer the one with the same whole path, letter case and extension."""
        own = name_parts(name)
        preferences = (
            lambda place: self._parts[place] == tail,
            lambda place: name_parts(self.known[place])[-1] == own[-1],
            lambda place: self.known[place].endswith(name.replace("\\", "/").rpartition("/")[2]),
        )
        for prefers in preferences:
            places = list(filter(prefers, places)) or places
        return places

    def places(self, names: Sequence[str], location: str = "", any_folder: bool = False) -> Ints:
        """Each name's image, or NOT_FOUND where there is none or several."""
        if location and not self._any_has_folder and self._exact.keys() >= set(names):
            location = ""  # it could not tell any images apart
        found = (self.candidates(name, location, any_folder) for name in names)
        place = np.fromiter((one[0] if len(one) == 1 else NOT_FOUND for one in found), np.int64)
        lost = np.flatnonzero(place == NOT_FOUND).tolist()
        taken = set(place.tolist()) if lost else set()  # 1.jpg may lie beside 001.jpg
        for at in lost:
            same = self._by_number(names[at], location, any_folder)
            if len(same) == 1 and same[0] not in taken:
                place[at] = same[0]
        return place

    def knows(self, name: str, location: str = "", any_folder: bool = False) -> bool:
        """Whether the name may mean any of the images, even with lost zeros."""
        where = (location, any_folder)
        return bool(self.candidates(name, *where) or self._by_number(name, *where))

    def is_bare(self, name: str) -> bool:
        """Whether it is without a folder. Both cam1/0001 and cam1_0001 have one."""
        *folders, stem = _folded(name_parts(name))
        return not folders and (is_id(stem) or (stem,) in self._by_tail)

    def _by_number(self, name: str, location: str, any_folder: bool) -> list[int]:
        """Spreadsheets and Ultralytics write the name 000042 as the number 42."""
        folder, slash, stem = without_extension(name).rpartition("/")
        flat_folder, is_flat, number = stem.casefold().rpartition("_")
        if not is_id(number) or number in self._stems_left_out:
            return []
        spellings = self._spellings_of_number.get(int(number), ())
        if is_flat:  # cam1_1 may be cam1/0001, but img_1 is not img_0001
            flat_names = (f"{flat_folder}_{one}" for one in spellings)
            return [at for one in flat_names for at in self._by_flat_name.get(one, [])]
        respelt = (folder + slash + one for one in spellings)
        return [at for one in respelt for at in self.candidates(one, location, any_folder)]

    @cached_property
    def _stems_left_out(self) -> set[str]:
        return {name_parts(name)[-1] for name in self._left_out}

    @cached_property
    def _spellings_of_number(self) -> dict[int, set[str]]:
        spellings: dict[int, set[str]] = defaultdict(set)
        for *_, stem in self._parts:
            number = stem.rpartition("_")[2]  # the name may be flat, as cam1_0001 is
            if is_id(number):
                spellings[int(number)].add(number)
        return spellings

    @cached_property
    def _any_has_folder(self) -> bool:
        return any("/" in name or "\\" in name for name in self.known)


def match_names(names: Sequence[str], known: Sequence[str]) -> Ints:
    return NameIndex(known).places(names)


def in_other_splits(names: Sequence[str], images: Images) -> set[str]:
    """If each split numbers its images anew, only a folder, such as a video's, can tell."""
    if not names or not images.of_other_splits:
        return set()
    others = NameIndex(images.of_other_splits.names)
    if not any(others.candidates(name, any_folder=True) for name in images.names):
        return {name for name in names if others.knows(name) or others.knows(name, any_folder=True)}
    if any(map(others.candidates, images.names)):
        return set()
    return {name for name in names if others.knows(name) and not others.is_bare(name)}


def picture_places(pictures: Sequence[File], known: Sequence[str]) -> Ints:
    """The image that each file is named after."""
    if not pictures:
        return np.zeros(0, dtype=np.int64)
    names = images_of(pictures).names
    location = without_extension(pictures[0].full_name).removesuffix(names[0]).rstrip("/")
    return NameIndex(known).places(names, location)


def count_known(names: Sequence[str], index: NameIndex) -> int:
    """Lost zeros do not count here, or any column of small numbers would pass for names."""
    return sum(len(index.candidates(name)) == 1 for name in names)

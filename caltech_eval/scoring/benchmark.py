"""The records in which a benchmark's module states its facts."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from caltech_eval.boxes import Detections, GroundTruth, PeopleLabels
from caltech_eval.boxes.images import VIDEOS_PER_SET
from caltech_eval.scoring.protocol import Protocol


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class DataSet:
    """What `loading` needs to recognise a data set, and to fill in what its files leave out."""

    name: str
    protocol: str  # the default
    protocol_of_format: Mapping[str, str] = field(default_factory=dict)  # exceptions to that
    image_size: tuple[int, int] | None = None
    labels: PeopleLabels = field(default_factory=PeopleLabels)
    first_image_id: int = 1  # in COCO-style results

    # Any one of these identifies it.
    own_formats: tuple[str, ...] = ()
    own_names: re.Pattern[str] | None = None  # with the image size, to a pixel
    json_keys: frozenset[str] = frozenset()  # all the optional keys of its COCO-style file
    image_names: re.Pattern[str] | None = None  # with the image size and visibilities
    classes: frozenset[str] = frozenset()  # all of them, with the image size
    videos: tuple[int, ...] = ()  # with the image size

    step: int = 1  # every so many frames are scored
    folder: str = ""  # where its kit keeps it
    is_test_set: bool = True
    scored_frames: Mapping[int, int] = field(default_factory=dict)  # of each video
    parts: Mapping[str, tuple[int, ...]] = field(default_factory=dict)  # videos scored apart


class Edition(NamedTuple):
    """A test set with one version of its annotations, in the words of data/results.csv."""

    benchmark: str
    split: str
    annotations: str

    def reannotates(self, other: "Edition") -> bool:
        """Whether the two are different annotations of the same images."""
        return self != other and (self.benchmark, self.split) == (other.benchmark, other.split)


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Leaderboard:
    """The scores that papers report on one edition. Only those may stand together."""

    edition: Edition
    protocols: tuple[str, ...]  # under which papers score it
    usual_for: tuple[str, ...] = ()  # under these, a claim is looked up here by default

    # Any one of these shows that a result is on it.
    annotations: tuple[str, ...] = ()  # keys of the benchmark's `fingerprints`
    dataset: str = ""
    images: int | None = None  # their number

    version_unknown: bool = False  # papers do not say which of those annotations they used
    classics: tuple[str, ...] = ()  # detectors that every plot has, for scale


class OtherProgram(NamedTuple):
    """A program that some papers score with, in place of the benchmark's usual one."""

    protocol: str
    called: str  # in the variant of such a score, in data/results.csv
    gives_usual_scores: bool  # so that all the other published scores hold under it too


class Benchmark(NamedTuple):
    protocols: tuple[Protocol, ...]
    datasets: tuple[DataSet, ...] = ()
    # For each published version of the annotations, the fingerprints of its subsets.
    fingerprints: Mapping[str, str] = {}
    leaderboards: tuple[Leaderboard, ...] = ()
    other_programs: tuple[OtherProgram, ...] = ()
    # What its program would do to detections that their new format cannot show; with notes.
    before_conversion: Callable[[GroundTruth, Detections], tuple[Detections, list[str]]] | None = (
        None
    )


def short_names(subsets: Iterable[str], but: str = "") -> dict[str, str]:
    """Papers call Scale=near Near, and Occ=none None."""
    parts = [(name, *name.split("=")) for name in subsets if name.startswith(("Scale=", "Occ="))]
    return {value.capitalize(): name for name, _, value in parts if value != but}


def videos(first_set: int, *counts: int) -> tuple[int, ...]:
    """The videos of sets that follow one another, given how many each set has."""
    return tuple(
        set_number * VIDEOS_PER_SET + video
        for set_number, count in enumerate(counts, first_set)
        for video in range(count)
    )

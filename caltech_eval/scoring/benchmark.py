"""The records in which a benchmark's module states its facts."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from caltech_eval.boxes import PeopleLabels
from caltech_eval.boxes.images import VIDEOS_PER_SET
from caltech_eval.scoring.protocol import Protocol


@dataclass(frozen=True, kw_only=True)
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
    json_keys: frozenset[str] = frozenset()  # all the optional keys of its COCO-style file
    image_names: re.Pattern[str] | None = None  # with the image size and visibilities
    classes: frozenset[str] = frozenset()  # all of them, with the image size
    videos: tuple[int, ...] = ()  # with the image size

    step: int = 1  # every so many frames are scored
    folder: str = ""  # where its kit keeps it
    is_test_set: bool = True
    scored_frames: Mapping[int, int] = field(default_factory=dict)  # of each video
    parts: Mapping[str, tuple[int, ...]] = field(default_factory=dict)  # videos scored apart


class Benchmark(NamedTuple):
    protocols: tuple[Protocol, ...]
    datasets: tuple[DataSet, ...] = ()
    # Each published version of the annotations, with the fingerprints of its subsets.
    editions: Mapping[str, str] = {}


def videos(first_set: int, *counts: int) -> tuple[int, ...]:
    """The videos of sets that follow one another, given how many each set has."""
    return tuple(
        set_number * VIDEOS_PER_SET + video
        for set_number, count in enumerate(counts, first_set)
        for video in range(count)
    )

"""Write the sampled frames of videos, with their annotations: the kit's dbExtract."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from caltech_eval.boxes import GroundTruth
from caltech_eval.boxes.arrays import NOT_FOUND
from caltech_eval.conversion.convert import converted
from caltech_eval.errors import InputError
from caltech_eval.files.file import Path
from caltech_eval.files.source import Source, open_source
from caltech_eval.files.writing import Written, write_folder
from caltech_eval.formats.caltech import seq
from caltech_eval.formats.common.frame_names import frame_name, video_of
from caltech_eval.loading.image_names import match_names
from caltech_eval.loading.truth import load_ground_truth
from caltech_eval.messages import counted, option

USUAL_DATASET = "Usa"
USUAL_FORMAT = "bbgt"


def extract(
    videos: Path,
    output: Path,
    step: int,
    annotations: Path | None = None,
    dataset: str | None = None,
    to: str | None = None,
) -> list[str]:
    """Writes images/set06_V000_I00029.jpg and so on, and gives the notes for the user."""
    source = open_source(videos)
    if annotations is None and source.having(".vbb"):
        annotations = videos
    truth = None
    if annotations is not None:
        truth = load_ground_truth(annotations, dataset=dataset or USUAL_DATASET, step=step)
    elif dataset or to:
        name = "dataset" if dataset else "to"
        raise InputError(f"{option(name)} has no effect without {option('annotations')}.")
    extraction = _Extraction(source, step, truth, to or USUAL_FORMAT)
    count = write_folder(output, extraction.files(), one_run=True)
    return [*extraction.notes, f"Wrote {counted(count, 'file')} in {output}."]


@dataclass
class _Extraction:
    videos: Source
    step: int
    truth: GroundTruth | None
    to: str
    notes: list[str] = field(default_factory=list)

    def files(self) -> Iterator[Written]:
        names = []
        for file in self.videos.expecting(".seq"):
            video = video_of(file)
            for number, suffix, data in seq.frames(file, self.step):
                name = f"{file.stem}_I{number:05}" if video is None else frame_name(video, number)
                names.append(name)
                yield f"images/{name}{suffix}", data
        if not names:
            raise InputError(
                f"No video in {self.videos.where} has {self.step} frames. "
                f"Give a smaller {option('step')}."
            )
        if self.truth is not None:
            yield from self._annotations(self.truth, names)

    def _annotations(self, truth: GroundTruth, names: list[str]) -> Iterator[Written]:
        place = match_names(names, truth.images.names)
        is_annotated = place != NOT_FOUND
        if not is_annotated.all():
            count = np.count_nonzero(~is_annotated)
            example = names[np.argmin(is_annotated)]
            self.notes.append(f"{count:,} frames, such as {example}, have no annotations.")
        content, notes, destination = converted(truth.on_images(place[is_annotated]), None, self.to)
        self.notes += notes
        if isinstance(content, str | bytes):
            yield destination, content
            return
        for name, data in content:
            yield f"{destination}/{name}", data

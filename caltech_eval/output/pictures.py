"""Boxes drawn on the data set's own pictures."""

import io
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from caltech_eval.boxes import Bools, Floats, Images
from caltech_eval.engine.outcomes import HIT, IGNORED, MISS
from caltech_eval.formats import seq
from caltech_eval.formats.caltech_datasets import by_video
from caltech_eval.formats.image_lists import PICTURES
from caltech_eval.formats.locating import match_names
from caltech_eval.formats.source import Source, parsing
from caltech_eval.protocols.result import Result

_TRUTH_COLOURS = {HIT: "#56b4e9", MISS: "#f0e442", IGNORED: "#aaaaaa"}
_DETECTION_COLOURS = {HIT: "#00c781", MISS: "#ff3b30"}
_CROP_SIZE = (132, 176)


class Crop(NamedTuple):
    image: int
    corners: Floats
    detection: int = -1  # its row, where the crop is of a false positive


def open_pictures(source: Source, images: Images, wanted: set[int]) -> Iterator[tuple[int, Image.Image]]:
    """Those of the wanted images that are among the pictures or the .seq videos."""

    def decode(data: bytes, where: str) -> Image.Image:
        with parsing(where, "a picture"):
            return (ImageOps.exif_transpose(picture := Image.open(io.BytesIO(data))) or picture).convert("RGB")

    files = source.having(*PICTURES)
    found = dict(zip(match_names([file.full_name for file in files], images.names).tolist(), files, strict=True))
    yield from ((image, decode(found[image].read(), found[image].where)) for image in sorted(wanted & found.keys()))
    if (frames := images.frames) is not None:
        for video, file in by_video(source.having(".seq")).items():
            own = {int(frames.from_one[i]) - 1: i for i in wanted - found.keys() if frames.video[i] == video}
            for number, _, data in seq.frames(file, frames.step) if own else ():
                if number in own:
                    yield own[number], decode(data, file.where)


def _draw(canvas: Image.Image, result: Result, image: int, place: Floats, drawn: Bools, labelled: bool) -> None:
    """`place` has the factors and then the offsets that carry the image's coordinates onto the canvas."""
    pen, truth, found = ImageDraw.Draw(canvas), result.truth, result.detections
    sides = (
        (truth, truth.image == image, result.outcomes.truth_outcome, _TRUTH_COLOURS),
        (found, drawn & (found.image == image), result.outcomes.detection_outcome, _DETECTION_COLOURS),
    )
    for boxes, chosen, outcome, colours in sides:
        shown = boxes.take(chosen)
        corners = np.clip(np.sort(shown.xyxy.reshape(-1, 2, 2), axis=1) * place[0] + place[1], -9, max(canvas.size) + 9)
        for box, name, kind in zip(corners.reshape(-1, 4).tolist(), shown.label_names, outcome[chosen], strict=True):
            pen.rectangle(box, outline=colours[kind], width=2)
            if labelled:
                pen.text((box[0] + 3, box[1] + 2), name, colours[kind], stroke_width=1, stroke_fill="black")


def _jpeg(picture: Image.Image) -> bytes:
    picture.save(buffer := io.BytesIO(), "JPEG", quality=88)
    return buffer.getvalue()


def annotated(result: Result, source: Source) -> Iterator[tuple[int, bytes]]:
    images = result.truth.images
    for image, picture in open_pictures(source, images, set(range(len(images)))):
        _draw(
            picture,
            result,
            image,
            np.array([[1, 1], [0, 0]]),
            result.outcomes.detection_outcome != IGNORED,
            labelled=True,
        )
        yield image, _jpeg(picture)


def crops(result: Result, source: Source, wanted: Sequence[Crop], least_score: float) -> dict[int, bytes]:
    """The surroundings of each box as a JPEG, by its position among the wanted."""
    made, hits = {}, (result.outcomes.detection_outcome == HIT) & (result.detections.score >= least_score)
    for image, picture in open_pictures(source, result.truth.images, {crop.image for crop in wanted}):
        to_pixels = np.array(picture.size) if result.truth.relative else np.ones(2)
        for position, crop in enumerate(wanted):
            if crop.image == image:
                near, far = crop.corners.reshape(2, 2) * to_pixels
                zoom = 1 / max((1.6 * np.abs(far - near) / _CROP_SIZE).max(), 0.1)
                origin = (near + far) / 2 - np.array(_CROP_SIZE) / 2 / zoom
                window = (*origin, *(origin + np.array(_CROP_SIZE) / zoom))
                canvas = picture.transform(_CROP_SIZE, Image.Transform.EXTENT, window, Image.Resampling.BICUBIC)
                drawn = hits | (np.arange(len(hits)) == crop.detection)
                _draw(canvas, result, image, np.array([to_pixels * zoom, -origin * zoom]), drawn, labelled=False)
                made[position] = _jpeg(canvas)
    return made

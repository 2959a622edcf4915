"""Boxes drawn on the data set's own images."""

import io
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from caltech_eval.boxes import Bools, Boxes, Floats, Images, Ints
from caltech_eval.boxes.arrays import NOT_FOUND
from caltech_eval.engine.operating_points import reaches
from caltech_eval.engine.outcomes import IGNORED, MATCHED, UNMATCHED
from caltech_eval.errors import parsing
from caltech_eval.files.pictures import PICTURES
from caltech_eval.files.source import Source
from caltech_eval.formats.caltech import seq
from caltech_eval.formats.common.frame_names import by_video
from caltech_eval.loading.image_names import picture_places
from caltech_eval.scoring.result import Result

_TRUTH_COLOURS = {MATCHED: "#56b4e9", UNMATCHED: "#f0e442", IGNORED: "#aaaaaa"}
_DETECTION_COLOURS = {MATCHED: "#00c781", UNMATCHED: "#ff3b30"}
_OFF_CANVAS = 9  # pixels; an edge that far out is not seen
_JPEG_QUALITY = 88
_FRAME_QUALITY = 72  # a page holds dozens
_LARGEST_FRAME = 1024
_LARGEST_CROP = np.array([300, 176])
_CROP_MARGIN = 0.5  # of the box's longer side
_SMALLEST_EXTENT = 16  # pixels of the image


class Pictures:
    """The scored images among a source's files or in its .seq videos. Only `open` decodes any."""

    def __init__(self, source: Source, images: Images) -> None:
        self._frames = images.frames
        self._videos = {} if images.frames is None else by_video(source.having(".seq"))
        files = source.having(*PICTURES)
        places = picture_places(files, images.names).tolist()
        self._file_of_image = dict(zip(places, files, strict=True))
        self._file_of_image.pop(NOT_FOUND, None)
        self._image_count = len(images)

    def exist(self) -> Bools:
        """For each image, whether it has a picture."""
        exists = np.zeros(self._image_count, dtype=bool)
        exists[list(self._file_of_image)] = True
        if (frames := self._frames) is not None:
            for video in self._videos.keys() & set(frames.video.tolist()):
                length = seq.frame_count(self._videos[video])
                exists |= (frames.video == video) & (frames.from_one <= length)
        return exists

    def open(self, wanted: set[int]) -> Iterator[tuple[int, Image.Image]]:
        """Those of the wanted images that have a picture."""
        for image in sorted(wanted & self._file_of_image.keys()):
            file = self._file_of_image[image]
            yield image, _decode(file.read(), file.where)

        frames = self._frames
        if frames is None:
            return
        remaining = wanted - self._file_of_image.keys()
        from_zero = frames.from_one - 1
        for video, file in self._videos.items():
            image_of = {int(from_zero[at]): at for at in remaining if frames.video[at] == video}
            if not image_of:
                continue
            for number, _, data in seq.frames(file, frames.step):
                if number in image_of:
                    yield image_of.pop(number), _decode(data, file.where)
                if not image_of:
                    break


class Judged(NamedTuple):
    boxes: Boxes
    outcomes: Ints  # MATCHED, UNMATCHED or IGNORED


def boxes_on(result: Result, image: int, is_kept: Bools) -> tuple[Judged, Judged]:
    """All the image's ground truth, and those of its detections that are kept and scored."""
    outcomes = result.outcomes
    rows = np.flatnonzero(result.truth.image == image)
    outcome = np.where(outcomes.found_with(is_kept)[rows], MATCHED, UNMATCHED)
    outcome[~outcomes.counted[rows]] = IGNORED
    truth = Judged(result.truth.take(rows), outcome)
    rows = np.flatnonzero(result.detections.image == image)
    rows = rows[is_kept[rows] & (outcomes.detection_outcome[rows] != IGNORED)]
    return truth, Judged(result.detections.take(rows), outcomes.detection_outcome[rows])


class Crop(NamedTuple):
    image: int
    corners: Floats


class _Canvas(NamedTuple):
    """A picture, and the mapping from an image's coordinates onto it."""

    picture: Image.Image
    scale: Floats | float = 1.0
    offset: Floats | float = 0.0

    def draw_result(self, result: Result, image: int, is_kept: Bools, labelled: bool) -> None:
        truth, detections = boxes_on(result, image, is_kept)
        self._draw(*truth, _TRUTH_COLOURS, labelled)
        self._draw(*detections, _DETECTION_COLOURS, labelled)

    def _draw(self, boxes: Boxes, outcomes: Ints, colours: dict[int, str], labelled: bool) -> None:
        pen = ImageDraw.Draw(self.picture)
        points = np.sort(boxes.xyxy.reshape(-1, 2, 2), axis=1)  # Pillow refuses inverted boxes
        points = points * self.scale + self.offset
        points = points.clip(-_OFF_CANVAS, max(self.picture.size) + _OFF_CANVAS)
        corners = points.reshape(-1, 4).tolist()
        for box, name, outcome in zip(corners, boxes.label_names, outcomes, strict=True):
            colour = colours[outcome]
            pen.rectangle(box, outline=colour, width=2)
            if labelled:
                inside_corner = (box[0] + 3, box[1] + 2)
                pen.text(inside_corner, name, colour, stroke_width=1, stroke_fill="black")

    def jpeg(self, quality: int = _JPEG_QUALITY) -> bytes:
        buffer = io.BytesIO()
        self.picture.save(buffer, "JPEG", quality=quality)
        return buffer.getvalue()


def annotated(result: Result, source: Source) -> Iterator[tuple[int, bytes]]:
    """Each image that the source has, with its boxes, as a JPEG."""
    images = result.truth.images
    every = np.ones(len(result.detections), dtype=bool)
    for image, picture in Pictures(source, images).open(set(range(len(images)))):
        canvas = _Canvas(picture)
        canvas.draw_result(result, image, every, labelled=True)
        yield image, canvas.jpeg()


def crops(
    result: Result, source: Source, wanted: Sequence[Crop], least_score: float
) -> tuple[dict[int, bytes], dict[int, bytes]]:
    """JPEGs of each box's surroundings, by its position among the wanted, and of their images."""
    is_kept = reaches(result.detections.score, least_score)
    cropped = {}
    whole = {}
    wanted_images = {crop.image for crop in wanted}
    for image, picture in Pictures(source, result.truth.images).open(wanted_images):
        to_pixels = picture.size / annotated_size(result.truth, image, picture)
        for position, crop in enumerate(wanted):
            if crop.image == image:
                canvas = _around(picture, crop.corners, to_pixels)
                canvas.draw_result(result, image, is_kept, labelled=False)
                cropped[position] = canvas.jpeg()
        full_width = picture.width
        picture.thumbnail((_LARGEST_FRAME, _LARGEST_FRAME))
        canvas = _Canvas(picture, to_pixels * picture.width / full_width)
        canvas.draw_result(result, image, is_kept, labelled=len(result.truth.classes) > 1)
        whole[image] = canvas.jpeg(_FRAME_QUALITY)
    return cropped, whole


def _around(picture: Image.Image, corners: Floats, to_pixels: Floats) -> _Canvas:
    """The crop has the shape of its box."""
    top_left, bottom_right = corners.reshape(2, 2) * to_pixels
    box_size = np.abs(bottom_right - top_left)
    extent = np.maximum(box_size + _CROP_MARGIN * box_size.max(), _SMALLEST_EXTENT)
    zoom = (_LARGEST_CROP / extent).min()
    width, height = np.maximum(extent * zoom, 1).round().astype(int).tolist()
    origin = (top_left + bottom_right - extent) / 2
    window = (*origin, *(origin + extent))
    size = (width, height)
    crop = picture.transform(size, Image.Transform.EXTENT, window, Image.Resampling.BICUBIC)
    return _Canvas(crop, to_pixels * zoom, -origin * zoom)


def annotated_size(truth: Boxes, image: int, picture: Image.Image) -> Floats:
    """The whole picture in the units of the boxes. It may have been resized since."""
    if truth.relative:
        return np.ones(2)
    size = truth.images.sizes[image]
    return np.where(np.isnan(size), picture.size, size)


def _decode(data: bytes, where: str) -> Image.Image:
    with parsing(where, "an image"):
        picture = Image.open(io.BytesIO(data))
        ImageOps.exif_transpose(picture, in_place=True)
        return picture.convert("RGB")

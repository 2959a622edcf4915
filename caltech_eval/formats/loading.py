"""From a path to boxes: recognise the format, read it, and apply the user's options."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, get_args

import numpy as np

from caltech_eval.boxes import B, Convention, Detections, GroundTruth, convert
from caltech_eval.errors import InputError, choose, listed
from caltech_eval.formats import (
    bbgt,
    benchmark_mat,
    caltech_results,
    coco,
    darknet,
    ecp,
    image_lists,
    matlab_tables,
    odgt,
    text_lists,
    text_per_image,
    tfrecord,
    vbb,
    voc_xml,
)
from caltech_eval.formats.image_lists import describe_images
from caltech_eval.formats.layout import first_non_finite
from caltech_eval.formats.options import Options, Path, Reader
from caltech_eval.formats.source import Source, open_source

# The first reader to recognise a source reads it.
TRUTH_READERS: list[Reader[Any]] = [
    reader
    for module in (
        tfrecord,
        vbb,
        odgt,
        ecp,
        voc_xml,
        coco,
        benchmark_mat,
        matlab_tables,
        text_lists,
        bbgt,
        text_per_image,
        image_lists,
    )
    for reader in module.TRUTH
]
DETECTION_READERS: list[Reader[Any]] = [
    reader
    for module in (
        tfrecord,
        odgt,
        ecp,
        coco,
        caltech_results,
        benchmark_mat,
        matlab_tables,
        darknet,
        text_lists,
        text_per_image,
    )
    for reader in module.DETECTIONS
]

_PICKLES = (".pkl", ".pickle", ".pt", ".pth", ".joblib")
_ADVICE = {
    ".xlsx": "Save the sheet as CSV.",
    ".csv": "A table needs a header, and a column for each number, such as image,class,score,x,y,w,h.",
    ".yaml": "For a YOLO data set, name its folder of labels, such as labels/val. Polygons are not read.",
}
_CONVENTIONS = {"xywh": "x y w h", "xyxy": "corners", "cxcywh": "centre and size"}


def load_ground_truth(path: Path | Source, **options: Any) -> GroundTruth:
    """Read annotations from a file, a folder or an archive. docs/api.md lists the options."""
    chosen, source = Options(**options), open_source(path)
    reader = _reader(source, TRUTH_READERS, chosen, "ground truth", "--truth-format")
    truth: GroundTruth = replace(reader.read(source, chosen), name=source.name, format=reader.name)
    truth = voc_xml.with_blacklist(describe_images(truth, chosen, source.where), chosen)
    if not len(truth.images):
        raise InputError(f"{source.where} has no image to score. Check the path, --dataset and --step.")
    truth = _adjusted(truth, chosen, source)
    return _summarised(truth, source, reader, f"{len(truth):,} boxes in {len(truth.images):,} images")


def load_detections(path: Path | Source, truth: GroundTruth, **options: Any) -> Detections:
    """Read one detector's output for the images of `truth`. It is named after the folder or file."""
    chosen, source = Options(**options), open_source(path)
    reader = _reader(source, DETECTION_READERS, chosen, "detections", "--format")
    read: Detections = replace(reader.read(source, truth, chosen), name=source.name, format=reader.name)
    detections = _adjusted(read.take(read.image >= 0), chosen, source)
    if len(detections) and len(truth) and detections.relative != truth.relative:
        raise InputError(
            f"{source.where if detections.relative else 'The ground truth'} has boxes as fractions of the image, and "
            "the image sizes are unknown. Give --images FOLDER or --image-size WIDTH HEIGHT."
        )
    if unscored := len(read) - len(detections):
        detections = detections.noting(f"{unscored:,} rows on frames that are not scored")
    if unranked := np.count_nonzero(np.isnan(detections.score)):
        detections = detections.noting(f"{unranked:,} scores are NaN, which rank first, as in MATLAB")
    if flat := np.count_nonzero(~detections.has_area):
        detections = detections.noting(f"{flat:,} boxes of zero or negative size, scored as they are")
    return _summarised(detections, source, reader, f"{len(detections):,} detections")


def _reader(source: Source, readers: Sequence[Reader[Any]], options: Options, what: str, flag: str) -> Reader[Any]:
    pickles = source.having(*_PICKLES)
    if source.files and (pickles == source.files or source.files[0].head()[:2] in (b"\x80\x02", b"\x80\x04")):
        raise InputError(
            f"{source.where} is a pickle, which is never opened because loading one can run any code. "
            "Save the boxes as COCO JSON or CSV, or give the arrays to caltech_eval.Evaluator."
        )
    by_name = {reader.name: reader for reader in readers}
    if options.format:
        return by_name[choose(options.format, by_name, f"format of {what}")]
    for reader in readers:
        if reader.recognises(source):
            return reader
    if readers is DETECTION_READERS:
        text_per_image.refuse_yolo_without_confidences(source)
    others = DETECTION_READERS if readers is TRUTH_READERS else TRUTH_READERS
    if other := next((reader for reader in others if reader.recognises(source)), None):
        raise InputError(f"{source.where} is not {what}, but {other.description}. Give the annotations first.")
    if advice := next((advice for suffix, advice in _ADVICE.items() if source.having(suffix)), None):
        raise InputError(f"{source.where} is not {what} in a known format. {advice}")
    kinds = Counter(file.suffix or "other" for file in source.files).most_common()
    raise InputError(
        f"{source.where} is not {what} in a known format; it holds "
        f"{listed((f'{count:,} {kind}' for kind, count in kinds), 4) or 'no'} file(s). "
        f"Check the path, or name the format with {flag}: {listed(by_name, 30)}."
    )


def _adjusted(boxes: B, options: Options, source: Source) -> B:
    convention = choose(options.boxes, get_args(Convention), "box convention") if options.boxes else boxes.convention
    relative = boxes.relative if options.relative is None else options.relative
    boxes = replace(boxes, convention=convention, relative=relative)  # type: ignore[arg-type]
    how = _CONVENTIONS[convention] + (" as fractions of the image" if relative else "")
    if relative and not np.isnan(boxes.images.sizes[boxes.image]).any():
        boxes = boxes.in_pixels()
    if options.truncate and relative and not boxes.relative:
        boxes = replace(boxes, box=np.trunc(convert(boxes.box, boxes.convention, "xyxy")) + 1, convention="xyxy")
    if options.scale or options.offset:
        boxes = boxes.moved(options.scale or (1, 1), options.offset or (0, 0))
        how += f", times {listed(options.scale or (1, 1))} plus {listed(options.offset or (0, 0))}"
    if (row := first_non_finite(boxes.box)) is not None:
        image = boxes.images.names[boxes.image[row]]
        raise InputError(
            f"{source.where}, image {image!r}: {boxes.box[row].tolist()} is not finite. Mend or remove it."
        )
    return replace(boxes, notes=(how, *boxes.notes))


def _summarised(boxes: B, source: Source, reader: Reader[Any], amount: str) -> B:
    where = source.where if len(source.where) < 50 else os.path.join("...", os.path.basename(source.where))
    return replace(boxes, notes=(f"Read {where} as {reader.description}: {'; '.join([amount, *boxes.notes])}.",))

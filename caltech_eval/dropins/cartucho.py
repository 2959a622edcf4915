"""Cartucho/mAP: input/ground-truth and input/detection-results in, its lines and output/ out."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from caltech_eval.boxes import B, Floats
from caltech_eval.engine.outcomes import MATCHED, UNMATCHED
from caltech_eval.errors import InputError
from caltech_eval.evaluation.evaluate import evaluate
from caltech_eval.files.input_log import log_input
from caltech_eval.files.names import portable_stems
from caltech_eval.files.source import Source, open_source
from caltech_eval.files.writing import Written
from caltech_eval.formats.common.folders import text_files
from caltech_eval.formats.common.text_writing import file_stems
from caltech_eval.loading.detections import read_detections
from caltech_eval.loading.options import Options
from caltech_eval.loading.truth import read_truth
from caltech_eval.scoring.metrics import AVERAGE_PRECISION, MISS_RATE
from caltech_eval.scoring.result import Result

_READING = Options(format="text", boxes="xyxy", relative=False, exact_names=True)
_IMAGES_FOLDER = "images-optional"
_DPI = 100


def score(
    folder: Path, ignored: Sequence[str], overlaps: Sequence[tuple[str, float]], bug_for_bug: bool
) -> Result:
    truth_files = _top_files(folder / "ground-truth")
    detection_files = _top_files(folder / "detection-results")
    log_input(folder / _IMAGES_FOLDER)
    _need_partners(truth_files, detection_files)
    _need_partners(detection_files, truth_files)

    def without_ignored(boxes: B) -> B:
        return boxes.of_classes(
            [at for at, name in enumerate(boxes.classes) if name not in ignored]
        )

    truth = without_ignored(read_truth(truth_files, _READING))
    detections = without_ignored(read_detections(detection_files, truth, _READING))
    result = evaluate(
        truth, detections, "cartucho", class_overlaps=overlaps, bug_for_bug=bug_for_bug, as_is=True
    )
    if not result.counts.counted:
        raise InputError(f"{truth_files.where} has no box to count. Check it, and --ignore.")
    return result


def _top_files(folder: Path) -> Source:
    """The original's scripts set files aside in sub-folders, which it does not read."""
    source = open_source(folder)
    return replace(source, files=[file for file in source.files if not file.folder])


def _need_partners(source: Source, other: Source) -> None:
    partners = {file.stem for file in text_files(other)}
    for file in text_files(source):
        if file.stem not in partners:
            raise InputError(
                f"{file.where} has no partner in {other.where}. "
                "Add one; an empty file means no boxes."
            )


def _objects_per_class(result: Result) -> dict[str, int]:
    """Of the classes that have a counted box, in the original's order."""
    counts = zip(result.truth.classes, result.outcomes.counted_per_class.tolist(), strict=True)
    return {name: count for name, count in sorted(counts) if count}


def _detections_per_class(result: Result) -> dict[str, tuple[int, int]]:
    """True positives, and all other detections, which the original calls false."""
    found = result.detections
    total = Counter(found.label_names)
    true = Counter(found.take(result.outcomes.detection_outcome == MATCHED).label_names)
    return {name: (true[name], total[name] - true[name]) for name in sorted(total)}


def _precision_and_recall(result: Result, name: str) -> tuple[Floats, Floats]:
    """The original repeats a point for each ignored detection."""
    rows = result.outcomes.ranked_rows(result.truth.classes.index(name))
    outcome = result.outcomes.detection_outcome[rows]
    true = np.cumsum(outcome == MATCHED)
    false = np.cumsum(outcome == UNMATCHED)
    return true / np.maximum(true + false, 1), true / result.curves[name].counted


def _class_lines(result: Result) -> dict[str, str]:
    values = result.per_class
    return {
        name: f"{values[name][AVERAGE_PRECISION.key]:.2%} = {name} AP "
        for name in _objects_per_class(result)
    }


def mean_line(result: Result) -> str:
    return f"mAP = {result.average_precision:.2%}"


def console_lines(result: Result) -> list[str]:
    return [*_class_lines(result).values(), mean_line(result)]


def output_files(
    result: Result, folder: Path, with_plots: bool, with_images: bool
) -> Iterator[Written]:
    yield "output.txt", _output_text(result)
    if with_plots:
        yield from _plots(result)
    if with_images and (folder / _IMAGES_FOLDER).is_dir():
        yield from _annotated_images(result, folder)


def _output_text(result: Result) -> str:
    def rounded(values: Floats) -> list[str]:
        return [f"{value:.2f}" for value in values.tolist()]

    lines = ["# AP and precision/recall per class"]
    for name, line in _class_lines(result).items():
        precision, recall = _precision_and_recall(result, name)
        lines += [line, f" Precision: {rounded(precision)}", f" Recall :{rounded(recall)}", ""]
    lines += ["", "# mAP of all classes", mean_line(result)]
    lines += ["", "# Number of ground-truth objects per class"]
    for name, count in _objects_per_class(result).items():
        lines.append(f"{name}: {count}")
    lines += ["", "# Number of detected objects per class"]
    for name, (true, false) in _detections_per_class(result).items():
        lines.append(f"{name}: {true + false} (tp:{true}, fp:{false})")
    return "\n".join(lines) + "\n"


def _plots(result: Result) -> Iterator[Written]:
    from caltech_eval.output import charts
    from caltech_eval.output.figures import render

    objects = _objects_per_class(result)
    values = result.per_class
    files = f"{result.counts.images} files"
    precisions = {name: [values[name][AVERAGE_PRECISION.key]] for name in objects}
    miss_rates = {name: [values[name][MISS_RATE.key]] for name in objects}
    counts = {name: [count] for name, count in objects.items()}
    bar_charts = {
        "mAP": charts.bars(mean_line(result), "Average precision", precisions),
        "lamr": charts.bars("Log-average miss rate", "Lower is better", miss_rates),
        "ground-truth-info": charts.bars(f"Ground truth: {files}", "Objects", counts),
        "detection-results-info": charts.bars(
            f"Detections: {files}",
            "Detections",
            _detections_per_class(result),
            ("True positive", "False positive"),
        ),
    }
    for name, figure in bar_charts.items():
        yield f"{name}.png", render(figure, "png", _DPI)

    titles = _class_lines(result)
    curves = ((title, *_precision_and_recall(result, name)) for name, title in titles.items())
    for stem, figure in zip(portable_stems(titles), charts.shaded_curves(curves), strict=True):
        yield f"classes/{stem}.png", render(figure, "png", _DPI)


def _annotated_images(result: Result, folder: Path) -> Iterator[Written]:
    from caltech_eval.output.drawn_boxes import annotated

    stems = file_stems(result.truth.images)
    for image, jpeg in annotated(result, open_source(folder / _IMAGES_FOLDER)):
        yield f"images/{stems[image]}.jpg", jpeg

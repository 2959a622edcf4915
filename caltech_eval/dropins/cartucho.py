"""Cartucho/mAP: input/ground-truth and input/detection-results in; its console lines and output/ out."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from caltech_eval.boxes import B
from caltech_eval.engine.outcomes import HIT, MISS
from caltech_eval.errors import InputError
from caltech_eval.formats.loading import load_detections, load_ground_truth
from caltech_eval.formats.per_image import text_files
from caltech_eval.formats.source import open_source
from caltech_eval.formats.writing import Written, file_stems
from caltech_eval.protocols.evaluation import evaluate
from caltech_eval.protocols.result import Result


def score(folder: Path, ignored: Sequence[str], overlaps: Sequence[tuple[str, float]], bug_for_bug: bool) -> Result:
    sources = [open_source(folder / name) for name in ("ground-truth", "detection-results")]
    for source, other in (sources, sources[::-1]):
        partners = {file.stem for file in text_files(other)}
        if lone := next((file for file in text_files(source) if file.stem not in partners), None):
            raise InputError(f"{lone.where} has no partner in {other.where}. Add one; an empty file means no boxes.")

    def without_ignored(boxes: B) -> B:
        names = [name for name in boxes.classes if name not in ignored]
        kept = boxes.take(np.array([name in names for name in boxes.classes], dtype=bool)[boxes.label])
        return replace(
            kept,
            classes=tuple(names),
            label=np.cumsum([name in names for name in boxes.classes], dtype=int)[kept.label] - 1,
        )

    reading = {"format": "text", "boxes": "xyxy", "relative": False}
    truth = without_ignored(load_ground_truth(sources[0], **reading))
    detections = without_ignored(load_detections(sources[1], truth, **reading))
    result = evaluate(truth, detections, "cartucho", class_overlaps=overlaps, bug_for_bug=bug_for_bug)
    if not result.counts.counted:
        raise InputError(f"{sources[0].where} has no box to count. Check it, and --ignore.")
    return result


def _scored(result: Result) -> dict[str, int]:
    """The classes that have a countable box, in the original's order, with their numbers of boxes."""
    counted = dict(zip(result.truth.classes, result.outcomes.hits()[0].counted.tolist(), strict=True))
    return {name: counted[name] for name in sorted(counted) if counted[name]}


def console_lines(result: Result) -> list[str]:
    figures = result.per_class
    lines = [f"{figures[name]['average_precision']:.2%} = {name} AP " for name in _scored(result)]
    return [*lines, f"mAP = {result.average_precision:.2%}"]


def _points(result: Result, name: str) -> tuple[np.ndarray, np.ndarray]:
    """Precision and recall. The original repeats a point for each ignored detection."""
    outcome = result.outcomes.detection_outcome[result.outcomes.ranked(result.truth.classes.index(name))]
    true, false = np.cumsum(outcome == HIT), np.cumsum(outcome == MISS)
    return true / np.maximum(true + false, 1), true / result.curves[name].counted


def _detected(result: Result) -> dict[str, tuple[int, int]]:
    """Hits, and all other detections, which the original calls false."""
    found = result.detections
    total, hits = Counter(found.label_names), Counter(found.take(result.outcomes.detection_outcome == HIT).label_names)
    return {name: (hits[name], total[name] - hits[name]) for name in sorted(total)}


def output_text(result: Result) -> str:
    *classes, mean = console_lines(result)
    lines = ["# AP and precision/recall per class"]
    for name, line in zip(_scored(result), classes, strict=True):
        precision, recall = ([f"{value:.2f}" for value in values.tolist()] for values in _points(result, name))
        lines += [line, f" Precision: {precision}", f" Recall :{recall}", ""]
    lines += ["", "# mAP of all classes", mean, "", "# Number of ground-truth objects per class"]
    lines += [f"{name}: {count}" for name, count in _scored(result).items()]
    lines += ["", "# Number of detected objects per class"]
    lines += [f"{name}: {true + false} (tp:{true}, fp:{false})" for name, (true, false) in _detected(result).items()]
    return "\n".join(lines) + "\n"


def plots(result: Result) -> Iterator[Written]:
    from caltech_eval.output import charts
    from caltech_eval.output.figures import render

    classes, figures, images = _scored(result), result.per_class, f"{result.counts.images} files"
    ap, miss = ({name: [figures[name][metric.key]] for name in classes} for metric in result.definition.metrics)
    bars: dict[str, tuple[str, str, Any, Sequence[str]]] = {
        "mAP": (console_lines(result)[-1], "Average precision", ap, ()),
        "lamr": ("Log-average miss rate", "Lower is better", miss, ()),
        "ground-truth-info": (f"Ground truth: {images}", "Objects", {name: [n] for name, n in classes.items()}, ()),
        "detection-results-info": (
            f"Detections: {images}",
            "Detections",
            _detected(result),
            ("True positive", "False positive"),
        ),
    }
    for name, chart in bars.items():
        yield f"{name}.png", render(charts.bars(*chart), "png", dpi=100)
    curves = ((line, *_points(result, name)) for name, line in zip(classes, console_lines(result), strict=False))
    for name, figure in zip(classes, charts.shaded_curves(curves), strict=True):
        yield "classes/" + re.sub(r"[/\\:]", "_", name) + ".png", render(figure, "png", dpi=100)


def pictures(result: Result, folder: Path) -> Iterator[Written]:
    if (folder / "images-optional").is_dir():
        from caltech_eval.output.pictures import annotated

        stems = file_stems(result.truth.images)
        for image, data in annotated(result, open_source(folder / "images-optional")):
            yield f"images/{stems[image]}.jpg", data

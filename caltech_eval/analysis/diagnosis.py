"""The usual mistakes behind a bad score, each with the figure that mending it would give."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, get_args

import numpy as np

from caltech_eval.analysis.alignment import alignments
from caltech_eval.boxes import Convention, Detections, GroundTruth
from caltech_eval.engine.matching import Kind
from caltech_eval.engine.ranking import falling, run_starts, stable_order
from caltech_eval.engine.suppression import survivors
from caltech_eval.errors import FrameShiftError, InputError
from caltech_eval.formats.loading import load_detections
from caltech_eval.formats.options import Path
from caltech_eval.protocols.evaluation import apply
from caltech_eval.protocols.result import Result
from caltech_eval.protocols.rules import Protocol, Settings

ABSURD_MISS_RATE, ABSURD_AP = 0.85, 0.05
_CLEAR_GAIN = 0.05
_NAMES = {"xywh": "x, y, width and height", "xyxy": "corners (x1, y1, x2, y2)", "cxcywh": "a centre and a size"}


@dataclass(frozen=True)
class Finding:
    kind: str
    message: str
    if_fixed: float | None = None


@dataclass(frozen=True)
class Diagnosis:
    computed: float | None  # None where the files cannot be scored as they are
    findings: list[Finding]


Score = Callable[[Detections], Result]


def _quality(result: Result) -> float:
    return float(np.nan_to_num(1 - result.value() if result.metric().lower_is_better else result.value()))


def _clearly_better(mended: Result, result: Result, gain: float = _CLEAR_GAIN) -> bool:
    return _quality(mended) > min(_quality(result) + gain, 4 * _quality(result) + gain / 3)


def check(
    truth: GroundTruth,
    detections: Detections | Path,
    protocol: str | Protocol | None = None,
    subset: str | None = None,
    *,
    reading: Settings | None = None,
    **settings: Any,
) -> Diagnosis:
    """Look for mistakes. Given a path, with `reading` for load_detections, it also diagnoses files that are refused."""

    def score(found: Detections) -> Result:
        return apply(truth, found, protocol, subset, settings)

    findings: list[Finding] = []
    if not isinstance(detections, Detections):
        detections, findings = _load_despite_shift(detections, truth, reading or {}, score)
    result = score(detections)
    computed = None if findings else result.value()
    for mistake in (_shifted_images, _shifted_classes, _misread_boxes, _duplicates):
        found, detections, result = mistake(truth, detections, result, score)
        findings += found
    return Diagnosis(computed, [*findings, *_missing_images(detections, result), *_short_curve(result)])


def with_likely_causes(result: Result, truth: GroundTruth, detections: Detections, settings: Settings) -> Result:
    """Adds notes on why a score is absurd. Some subsets are hard for everyone, so the protocol's first decides."""

    def absurd(result: Result) -> bool:
        return result.value() > ABSURD_MISS_RATE if result.metric().lower_is_better else result.value() < ABSURD_AP

    if not absurd(result) or not len(detections):
        return result
    subset = result.subset if detections.out_of_scope else None
    with suppress(InputError):  # the first subset may need fields that the chosen one did not
        if absurd(apply(truth, detections, result.definition, subset, settings)):
            findings = check(truth, detections, result.definition, subset, **settings).findings
            # Cut-off scores explain an absurd figure only if the detections that remain are good.
            poor = result.counts.true_positives < result.counts.false_positives
            findings = [finding for finding in findings if not (poor and finding.kind == "short-curve")]
            causes = [f"{result.detector}, likely cause ({finding.kind}): {finding.message}" for finding in findings]
            return replace(result, notes=(*result.notes, *causes))
    return result


def _mended(kind: str, what: str, how: str, result: Result) -> Finding:
    return Finding(kind, f"{what} {how}, {result.metric().heading} is {result.value():.2%}.", result.value())


def _load_despite_shift(
    path: Path, truth: GroundTruth, reading: Settings, score: Score
) -> tuple[Detections, list[Finding]]:
    try:
        return load_detections(path, truth, **reading), []
    except FrameShiftError:
        tried: dict[int, Detections] = {}
        for base in (0, 1, 2, -1):
            if base in (0, 1) or not tried:
                with suppress(InputError):
                    tried[base] = load_detections(path, truth, **{**reading, "frame_base": base})
        if not tried:
            raise
    base = max(tried, key=lambda base: _quality(score(tried[base])))
    what = f"The frames or images are numbered from {base}, which is not this format's way."
    return tried[base], [_mended("frame-shift", what, f"With --frame-base {base}", score(tried[base]))]


Mending = tuple[list[Finding], Detections, Result]


def _shifted_images(truth: GroundTruth, detections: Detections, result: Result, score: Score) -> Mending:
    """Numbered images can all be one off without any number falling out of range."""
    for shift, base in ((1, 0), (-1, 1)):
        image = detections.image + shift
        moved = replace(detections, image=image).take((image >= 0) & (image < len(truth.images)))
        if _clearly_better(mended := score(moved), result):
            what = f"Each image's detections belong to the image {'after' if shift > 0 else 'before'} it."
            return [_mended("frame-shift", what, f"Numbered rightly (try --frame-base {base})", mended)], moved, mended
    return [], detections, result


def _shifted_classes(truth: GroundTruth, detections: Detections, result: Result, score: Score) -> Mending:
    """Models number their classes consecutively, from 0 or from 1, whatever the annotations' ids are."""
    ids = dict(zip(truth.classes, truth.class_ids, strict=False))
    numbers = [int(name) if name.isdecimal() else ids.get(name) for name in detections.classes]
    for base in (0, 1) if len(ids) > 1 and None not in numbers else ():
        names = dict(enumerate(truth.classes, base))
        moved = replace(detections, classes=tuple(names.get(number or 0, f"{number}?") for number in numbers))
        if _clearly_better(mended := score(moved), result):
            what = f"The category ids are positions in the list of classes, from {base}, and not the annotations' ids."
            return [_mended("class-shift", what, "With --classes naming them in order", mended)], moved, mended
    return [], detections, result


def _readings(truth: GroundTruth, found: Detections, result: Result) -> Iterator[tuple[Detections, str, str]]:
    """Other ways to read the numbers, simplest first, each with a description and its options."""
    yield found, "", ""
    sizes = found.images.sizes[found.image]
    if len(found) and np.abs(found.box).mean() < 1 and not truth.relative and not np.isnan(sizes).any():
        yield found.in_pixels(), "fractions of the image", "--relative"
    people = truth.take(~truth.flag("ignore", "crowd"))
    for scale, offset in alignments(people, found, getattr(result.rules, "height_factor", 1)):
        options = "--scale {:.10g} {:.10g}".format(*scale) + " --offset {:g} {:g}".format(*offset) * bool(offset.any())
        picture = "a padded picture" if offset.any() else "another size of picture"
        yield (
            found.moved(scale.tolist(), offset.tolist()),
            f"those of {picture} (x times {scale[0]:.4g}, y times {scale[1]:.4g})",
            options,
        )


def _misread_boxes(truth: GroundTruth, detections: Detections, result: Result, score: Score) -> Mending:
    best, chosen, described = result, detections, (detections.convention, "", "")
    trials = [
        (bool(what) + (convention != detections.convention), reading, (convention, what, options))
        for convention in get_args(Convention)
        for reading, what, options in _readings(truth, replace(detections, convention=convention), result)
    ]
    for _, reading, description in sorted(trials, key=lambda trial: trial[0])[1:]:
        with suppress(InputError):  # MATLAB refuses the inverted boxes of a wrong guess
            if _clearly_better(mended := score(reading), best):
                best, chosen, described = mended, reading, description
    convention, what, options = described
    findings = []
    if convention != detections.convention:
        options = f"--boxes {convention} {options}".strip()
        kind = "centre-boxes" if "cxcywh" in (convention, detections.convention) else "corner-boxes"
        mistake = f"The boxes are {_NAMES[convention]}, but were read as {_NAMES[detections.convention]}."
        findings.append(_mended(kind, mistake, f"With {options}", best))
    if what:
        findings.append(_mended("scale", f"The coordinates are {what}.", f"With {options}", best))
    return findings, chosen, best


def _duplicates(truth: GroundTruth, detections: Detections, result: Result, score: Score) -> Mending:
    confident = detections.take(stable_order(*falling(detections.score))[: max(2 * result.counts.counted, 20)])
    advice = "No non-maximum suppression seems to have been run"
    try:
        share = 1 - survivors(confident, 0.5).mean() if len(confident) else 0
        if share < 0.25:
            return [], detections, result
        thinned = detections.take(survivors(detections, 0.5))
    except InputError:  # too many overlapping pairs to try
        return [Finding("duplicates", f"{advice}: the detections lie in piles. Run it first.")], detections, result
    if not _clearly_better(mended := score(thinned), result, gain=0.02):
        return [], detections, result
    what = f"{advice}: {share:.0%} of the confident detections repeat a better one."
    return [_mended("duplicates", what, "After suppression at an overlap of 0.5", mended)], thinned, mended


def _missing_images(detections: Detections, result: Result) -> Iterator[Finding]:
    names, seen = result.truth.images.names, {detections.images.names[image] for image in np.unique(detections.image)}
    silent = np.array([name not in seen for name in names])
    people = np.bincount(result.truth.image[result.outcomes.scene.kinds[0] == Kind.COUNTED], minlength=len(names))
    # A few silent images are normal. Many are not, nor is an unbroken stretch that holds many people.
    run = np.cumsum(run_starts(silent))
    stretch = np.bincount(run, people * silent) * (np.bincount(run) >= 20)
    lost = int(people[silent].sum())
    if lost and (lost >= 0.1 * people.sum() or stretch.max() >= 10):
        first = names[int(np.argmax(silent & (people > 0) & ((run == stretch.argmax()) | ~stretch.any())))]
        elsewhere = replace(result, outcomes=result.outcomes.weighted(~silent * 1)).value()
        yield Finding(
            "missing-images",
            f"{silent.sum():,} of the {len(names):,} images, such as {first}, have no detection at all, and their "
            f"{lost:,} counted objects are missed. Run the detector on every image."
            + (f" On the others alone, {result.metric().heading} is {elsewhere:.2%}." if lost < people.sum() else ""),
        )


def _short_curve(result: Result) -> Iterator[Finding]:
    counts = result.counts
    fppi = counts.false_positives / counts.images / len(result.truth.classes)
    if (
        result.metric().lower_is_better
        and fppi < 1
        and counts.true_positives < counts.counted
        and len(result.detections)
    ):
        yield Finding(
            "short-curve",
            f"The curve ends at {fppi:.3g} false positives per image, and its last miss rate is carried on to 1. "
            f"The lowest score is {np.fmin.reduce(result.detections.score):.4g}: lower the detector's score threshold.",
        )

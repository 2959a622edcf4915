"""Why a score is bad: each mistake that is found, with the score that its fix gives."""

import math
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np

from caltech_eval.analysis import mistakes
from caltech_eval.analysis.mistakes import FRAME_BASES, Fix, Keywords
from caltech_eval.boxes import Detections, GroundTruth, Ints
from caltech_eval.engine.ranking import falling, run_starts, stable_order
from caltech_eval.engine.suppression import survivors
from caltech_eval.errors import FrameShiftError, InputError
from caltech_eval.evaluation.damage import Finding, damage, padded_window
from caltech_eval.evaluation.evaluate import SettingValue, protocol_for, score
from caltech_eval.evaluation.notes import about_short_curve
from caltech_eval.evaluation.slices import By, Slice, slices_of
from caltech_eval.files.file import Path
from caltech_eval.loading.detections import load_detections, read_detections
from caltech_eval.loading.options import Options
from caltech_eval.messages import option
from caltech_eval.notebook import html_cells, percent
from caltech_eval.scoring.protocol import Protocol
from caltech_eval.scoring.result import Result
from caltech_eval.scoring.rules import Settings
from caltech_eval.scoring.selection import Selection

# A fix must gain this much or, from a score that is nearly nothing, multiply it.
_CLEAR_GAIN = 0.05
_CLEAR_FACTOR = 4
_SUPPRESSION_GAIN = 0.02
_SUPPRESSION_IOU = 0.5
_MANY_DUPLICATES = 0.25  # of the confident detections
_FEWEST_CONFIDENT = 20
_BOXES_IN_SAMPLE = 60_000
# Some images without detections are normal. Many are not, nor is a long stretch of them.
_MANY_LOST = 0.1  # of the counted boxes
_LONG_STRETCH = 20  # images
_LOST_IN_STRETCH = 10  # boxes


@dataclass(frozen=True)
class Diagnosis:
    computed: float | None  # None where the files cannot be scored as they are
    findings: list[Finding]
    slices: dict[str, "Diagnosis"] = field(default_factory=dict)  # by their conditions

    @property
    def has_findings(self) -> bool:
        return any(one.findings for one in (self, *self.slices.values()))

    def _repr_html_(self) -> str:
        rows = [[one.kind, one.message, percent(one.if_fixed)] for one in self.findings]
        score = "cannot be scored" if self.computed is None else f"{percent(self.computed)}%"
        notes = [] if rows else ["None of the usual mistakes was found."]
        return html_cells(f"As it is: {score}", ["Finding", "", "If fixed, %"], rows, notes)


def check(
    truth: GroundTruth,
    detections: Detections | Path,
    protocol: str | Protocol | None = None,
    subset: str | None = None,
    *,
    metric: str | None = None,
    reading: Keywords | None = None,
    by: By = (),
    **settings: SettingValue,
) -> Diagnosis:
    """Look for the usual mistakes behind a bad score.

    Parameters
    ----------
    truth : GroundTruth
    detections : Detections or path
        With a path, files that are refused for their frame numbers get a diagnosis too.
    protocol, subset, **settings
        As for `evaluate`.
    metric : str, optional
        By default, the protocol's headline.
    reading : dict, optional
        With a path, the keywords for `load_detections`.
    by : str or list of str, optional
        As for `evaluate`. Each of the `slices` then has a diagnosis of its own.

    Returns
    -------
    Diagnosis
        `computed` is the score as it is. Each of the `findings` has a `kind`, a `message`, and
        the score `if_fixed`, which includes the fixes of the findings before it.

    Examples
    --------
    >>> doubled = ce.load_detections(DEMO / "res/Two-stage", truth, scale=(2, 2))
    >>> (finding,) = ce.check(truth, doubled).findings
    >>> finding.kind, finding.if_fixed == result.value()
    ('scale', True)
    """
    if isinstance(detections, Detections) and reading:
        raise InputError("reading= has no effect on detections that are loaded already.")

    def load(path: Path) -> Detections:
        return load_detections(path, truth, **(reading or {}))

    search = Search(truth, protocol_for(protocol, truth), subset, metric, settings, by)
    if isinstance(detections, Detections):
        return search.diagnose(detections)
    return search.diagnose_path(detections, load, reading or {})


@dataclass(frozen=True)
class _Progress:
    """The detections after the fixes so far."""

    detections: Detections
    result: Result
    keywords: Keywords | None = field(default_factory=dict)  # None if no keywords can load them so
    findings: tuple[Finding, ...] = ()


@dataclass(frozen=True)
class Search:
    truth: GroundTruth
    protocol: Protocol
    subset: str | None
    metric: str | None
    settings: Settings
    by: By = ()

    def diagnose(self, detections: Detections, result: Result | None = None) -> Diagnosis:
        start = _Progress(detections, result or self._score(detections))
        slices = {
            str(one): self._diagnose_slice(detections, one)
            for one in slices_of(start.result, self.by)
        }
        return Diagnosis(start.result.value(self.metric), self._findings(start), slices)

    def _diagnose_slice(self, detections: Detections, one: Slice) -> Diagnosis:
        """On its images alone, since the mistake may be only theirs. No option can mend that."""
        selection, settings = Selection.split_from(one.narrow(self.settings))
        found, selection = selection.on_run(detections)
        truth, found, _, of_objects = selection.on_images(self.truth.for_images_of(found), found)
        settings |= {"where": of_objects.conditions, "region": of_objects.region or None}
        search = replace(self, truth=truth, settings=settings, by=())
        return search.diagnose(replace(found, origin=None))

    def diagnose_path(
        self, path: Path, load: Callable[[Path], Detections], reading: Keywords
    ) -> Diagnosis:
        """`load` reads the path with the keywords `reading`."""
        try:
            detections = load(path)
        except FrameShiftError:
            start = self._with_best_frame_base(os.fspath(path), reading)
            if start is None:
                raise
            return Diagnosis(None, self._findings(start))
        return self.diagnose(detections)

    def _findings(self, progress: _Progress) -> list[Finding]:
        truth = self.truth.for_images_of(progress.detections)
        for propose in (mistakes.ids_from_names, mistakes.shifted_images, mistakes.shifted_classes):
            progress = self._after_best(propose(truth, progress.detections), progress)
        height_factor = progress.result.rules.values.get("height_factor", 1)
        fixes = mistakes.misread_boxes(truth, progress.detections, height_factor)
        progress = self._after_best(fixes, progress)
        findings = [*damage(progress.result), *padded_window(progress.result)]
        progress = self._after_suppression(progress)
        others = (self._wrong_classes, self._missing_images, self._short_curve)
        # These look closer than every run can afford to, and so need less evidence.
        kinds = {finding.kind for finding in findings}
        findings += [one for find in others for one in find(progress) if one.kind not in kinds]
        return [*progress.findings, *findings]

    def _score(self, detections: Detections, images: Ints | None = None) -> Result:
        truth = self.truth.for_images_of(detections)
        if images is not None:
            truth = truth.on_images(images)
            detections = detections.on_images(images)
        return score(truth, detections, self.protocol, self.subset, self.settings)

    def _sample(self, detections: Detections) -> Ints | None:
        """Evenly spaced images of a large job. Only a fix that helps there is scored on all."""
        step = math.ceil((len(self.truth) + len(detections)) / _BOXES_IN_SAMPLE)
        return np.arange(0, len(self.truth.images), step) if step > 1 else None

    def _quality(self, result: Result) -> float:
        """From 0 to 1, where 1 is best."""
        value = result.value(self.metric)
        if result.metric(self.metric).lower_is_better:
            value = 1 - value
        return float(np.nan_to_num(value))

    def _is_better(self, fixed: Result, before: Result, gain: float = _CLEAR_GAIN) -> bool:
        old = self._quality(before)
        return self._quality(fixed) > min(old + gain, _CLEAR_FACTOR * old + gain / 3)

    def _after_best(self, fixes: Iterable[Fix], before: _Progress) -> _Progress:
        """A later fix is taken only if it is clearly better than every earlier one."""
        sample = self._sample(before.detections)
        best_fix = None
        best_result = before.result if sample is None else self._score(before.detections, sample)
        for fix in fixes:
            with suppress(InputError):  # MATLAB refuses the inverted boxes of a wrong guess
                result = self._score(fix.detections, sample)
                if self._is_better(result, best_result):
                    best_fix = fix
                    best_result = result
        if best_fix is None:
            return before
        if sample is not None:
            best_result = before.result
            with suppress(InputError):
                best_result = self._score(best_fix.detections)
            if not self._is_better(best_result, before.result):
                return before

        # The advice is tried as the user would follow it, so that it gives the promised score.
        after = _Progress(best_fix.detections, best_result, keywords=None)
        origin = before.detections.origin
        if origin is not None and before.keywords is not None:
            ways = [{**before.keywords, **keywords} for keywords in best_fix.keywords]
            loaded = self._load_best(origin.path, origin.options, ways)
            if loaded is not None and not self._is_better(best_result, loaded.result):
                after = loaded
        return self._with_findings(after, best_fix.mistakes, before.findings)

    def _load_best(
        self, path: str, reading: Keywords, ways: Iterable[Keywords]
    ) -> _Progress | None:
        loaded = []
        for keywords in ways:
            with suppress(InputError):
                detections = read_detections(path, self.truth, Options(**{**reading, **keywords}))
                loaded.append(_Progress(detections, self._score(detections), keywords))
        return max(loaded, key=lambda one: self._quality(one.result), default=None)

    def _with_best_frame_base(self, path: str, reading: Keywords) -> _Progress | None:
        loaded = self._load_best(path, reading, [{"frame_base": base} for base in FRAME_BASES])
        if loaded is None or loaded.keywords is None:
            return None
        base = loaded.keywords["frame_base"]
        mistake = f"The frames or images are numbered from {base}, which is not this format's way."
        return self._with_findings(loaded, {"frame-shift": mistake}, ())

    def _with_findings(
        self, after: _Progress, found: dict[str, str], earlier: tuple[Finding, ...], how: str = ""
    ) -> _Progress:
        if not how and after.keywords:
            how = "With " + " ".join(option(*keyword) for keyword in after.keywords.items())
        promise = f"{how or 'Once that is fixed'}, {self._describe(after.result)}."
        value = after.result.value(self.metric)
        findings = [Finding(kind, f"{text} {promise}", value) for kind, text in found.items()]
        return replace(after, findings=(*earlier, *findings))

    def _describe(self, result: Result) -> str:
        return f"{result.metric(self.metric).heading} is {result.value(self.metric):.2%}"

    def _after_suppression(self, before: _Progress) -> _Progress:
        found = before.detections
        confident_count = max(2 * before.result.counts.counted, _FEWEST_CONFIDENT)
        confident = found.take(stable_order(*falling(found.score))[:confident_count])
        if (sample := self._sample(confident)) is not None:
            confident = confident.on_images(sample)
        cause = "No non-maximum suppression seems to have been run"
        try:
            share = 1 - survivors(confident, _SUPPRESSION_IOU).mean() if len(confident) else 0
            if share < _MANY_DUPLICATES:
                return before
            thinned = found.take(survivors(found, _SUPPRESSION_IOU))
        except InputError:  # too many overlapping pairs to try
            finding = Finding("duplicates", f"{cause}: the detections lie in piles. Run it first.")
            return replace(before, findings=(*before.findings, finding))
        after = _Progress(thinned, self._score(thinned), keywords=None)
        if not self._is_better(after.result, before.result, _SUPPRESSION_GAIN):
            return before
        mistake = f"{cause}: {share:.0%} of the confident detections repeat a better one."
        how = f"After suppression at an IoU of {_SUPPRESSION_IOU}"
        return self._with_findings(after, {"duplicates": mistake}, before.findings, how)

    def _wrong_classes(self, progress: _Progress) -> Iterator[Finding]:
        result = progress.result
        true_positives = result.counts.true_positives
        if len(result.truth.classes) < 2 or _CLEAR_FACTOR * true_positives > result.counts.counted:
            return
        found = result.confusion(-math.inf, most_classes=1).counts[0, 0]
        if found > max(_CLEAR_FACTOR * true_positives, result.counts.counted / 2):
            yield Finding(
                "wrong-classes",
                f"The boxes find {found:,} of the {result.counts.counted:,} objects, but only "
                f"{true_positives:,} with the right class. Give the detector's own list of "
                f"classes, in its order, with {option('classes')}.",
            )

    def _missing_images(self, progress: _Progress) -> Iterator[Finding]:
        result = progress.result
        found = progress.detections
        names = result.truth.images.names
        with_detections = {found.images.names[image] for image in np.unique(found.image)}
        is_empty = np.array([name not in with_detections for name in names])
        counted = np.bincount(result.truth.image[result.outcomes.counted], minlength=len(names))
        lost = counted * is_empty

        stretch = np.cumsum(run_starts(is_empty))
        is_long = np.bincount(stretch) >= _LONG_STRETCH
        lost_in_stretch = np.bincount(stretch, lost) * is_long
        is_many = lost.any() and lost.sum() >= _MANY_LOST * counted.sum()
        if not is_many and lost_in_stretch.max() < _LOST_IN_STRETCH:
            return
        examples = lost > 0
        if lost_in_stretch.any():
            examples &= stretch == lost_in_stretch.argmax()
        message = (
            f"{is_empty.sum():,} of the {len(names):,} images, such as {names[examples.argmax()]}, "
            f"have no detection at all, and their {lost.sum():,} counted objects are missed. "
            "Run the detector on every image."
        )
        if lost.sum() < counted.sum():
            others = replace(result, outcomes=result.outcomes.weighted(np.where(is_empty, 0, 1)))
            message += f" On the others alone, {self._describe(others)}."
        yield Finding("missing-images", message)

    def _short_curve(self, progress: _Progress) -> Iterator[Finding]:
        if short := about_short_curve(progress.result, self.metric):
            yield Finding("short-curve", f"{short}: lower the detector's threshold.")

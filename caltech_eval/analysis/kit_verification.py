"""Does the user's own run of the MATLAB kit agree with ours, box by box?"""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import islice

import numpy as np

from caltech_eval.analysis.kit_differences import EvaluatedBoxes, FrameComparison, KitDifference
from caltech_eval.analysis.variants import Variant, try_variants
from caltech_eval.boxes import Detections, GroundTruth, Images, Ints
from caltech_eval.boxes.arrays import NOT_FOUND
from caltech_eval.engine import summaries
from caltech_eval.engine.curves import TruePositives
from caltech_eval.engine.outcomes import MATCHED, UNMATCHED
from caltech_eval.engine.ranking import running_total
from caltech_eval.errors import InputError
from caltech_eval.evaluation.evaluate import SettingValue, evaluate_with, protocol_for
from caltech_eval.files.file import Path
from caltech_eval.formats.caltech.evaluations import Evaluation, KitRows, read_evaluation
from caltech_eval.formats.caltech.kit_output import EvFile, ev_files
from caltech_eval.messages import choose, option
from caltech_eval.progress import steps
from caltech_eval.published.quoted_scores import agrees
from caltech_eval.scoring.metrics import MISS_RATE, REFERENCES
from caltech_eval.scoring.protocol import Protocol
from caltech_eval.scoring.result import Result
from caltech_eval.scoring.rules import Settings

_FRAMES_SHOWN = 3
_SCORE_TOLERANCE = 1e-12


@dataclass(frozen=True)
class ExperimentCheck:
    file: str
    subset: str
    boxes: int  # of the ground truth and the detector, in the kit's file
    computed: float
    kit_score: float
    score_is_written: bool  # the kit wrote it; otherwise it follows from the kit's outcomes
    signature: str
    frames_differing: int = 0
    differences: Sequence[KitDifference] = ()  # the first few
    explanation: Variant | None = None  # a known variant under which all is equal


@dataclass(frozen=True)
class KitVerification:
    equal: bool
    detector: str  # as the kit calls it
    boxes: int
    experiments: list[ExperimentCheck]
    notes: list[str]

    def __bool__(self) -> bool:
        """So that `assert ce.verify_against(...)` can fail."""
        return self.equal


def verify_against(
    truth: GroundTruth,
    detections: Detections,
    against: Path,
    protocol: str | Protocol | None = None,
    subset: str | Sequence[str] = (),
    *,
    name: str | None = None,
    **settings: SettingValue,
) -> KitVerification:
    """Compare every box, outcome and score with those of your own run of the MATLAB kit.

    Parameters
    ----------
    truth, detections, protocol, **settings
        As for `evaluate`.
    against : path
        An `ev-*.mat` file of the kit, or their folder, such as results/UsaTest.
    subset : str or list of str, optional
        The experiments to compare. By default, all that there are. For a single file, the subset
        to compare it with, in place of the one in its name.
    name : str, optional
        The detector's name in the kit, if the folder has several and none is called as ours.

    Returns
    -------
    KitVerification
        True if all is `equal`. Each of its `experiments` has the first `differences`, and any
        known variant of the evaluation that removes them, as its `explanation`.

    Examples
    --------
    >>> ce.verify_against(truth, detections, "results/UsaTest").equal
    True
    """
    definition = protocol_for(protocol, truth)
    files = ev_files(against, name or detections.name)
    if name:
        choose(name, [files[0].detector], "detector")
    wanted = list(map(definition.subset, [subset] if isinstance(subset, str) else subset))
    is_one_file = os.path.isfile(against) and len(files) == 1
    pairs = _with_subsets(files, wanted, definition, may_rename=is_one_file)
    checks = []
    notes: dict[str, None] = {}
    if not name and files[0].detector.casefold() != detections.name.casefold():
        notes[f"{detections.name} was taken for {files[0].detector}, the only detector there."] = (
            None
        )
    explanation_failed = False
    for file, own_subset in steps(pairs, "Experiment"):
        result = evaluate_with(truth, detections, definition, own_subset, settings)
        notes |= dict.fromkeys(result.warnings)
        evaluation = read_evaluation(file.file)
        check = _check(file, evaluation, result)
        # The search takes a second, so it is not repeated where it has found nothing.
        if check.differences and not explanation_failed:
            check = _explained(check, file, evaluation, result, truth, detections, settings)
            explanation_failed = check.explanation is None
        checks.append(check)
    equal = not any(check.differences for check in checks)
    boxes = sum(check.boxes for check in checks)
    return KitVerification(equal, files[0].detector, boxes, checks, list(notes))


def _with_subsets(
    files: Sequence[EvFile], wanted: Sequence[str], protocol: Protocol, may_rename: bool
) -> list[tuple[EvFile, str]]:
    """In the protocol's order."""
    if may_rename and len(wanted) == 1:
        return [(files[0], wanted[0])]
    of_experiment: dict[str, list[EvFile]] = {}
    for file in files:
        of_experiment.setdefault(file.experiment.casefold(), []).append(file)
    subsets = {subset.casefold(): subset for subset in wanted or protocol.subsets}
    absent = [subset for subset in wanted if subset.casefold() not in of_experiment]
    if absent:
        raise InputError(f"There is no ev file of {files[0].detector} on {absent[0]}.")
    unknown = [file for file in files if file.experiment.casefold() not in subsets]
    if unknown and not wanted:
        raise InputError(
            f"{unknown[0].file.where} is of the experiment {unknown[0].experiment}, which "
            f"{protocol.name} lacks. Name the other experiments with {option('subset')}, or give "
            f"this file alone, with the {option('subset')} and the settings that it stands for."
        )
    return [
        (file, subset) for key, subset in subsets.items() for file in of_experiment.get(key, [])
    ]


def _check(file: EvFile, evaluation: Evaluation, result: Result) -> ExperimentCheck:
    images = result.truth.images
    written = file.written_score()
    image_count = evaluation.image_count if evaluation.frames is None else len(images)
    check = ExperimentCheck(
        file=file.file.where,
        subset=result.title,
        boxes=len(evaluation.truth.rows) + len(evaluation.detections.rows),
        computed=result.log_average_miss_rate,
        kit_score=_score_of(evaluation, image_count) if written is None else float(written),
        score_is_written=written is not None,
        signature=result.signature,
    )
    place = _places(evaluation, images)
    if place is None:
        text = f"the kit's file is of other images than the {len(images):,} that are scored here"
        if evaluation.frames is None:
            text += f": it has {evaluation.image_count:,}"
        return replace(check, differences=[KitDifference("other images", "", text)])

    sides = evaluation.truth, evaluation.detections
    kit = EvaluatedBoxes(*(KitRows(place[side.image], side.rows) for side in sides))
    has_ignored = evaluation.frames is None
    ours = EvaluatedBoxes.of(result) if has_ignored else EvaluatedBoxes.of(result).without_ignored()
    frames = FrameComparison(ours, kit, images.names, result.inputs.detections.score, has_ignored)
    differences = list(islice(frames.differences(), _FRAMES_SHOWN))
    if differences:
        count = frames.suspect_count if len(differences) == _FRAMES_SHOWN else len(differences)
        return replace(check, frames_differing=count, differences=differences)
    if not _has_same_score(check, written):
        return replace(check, differences=[_other_score(result, written)])
    return check


def _has_same_score(check: ExperimentCheck, written: Decimal | None) -> bool:
    if written is not None and not written.is_nan():
        return agrees(check.computed, written.scaleb(2))
    return bool(np.isclose(check.computed, check.kit_score, 0, _SCORE_TOLERANCE, equal_nan=True))


def _other_score(result: Result, written: Decimal | None) -> KitDifference:
    cause = "the kit averaged other points, or its score is of an older run"
    for metric in result.definition.metrics:
        if (
            written is not None
            and not written.is_nan()
            and agrees(result.value(metric), written.scaleb(2))
        ):
            cause = f"the kit wrote the {metric.heading}"
    return KitDifference("another score", "", f"every box is equal, but {cause}")


def _places(evaluation: Evaluation, images: Images) -> Ints | None:
    """Of the kit's images among ours. None if they are not the same."""
    if evaluation.frames is None:
        return np.arange(len(images)) if evaluation.image_count == len(images) else None
    if images.frames is None:
        return None
    ours = zip(images.frames.video.tolist(), images.frames.from_one.tolist(), strict=True)
    place_of = {frame: place for place, frame in enumerate(ours)}
    theirs = zip(evaluation.frames.video.tolist(), evaluation.frames.from_one.tolist(), strict=True)
    places = np.array([place_of.get(frame, NOT_FOUND) for frame in theirs], dtype=np.int64)
    return None if NOT_FOUND in places else places


def _score_of(evaluation: Evaluation, image_count: int) -> float:
    """The log-average miss rate of the kit's own outcomes, since an ev file has no score."""
    *_, score, outcome = evaluation.detections.rows.T
    outcome = outcome[np.argsort(-score, kind="stable")]
    false_before = running_total(outcome == UNMATCHED)[:-1][outcome == MATCHED]
    counted = np.isin(evaluation.truth.rows[:, -1], (MATCHED, UNMATCHED)).sum()
    zeros = np.zeros_like(false_before)
    found = TruePositives(zeros, false_before, zeros, np.array([counted]), np.array([image_count]))
    return float(summaries.log_average(summaries.miss_rates(found, REFERENCES["exact"]))[0])


def _explained(
    check: ExperimentCheck,
    file: EvFile,
    evaluation: Evaluation,
    result: Result,
    truth: GroundTruth,
    detections: Detections,
    settings: Settings,
) -> ExperimentCheck:
    for variant, tried in try_variants(result, truth, detections, settings, MISS_RATE.key):
        if not _check(file, evaluation, tried).differences:
            # Every detection is then accounted for, so none is left from another run.
            differences = [
                replace(one, kind="another filter") if one.kind == "a stale cache" else one
                for one in check.differences
            ]
            return replace(check, differences=differences, explanation=variant)
    return check

"""The Caltech pedestrian benchmark, as dbEval.m 3.2.1 scores it.

The images are every 30th frame of the test videos.

Each annotated box is counted, ignored or removed. A `person` is counted if they are tall enough,
visible enough and inside the image's border. Any other person is ignored, and so are groups
(`people`) and doubtful people (`person?`). Counted boxes and all detections are then resized to
the same aspect ratio, and detections that are far too short or too tall for the subset are dropped.

In each image, the detections take their turn from the highest score down. Each matches the
unmatched counted box of highest IoU, if that is at least 0.5, and is then a true positive. Failing
that, it is ignored if at least half of it lies in one ignored box. Otherwise it is a false
positive. A counted box that stays unmatched is a miss.

All detections, by falling score, draw the curve of miss rate against false positives per image.
The log-average miss rate is the geometric mean of its miss rates at nine values from 0.01 to 1.

A value that is written in a step is a setting, which a subset or a user may change. The steps
are in scoring/people_steps.py, and docs/matlab-map.md follows dbEval.m from start to end.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from math import inf

import numpy as np

from caltech_eval.boxes import Detections, Floats, GroundTruth, PeopleLabels
from caltech_eval.engine.outcomes import IGNORED, Outcomes
from caltech_eval.messages import setting
from caltech_eval.scoring import metrics
from caltech_eval.scoring import people_steps as steps
from caltech_eval.scoring.benchmark import (
    Benchmark,
    DataSet,
    Edition,
    Leaderboard,
    short_names,
    videos,
)
from caltech_eval.scoring.metrics import MEAN_PRECISION, MISS_RATE, MISS_RATE_4, RECALL
from caltech_eval.scoring.people import VARIANTS, WINDOW_HEIGHT_FACTOR, PeopleRules
from caltech_eval.scoring.procedure import Step
from caltech_eval.scoring.protocol import Fault, Protocol
from caltech_eval.scoring.rules import Rules, Settings

ASPECT_RATIO = 0.41  # width over height: aspectRatio in dbEval.m
BORDER = (5, 5, 635, 475)  # left, top, right, bottom: bnds in dbEval.m
REGION_LABELS = ("people", "person?", "ignore")


def round_frame_files(detections: Detections, *, bug_for_bug: bool) -> Detections:
    """A bug: the kit joins per-frame result files into one, with five significant digits."""
    if not bug_for_bug or detections.from_frame_file is None:
        return detections
    rows = np.column_stack([detections.xywh, detections.score])
    rows[detections.from_frame_file] = steps.as_written(rows[detections.from_frame_file], ".5g")
    return replace(detections.with_xywh(rows[:, :4]), score=rows[:, 4])


# ---- The procedure, in the kit's order
#
# scoring/people.py adds a few steps that the kit lacks. They do nothing until a user sets them.

GROUND_TRUTH = (
    # vbb('frameAnn'), in loadGt: keep `person` and these labels. Any other box is removed.
    Step(steps.keep_labels, ignored_labels=REGION_LABELS),
    # Not in the kit, whose files have no flags: ignore what another format marks as ignored.
    Step(steps.ignore_flagged),
    # filterGtFun: ignore a person unless hr(1) <= h < hr(2). The subset's `height` is hr.
    Step(steps.ignore_by_height, tallest_counts=False),
    # filterGtFun: ignore a person unless vr(1) <= v <= vr(2). The subset's `visibility` is vr.
    # An unoccluded person, whose posv is [0 0 0 0], has v = inf.
    Step(steps.ignore_by_visibility, unoccluded="infinite"),
    # filterGtFun: ignore a person by aspect ratio. Only the Ar subsets set `aspect`, which is ar.
    Step(steps.ignore_by_aspect, aspect_ratio=ASPECT_RATIO),
    # filterGtFun: ignore a person who reaches past the border.
    Step(steps.ignore_at_border, border=BORDER),
    # bbApply('resize'), in loadGt: counted boxes get the aspect ratio. Ignored ones do not.
    Step(steps.set_truth_aspect_ratio, reshape_truth="counted", aspect_ratio=ASPECT_RATIO),
)
DETECTIONS = (
    # Not in the kit, whose files have no classes: remove any class but the person.
    Step(steps.keep_people),
    # loadDt, and only with bug_for_bug: see above.
    Step(round_frame_files),
    # bbApply('resize'), in loadDt: every detection gets the aspect ratio. For the
    # WINDOW_DETECTORS below, its height is first multiplied by 100/128.
    Step(steps.set_detection_aspect_ratio, reshape_detections=True, aspect_ratio=ASPECT_RATIO),
    # evalAlgs: keep hr(1) * (1 / 1.25) <= h < hr(2) * 1.25. `expansion` is the kit's `filter`,
    # and "product" says that it multiplies by 1 / 1.25, where other programs divide.
    Step(steps.drop_by_height, expansion=1.25, shortest_detection="product"),
)
RULES = PeopleRules.of(
    GROUND_TRUTH,
    DETECTIONS,
    # bbGt('evalRes'): the least IoU of a match. Of two boxes with equal IoU, the later wins.
    overlap=0.5,
    later_wins=True,
    # bbGt('compRoc'): the miss rates at FPPI 10.^(-2:.25:0), not rounded. plotExps averages them.
    references="exact",
)

# ---- The subsets: exps in dbEval.m. Heights are in pixels, and visibilities are fractions.

REASONABLE = {"height": (50, inf), "visibility": (0.65, inf)}
_NOT_OCCLUDED = (inf, inf)  # only unoccluded people have v = inf
EXPERIMENTS: dict[str, Settings] = {
    "Reasonable": REASONABLE,
    "All": {"height": (20, inf), "visibility": (0.2, inf)},
    "Scale=large": {"height": (100, inf), "visibility": _NOT_OCCLUDED},
    "Scale=near": {"height": (80, inf), "visibility": _NOT_OCCLUDED},
    "Scale=medium": {"height": (30, 80), "visibility": _NOT_OCCLUDED},
    "Scale=far": {"height": (20, 30), "visibility": _NOT_OCCLUDED},
    "Occ=none": {"height": (50, inf), "visibility": _NOT_OCCLUDED},
    "Occ=partial": {"height": (50, inf), "visibility": (0.65, 1)},
    "Occ=heavy": {"height": (50, inf), "visibility": (0.2, 0.65)},
    "Ar=all": {"height": (50, inf), "visibility": _NOT_OCCLUDED},
    "Ar=typical": {"height": (50, inf), "visibility": _NOT_OCCLUDED, "aspect": 0.1},
    "Ar=atypical": {"height": (50, inf), "visibility": _NOT_OCCLUDED, "aspect": -0.1},
    "Overlap=25": REASONABLE | {"overlap": 0.25},
    "Overlap=50": REASONABLE | {"overlap": 0.5},
    "Overlap=75": REASONABLE | {"overlap": 0.75},
    "Expand=100": REASONABLE | {"expansion": 1.0},
    "Expand=125": REASONABLE | {"expansion": 1.25},
    "Expand=150": REASONABLE | {"expansion": 1.5},
}
# Not in the kit: papers on occlusion report Reasonable and Occ=heavy together, and recent ones
# report the small people.
SUBSETS: dict[str, Settings] = EXPERIMENTS | {
    "R+HO": {"height": (50, inf), "visibility": (0.2, inf)},
    "Small": {**REASONABLE, "height": (50, 75), "tallest_counts": True},  # as in Pedestron
}

# ---- Two settings that the kit takes from the names of the detector and of the data set

# algs in dbEval.m: these report their whole window, where the person is 100 of 128 pixels tall.
WINDOW_DETECTORS = ("HOG", "FtrMine", "PoseInv", "HikSvm", "AFS", "AFS+Geo", "MLS")
_WITHOUT_BORDER = ("InriaTest", "TudBrussels", "ETH")


def _has_no_border(dataset: str) -> bool:
    whole_dataset = dataset.rstrip("0123456789").casefold()
    return whole_dataset in map(str.casefold, _WITHOUT_BORDER)


def dataset_settings(truth: GroundTruth, detections: Detections, rules: PeopleRules) -> Settings:
    has_no_border = _has_no_border(truth.dataset)
    if rules.bug_for_bug:  # a bug: the kit compares the name exactly as it was typed
        has_no_border = truth.dataset in _WITHOUT_BORDER
    return {"border": None} if has_no_border else {}


def _settings_from_names(
    truth: GroundTruth, detections: Detections, rules: PeopleRules
) -> Settings:
    settings = dict(dataset_settings(truth, detections, rules))
    is_on_inria = truth.dataset.casefold() == "inriatest"
    reports_window = detections.name in WINDOW_DETECTORS
    reports_window |= detections.name == "FeatSynth" and is_on_inria
    if reports_window and not detections.reshaped:
        settings["height_factor"] = WINDOW_HEIGHT_FACTOR
    return settings


# ---- The kit's bugs (faults), and the rules that ports of it get wrong


def _has_frame_files(truth: GroundTruth, detections: Detections, outcomes: Outcomes) -> bool:
    return detections.from_frame_file is not None


def _name_is_not_exact(truth: GroundTruth, detections: Detections, outcomes: Outcomes) -> bool:
    return _has_no_border(truth.dataset) and truth.dataset not in _WITHOUT_BORDER


def _is_empty(outcomes: Outcomes) -> bool:
    return not outcomes.counted.any() and bool((outcomes.detection_outcome == IGNORED).all())


def _has_nothing(truth: GroundTruth, detections: Detections, outcomes: Outcomes) -> bool:
    return _is_empty(outcomes)


@dataclass(frozen=True)
class _OrIfEmpty:
    """A bug: with nobody counted and no detection left, the score is that of a curve's start."""

    score: Callable[[Outcomes, Rules], Floats]
    if_empty: float

    def __call__(self, outcomes: Outcomes, rules: Rules) -> Floats:
        if rules.bug_for_bug and _is_empty(outcomes):
            return np.array([self.if_empty])
        return self.score(outcomes, rules)


METRICS = (
    MISS_RATE._replace(of_classes=_OrIfEmpty(metrics.log_average_miss_rate, 1.0)),
    MISS_RATE_4._replace(of_classes=_OrIfEmpty(metrics.log_average_miss_rate_4, 1.0)),
    MEAN_PRECISION._replace(of_classes=_OrIfEmpty(metrics.mean_precision, 0.0)),
    RECALL,
)
FAULTS = (
    Fault("it gives a score though nobody is counted and no detection is left", _has_nothing),
    Fault("it rounds per-frame result files to five digits", _has_frame_files),
    Fault(
        "it applies the border rule to this data set unless its name is typed exactly",
        _name_is_not_exact,
    ),
)
PORTING_MISTAKES: dict[str, Settings] = {
    "person-fa made an ignore region": {"ignored_labels": (*REGION_LABELS, "person-fa")},
    "person-fa treated as person": {"also_counted": ("person-fa",)},
    "people and person? discarded": {"ignored_labels": ("ignore",)},
    "annotations rounded to whole pixels": {"round_truth": True},
    "annotations shifted by -1 to be 0-based": {"shift_truth": -1},
    "border rule applied after reshaping": {"border_after_reshaping": True},
    "a visible box equal to the full box taken as invisible": {"whole_is_hidden": True},
    "counted boxes not reshaped": {"reshape_truth": "nobody"},
    "ignored person boxes reshaped too": {"reshape_truth": "persons"},
    "detections not reshaped": {"reshape_detections": False, "height_factor": 1},
    "no 100/128 height factor": {"height_factor": 1},
    "the 100/128 height factor applied": {"height_factor": WINDOW_HEIGHT_FACTOR},
    **VARIANTS,
}

CALTECH = Protocol(
    name="caltech",
    reference="Caltech dbEval 3.2.1",
    rules=RULES,
    metrics=METRICS,
    subsets=SUBSETS,
    subset_aliases={"R": "Reasonable", "HO": "Occ=heavy", "RS": "Small", **short_names(SUBSETS)},
    faults=FAULTS,
    adapt=_settings_from_names,
    adapt_notes={"height_factor": "heights times 100/128, as in the kit"},
    siblings=("caltech-csp", "caltech-toolbox"),
    variants=PORTING_MISTAKES,
)

# ---- The data sets: dbInfo.m

_TEST_VIDEOS = videos(6, 19, 12, 11, 12, 12)  # set06 has 19 videos, set07 has 12, ...
_TRAINING_VIDEOS = videos(0, 15, 6, 12, 13, 12, 13)
# The kit's caches do not name their images, so we must know how many frames each video has.
# The key 6002 is set06/V002.
_SCORED_FRAMES = dict.fromkeys(_TEST_VIDEOS, 61)
_SCORED_FRAMES |= {6002: 59, 6003: 59, 7004: 65, 7005: 72, 7011: 60, 8000: 59, 8001: 59, 8009: 56}
_SCORED_FRAMES |= {8010: 56, 9000: 62, 9001: 62, 9004: 59, 9005: 66, 9011: 62, 10011: 57}


def _dataset(name: str, folder: str, own_videos: tuple[int, ...], step: int = 1) -> DataSet:
    return DataSet(
        name=name,
        protocol="caltech",
        protocol_of_format={"bbgt": "caltech-csp"},  # the new annotations come as bbGt text
        image_size=(640, 480) if folder == "data-USA" else None,
        labels=PeopleLabels(regions=REGION_LABELS, removed=("person-fa",)),
        videos=own_videos,
        step=step,
        folder=folder,
        is_test_set="Train" not in name,
    )


_USA_TEST = _dataset("UsaTest", "data-USA", _TEST_VIDEOS, step=30)
DATASETS = (
    replace(_USA_TEST, own_formats=("gt-mat",), scored_frames=_SCORED_FRAMES),
    _dataset("UsaTrain", "data-USA", _TRAINING_VIDEOS, step=30),
    _dataset("Usa", "data-USA", _TRAINING_VIDEOS + _TEST_VIDEOS, step=30),
    _dataset("InriaTrain", "data-INRIA", videos(0, 2)),
    _dataset("InriaTest", "data-INRIA", videos(1, 1)),
    _dataset("TudBrussels", "data-TudBrussels", videos(0, 1)),
    _dataset("ETH", "data-ETH", videos(0, 1, 1, 1)),
    _dataset("Daimler", "data-Daimler", videos(0, 1)),
    _dataset("Japan", "data-Japan", videos(0, 6, 6, 4, 6, 6, 6, 6, 6, 5, 5, 6, 6, 5), step=30),
    _dataset("Pietro", "data-Pietro", videos(0, 1)),
)

# ---- What papers report

CLASSICS = ("VJ", "HOG")  # every plot of the kit has them
_ORIGINAL = "original annotations"
_NEW_OF_CSP = "new annotations, CSP's version: 912 pedestrians in Reasonable"
_NEW_OF_PEDESTRON = "new annotations, Pedestron's version: 847 pedestrians in Reasonable"
_INRIA = "INRIA test annotations"

_leaderboard = partial(Leaderboard, protocols=("caltech",), classics=CLASSICS)
LEADERBOARDS = (
    _leaderboard(
        edition=Edition("caltech", "test", "original"),
        protocols=("caltech", "caltech-toolbox"),
        usual_for=("caltech", "caltech-toolbox"),
        annotations=(_ORIGINAL,),
    ),
    _leaderboard(
        edition=Edition("caltech", "test", "new"),
        protocols=("caltech", "caltech-csp"),
        usual_for=("caltech-csp",),
        annotations=(_NEW_OF_CSP, _NEW_OF_PEDESTRON),
        version_unknown=True,
    ),
    _leaderboard(edition=Edition("inria", "test", "original"), annotations=(_INRIA,)),
    # No copy of these annotations was at hand to take a fingerprint of.
    _leaderboard(edition=Edition("eth", "test", "original"), dataset="ETH"),
    _leaderboard(edition=Edition("tud-brussels", "test", "original"), dataset="TudBrussels"),
)


def _before_conversion(truth: GroundTruth, detections: Detections) -> tuple[Detections, list[str]]:
    if detections.name not in WINDOW_DETECTORS:
        return detections, []
    return detections, [
        f"Caltech scales {detections.name} by its name. Keep the name, or give "
        f"{setting('height_factor', WINDOW_HEIGHT_FACTOR)}."
    ]


BENCHMARK = Benchmark(
    before_conversion=_before_conversion,
    protocols=(CALTECH,),
    datasets=DATASETS,
    # The fingerprints of each version's subsets, by which results name their annotations.
    fingerprints={
        _ORIGINAL: (
            "369c06deb285 11ada12ec247 883692a6fefe 8d79264144ba e36e8f50f39d bc5f830f9519 "
            "5090e0b1a260 751f5505f24c 1863383b3c9d fe1596f71eba 277f6557c7b8 ee255e124b67 "
            "7b8a596ed331 7b38b2985269 c0af725c2b52 b202c2800f05 b544ff17e989 7fb0fb3a601a "
            "e8fa3822ef40"
        ),
        _NEW_OF_CSP: "021fc26648d3",
        _NEW_OF_PEDESTRON: "2bb861c5b8a4 9b5b136c3b7d 73ddfb8c58c7 57d1fd083968",
        "Pedestron's val.json: 805 pedestrians in Reasonable": (
            "ddd81d0736d4 6016520f85d6 7a59c94a1c5f 253dde7b15a4 f7820b490a94"
        ),
        _INRIA: "2aaf4ddb574f 9a337ffce291 716d6ec8ffae c877cd5e184c fa03d4f93720",
    },
    leaderboards=LEADERBOARDS,
)

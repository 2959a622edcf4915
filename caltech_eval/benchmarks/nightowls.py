"""NightOwls, as nightowlsapi's eval_MR_multisetup.py scores it.

That is an early form of CityPersons' script. Only pedestrians take part: riders and the boxes of
the category "ignore" are removed, so a detection on one is a false positive. An occluded
pedestrian is taken to be half visible.
"""

from dataclasses import replace

import numpy as np

from caltech_eval.benchmarks import citypersons
from caltech_eval.boxes import Detections, GroundTruth
from caltech_eval.engine.outcomes import Outcomes
from caltech_eval.scoring import people_steps as steps
from caltech_eval.scoring.annotation_ids import ANNOTATION_ZERO, forget_annotation_zero
from caltech_eval.scoring.benchmark import Benchmark, DataSet
from caltech_eval.scoring.people import VARIANTS
from caltech_eval.scoring.procedure import Step
from caltech_eval.scoring.protocol import Fault
from caltech_eval.scoring.rules import Rules, Settings

OCCLUDED_VISIBILITY = 0.5


def ignore_marked(truth: GroundTruth) -> GroundTruth:
    """The script does not read `difficult`."""
    return steps.ignore(truth, truth.flag("ignore", "crowd"), "by their flag")


def visibility_from_flag(truth: GroundTruth) -> GroundTruth:
    if truth.visibility is not None:
        return truth
    return replace(truth, visibility=np.where(truth.flag("occluded"), OCCLUDED_VISIBILITY, 1.0))


GROUND_TRUTH = (
    Step(steps.keep_labels, ignored_labels=()),
    Step(ignore_marked),
    Step(steps.ignore_by_height, tallest_counts=True),
    Step(visibility_from_flag),
    Step(steps.ignore_by_visibility),
    Step(forget_annotation_zero),  # only with bug_for_bug
)
RULES = citypersons.CityPersonsRules.of(
    GROUND_TRUTH, citypersons.DETECTIONS, person="pedestrian", references="rounded"
)


def _faulty_settings(truth: GroundTruth, detections: Detections, rules: Rules) -> Settings:
    return {"mixed_overlaps": True} if rules.bug_for_bug else {}


def _has_detections(truth: GroundTruth, detections: Detections, outcomes: Outcomes) -> bool:
    return len(outcomes.detections) > 0


NIGHTOWLS = replace(
    citypersons.CITYPERSONS,
    name="nightowls",
    reference="NightOwls' eval_MR_multisetup.py",
    rules=RULES,
    subsets=citypersons.OFFICIAL_SUBSETS,
    subset_aliases=citypersons.ALIASES | {"Heavy": "Reasonable_occ=heavy"},
    two_senses={},
    subset_headings={"Reasonable_occ=heavy": "HO"},
    adapt=_faulty_settings,
    faults=(Fault("it gives detections one another's overlaps", _has_detections), ANNOTATION_ZERO),
    variants={**VARIANTS, "riders and ignore boxes made regions": {"ignored_labels": None}},
)

BENCHMARK = Benchmark(
    protocols=(NIGHTOWLS,),
    datasets=(
        DataSet(
            name="NightOwls",
            protocol="nightowls",
            image_size=(1024, 640),
            classes=frozenset({"pedestrian", "bicycledriver", "motorbikedriver", "ignore"}),
        ),
    ),
)

"""Caltech's dbEval, and the two protocols that work from its per-image text annotations."""

from dataclasses import replace
from math import inf

import numpy as np

from caltech_eval.boxes import Detections, Floats, GroundTruth
from caltech_eval.protocols.metrics import MEAN_PRECISION, MISS_RATE, MISS_RATE_4
from caltech_eval.protocols.people import VARIANTS, PeopleRules, with_boxes
from caltech_eval.protocols.rules import Fault, Protocol, Settings

_REASONABLE = {"height": (50, inf), "visibility": (0.65, inf)}
_UNOCCLUDED = {"height": (50, inf), "visibility": (inf, inf)}
EXPERIMENTS: dict[str, Settings] = {
    "Reasonable": _REASONABLE,
    "All": {"height": (20, inf), "visibility": (0.2, inf)},
    "Scale=large": _UNOCCLUDED | {"height": (100, inf)},
    "Scale=near": _UNOCCLUDED | {"height": (80, inf)},
    "Scale=medium": _UNOCCLUDED | {"height": (30, 80)},
    "Scale=far": _UNOCCLUDED | {"height": (20, 30)},
    "Occ=none": _UNOCCLUDED,
    "Occ=partial": _REASONABLE | {"visibility": (0.65, 1)},
    "Occ=heavy": _REASONABLE | {"visibility": (0.2, 0.65)},
    "Ar=all": _UNOCCLUDED,
    "Ar=typical": _UNOCCLUDED | {"aspect": 0.1},
    "Ar=atypical": _UNOCCLUDED | {"aspect": -0.1},
    **{f"Overlap={percent}": _REASONABLE | {"overlap": percent / 100} for percent in (25, 50, 75)},
    **{f"Expand={percent}": _REASONABLE | {"expansion": percent / 100} for percent in (100, 125, 150)},
}

# These detectors report their whole window, in which the person is 100 of 128 pixels tall.
WINDOW_DETECTORS = ("HOG", "FtrMine", "PoseInv", "HikSvm", "AFS", "AFS+Geo", "MLS")
_WITHOUT_BORDER = ("InriaTest", "TudBrussels", "ETH")
_BORDER = (5, 5, 635, 475)


class CaltechRules(PeopleRules, frozen=True, kw_only=True):
    def candidates(self, detections: Detections) -> Detections:
        if self.bug_for_bug and (joined := detections.flag("frame_file")).any():
            table = np.column_stack([detections.xywh, detections.score])
            table[joined] = rewritten(table[joined], ".5g")
            detections = replace(with_boxes(detections, table[:, :4]), score=table[:, 4])
        return super().candidates(detections)


def rewritten(values: Floats, digits: str) -> Floats:
    """The numbers as they come back from a text file written in that format."""
    return np.array([float(format(value, digits)) for value in values.ravel().tolist()]).reshape(values.shape)


def _borderless(dataset: str) -> bool:
    return dataset.casefold().rstrip("0123456789") in map(str.casefold, _WITHOUT_BORDER)


def _adapt_to_dataset(truth: GroundTruth, detections: Detections, rules: PeopleRules) -> Settings:
    exempt = truth.dataset in _WITHOUT_BORDER if rules.bug_for_bug else _borderless(truth.dataset)
    return {"border": None} if exempt else {}


def _adapt(truth: GroundTruth, detections: Detections, rules: PeopleRules) -> Settings:
    on_inria = truth.dataset.casefold() == "inriatest"
    window = detections.name in WINDOW_DETECTORS or (detections.name == "FeatSynth" and on_inria)
    factor = {"height_factor": 100 / 128} if window and not detections.reshaped else {}
    return {**_adapt_to_dataset(truth, detections, rules), **factor}


_FAULTS = (
    Fault(
        "it rounds per-frame result files to five digits",
        lambda truth, detections, outcomes: "frame_file" in detections.fields,
    ),
    Fault(
        "it applies the border rule to this data set unless its name is whole and in the kit's letter case",
        lambda truth, detections, outcomes: _borderless(truth.dataset) and truth.dataset not in _WITHOUT_BORDER,
    ),
)
_VARIANTS: dict[str, Settings] = {
    "person-fa made an ignore region": {"ignored_labels": ("people", "person?", "ignore", "person-fa")},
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
    "the 100/128 height factor applied": {"height_factor": 100 / 128},
}

_KIT = CaltechRules(
    tallest_counts=False,
    unoccluded="infinite",
    border=_BORDER,
    reshape_truth="counted",
    reshape_detections=True,
    expansion=1.25,
    shortest_detection="product",
)
_TEXT_LOADER = {
    "round_truth": True,
    "tallest_counts": True,
    "unoccluded": "by-flag",
    "whole_is_hidden": True,
    "reshape_detections": False,
}
CALTECH = Protocol(
    "caltech",
    "Caltech dbEval 3.2.1",
    _KIT,
    (MISS_RATE, MISS_RATE_4, MEAN_PRECISION),
    EXPERIMENTS,
    _FAULTS,
    _adapt,
    siblings=("caltech-csp", "caltech-toolbox"),
    variants=_VARIANTS | VARIANTS,
)
CSP = replace(
    CALTECH,
    name="caltech-csp",
    reference="dbEval as changed in CSP and Pedestron",
    rules=_KIT.changed(_TEXT_LOADER | {"also_counted": ("people", "person?"), "ignored_labels": ("ignore",)}),
    # The text loader never gives infinite visibility, so the kit's rows that ask for it would count nobody.
    subsets={name: rules for name, rules in EXPERIMENTS.items() if rules["visibility"][0] < inf}
    | {"Small": _REASONABLE | {"height": (50, 75)}},
    adapt=_adapt_to_dataset,
    siblings=("caltech", "caltech-toolbox"),
)
TOOLBOX = replace(
    CSP,
    name="caltech-toolbox",
    reference="acfTest, in Piotr Dollár's toolbox",
    rules=_KIT.changed(_TEXT_LOADER | {"ignored_labels": ("people",), "expansion": None, "floor": 1e-10}),
    subsets={"Reasonable": _REASONABLE | {"visibility": (0.65, 1)}},
    faults=(),
    siblings=("caltech", "caltech-csp"),
)
PROTOCOLS = [CALTECH, CSP, TOOLBOX]

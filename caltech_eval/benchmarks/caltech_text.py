"""Two variants of Caltech's protocol, which read per-image text annotations with bbGt('bbLoad').

That loader rounds every box to whole pixels, includes both ends of the height range, and has its
own idea of visibility. Neither variant reshapes the detections. Otherwise see caltech.py.

`caltech-csp` is dbEval as it was changed for CSP and Pedestron. `caltech-toolbox` is acfTest.
"""

from dataclasses import replace
from math import inf

from caltech_eval.benchmarks import caltech
from caltech_eval.scoring import people_steps as steps
from caltech_eval.scoring.benchmark import Benchmark, OtherProgram
from caltech_eval.scoring.people import PeopleRules
from caltech_eval.scoring.procedure import Step
from caltech_eval.scoring.rules import Settings

# bbGt('bbLoad'), after the choice of labels
TEXT_LOADER = (
    Step(steps.ignore_flagged),
    Step(steps.round_boxes, round_truth=True),
    Step(steps.ignore_by_height, tallest_counts=True),
    # Visibility is 1 without the occluded flag, and 0 if the visible box is the whole box.
    Step(steps.ignore_by_visibility, unoccluded="by-flag", whole_is_hidden=True),
    Step(steps.ignore_at_border, border=caltech.BORDER),
    Step(steps.set_upright),
    Step(steps.set_truth_aspect_ratio, reshape_truth="counted", aspect_ratio=caltech.ASPECT_RATIO),
)

CSP_GROUND_TRUTH = (
    # Only `ignore` is an ignore label there, so groups and doubtful people count.
    Step(steps.keep_labels, also_counted=("people", "person?"), ignored_labels=("ignore",)),
    *TEXT_LOADER,
)
CSP_DETECTIONS = (
    Step(steps.keep_people),
    Step(caltech.round_frame_files),
    Step(steps.drop_by_height, expansion=1.25, shortest_detection="product"),  # evalAlgs
)
# This loader never gives an infinite visibility, so the subsets that need one count nobody.
_CSP_SUBSETS: dict[str, Settings] = {
    name: settings for name, settings in caltech.SUBSETS.items() if settings["visibility"][0] != inf
}
CSP = replace(
    caltech.CALTECH,
    name="caltech-csp",
    reference="dbEval as changed in CSP and Pedestron",
    rules=PeopleRules.of(CSP_GROUND_TRUTH, CSP_DETECTIONS),
    subsets=_CSP_SUBSETS,
    adapt=caltech.dataset_settings,
    siblings=("caltech", "caltech-toolbox"),
)

TOOLBOX_GROUND_TRUTH = (Step(steps.keep_labels, ignored_labels=("people",)), *TEXT_LOADER)
TOOLBOX_DETECTIONS = (Step(steps.keep_people),)  # none is dropped for its height
TOOLBOX = replace(
    CSP,
    name="caltech-toolbox",
    reference="acfTest, in Piotr Dollár's toolbox",
    rules=PeopleRules.of(
        TOOLBOX_GROUND_TRUTH, TOOLBOX_DETECTIONS, floor=1e-10, shortest_detection="product"
    ),
    subsets={"Reasonable": {"height": (50, inf), "visibility": (0.65, 1)}},
    faults=(),
    siblings=("caltech", "caltech-csp"),
)

BENCHMARK = Benchmark(
    protocols=(CSP, TOOLBOX),
    other_programs=(OtherProgram(TOOLBOX.name, "acfTest", gives_usual_scores=False),),
)

"""A protocol's signature follows from its rules, and every setting acts or is refused."""

import json
import pickle
from dataclasses import replace
from math import inf

import numpy as np
import pytest

import caltech_eval as ce
from caltech_eval.benchmarks.kaist import KaistRules
from caltech_eval.scoring import people_steps as steps
from caltech_eval.scoring.metrics import MISS_RATE
from caltech_eval.scoring.people import PeopleRules
from caltech_eval.scoring.procedure import Step
from support import FIXTURES, RESULTS, TRUTH, close, load, refusal, run, scene, svg_texts, write

CALTECH = ce.PROTOCOLS["caltech"]
COCO_FILES = (FIXTURES / "coco/plain/gt.json", FIXTURES / "coco/plain/dt.json")
PERSON = (100, 100, 41, 100)
LOOSE = (100, 120, 41, 100)  # its IoU with the person is 2/3
MINE = ce.Protocol(
    name="mine",
    reference="a script of my own",
    rules=PeopleRules(expansion=1.25, overlap=0.75),
    metrics=(MISS_RATE,),
    subsets={"tall": {"height": (80, inf)}, "short": {"height": (20, 80)}},
)
STRICT_CALTECHS = {
    "changed": CALTECH.changed(overlap=0.75),
    "replaced": replace(CALTECH, rules=CALTECH.rules.changed({"overlap": 0.75})),
}


@pytest.fixture(scope="module")
def inputs():
    return load(TRUTH, RESULTS)


def from_evaluator(protocol):
    evaluator = ce.Evaluator(protocol, boxes="xywh")
    truth = {"image_id": 1, "boxes": [PERSON], "visibility": [1]}
    evaluator.update({"boxes": [LOOSE], "scores": [1]}, truth)
    return pickle.loads(pickle.dumps(evaluator)).compute()


@pytest.mark.parametrize("name", STRICT_CALTECHS)
def test_a_changed_protocol_does_not_pass_for_the_official_one(name, inputs):
    result = ce.evaluate(*inputs, STRICT_CALTECHS[name])
    by_setting = ce.evaluate(*inputs, "caltech", overlap=0.75)
    assert (result.value(), result.signature) == (by_setting.value(), by_setting.signature)
    assert "|overlap=0.75|" in result.signature
    assert from_evaluator(STRICT_CALTECHS[name]).value() == 1
    assert from_evaluator(CALTECH).value() == 0


def test_other_steps_or_subsets_under_an_official_name_are_signed(inputs):
    official = ce.evaluate(*inputs).signature
    other_steps = replace(MINE, name="caltech", subsets=CALTECH.subsets)
    other_subset = replace(CALTECH, subsets={"Reasonable": {"height": (60, inf)}})
    assert "|rules=" in ce.evaluate(*inputs, other_steps).signature
    assert "|height=60,inf|" in ce.evaluate(*inputs, other_subset).signature
    assert ce.evaluate(*inputs, pickle.loads(pickle.dumps(CALTECH))).signature == official


@pytest.mark.parametrize("protocol", [MINE, *ce.PROTOCOLS.values()], ids=repr)
def test_protocols_pickle(protocol):
    assert pickle.loads(pickle.dumps(protocol)) == protocol


def test_a_users_protocol_works_wherever_a_built_in_one_does(inputs):
    assert from_evaluator(MINE).value() == 1
    ce.register(MINE)
    result = ce.evaluate(*inputs, "MINE", "short")
    assert pickle.loads(pickle.dumps(result)).signature == result.signature
    assert (
        result.signature
        in run("evaluate", TRUTH, RESULTS, "--protocol=mine", "--subset=short").stdout
    )
    assert ce.verify(*inputs, f"{100 * result.value():.4f}", MINE).explanations
    assert ce.check(*inputs, MINE, "short").computed == result.value()
    assert "a script of my own" in ce.report([result], resamples=10)
    with pytest.raises(ce.InputError, match="built-in"):
        ce.register(replace(MINE, name="Caltech"))


@pytest.mark.parametrize(
    ("protocol", "settings"),
    [
        ("coco", {"class_overlaps": [("person", 0.9)]}),
        ("coco", {"floor": 0.1}),
        ("caltech", {"integration": "11-point"}),
        ("citypersons", {"border_after_reshaping": True}),
        ("voc2012", {"height": (50, inf)}),
        ("ecp", {"ignored_by_union": True}),
    ],
)
def test_a_setting_that_cannot_act_is_refused(protocol, settings):
    for attempt in (
        ce.Evaluator,
        lambda protocol, **given: ce.PROTOCOLS[protocol].changed(**given),
    ):
        with pytest.raises(ce.InputError, match=next(iter(settings))):
            attempt(protocol, **settings)


@pytest.mark.parametrize(
    "settings", [{"border": (200, 0, 640, 480)}, {"shift_truth": 40}, {"reshape_truth": "counted"}]
)
def test_caltechs_settings_act_under_ecp(settings):
    wide = (100, 100, 100, 100)
    inputs = scene([(0, wide)], [(0, wide, 1)], occluded_percent=[0], truncated_percent=[0])
    assert ce.evaluate(*inputs, "ecp").counts.true_positives == 1
    assert ce.evaluate(*inputs, "ecp", **settings).counts.true_positives == 0


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--overlap 0.5 --overlap 0.7", "--overlap is given more than once"),
        ("--overlap 0.5 --set overlap=0.7", "overlap is given more than once"),
        ("--relative --pixels", "--relative/--pixels is given more than once"),
        ("--seed 3", "--seed has no effect without --interval"),
        ("--json --table latex", "--table has no effect with --json"),
        ("--variable results", "--variable has no effect"),
        ("--truth-variable labels", "--truth-variable has no effect"),
        ("--column class=species", "has no column 'species'"),
        ("--subset All --all-subsets", "not both"),
    ],
)
def test_an_option_acts_or_is_refused(options, words):
    assert words in refusal("evaluate", TRUTH, RESULTS, *options.split())


def test_steps_must_agree_on_a_setting():
    def rules(of_truth, of_detections, **further):
        truth = [Step(steps.set_truth_aspect_ratio, aspect_ratio=of_truth)]
        detections = [Step(steps.set_detection_aspect_ratio, aspect_ratio=of_detections)]
        return PeopleRules.of(truth, detections, **further)

    assert rules(0.5, 0.5).aspect_ratio == 0.5
    both_steps = r"0\.41 in the step set_truth_aspect_ratio, but 0\.5 in the step set_detection"
    with pytest.raises(ce.InputError, match=both_steps):
        rules(0.41, 0.5)
    with pytest.raises(ce.InputError, match=r"aspect_ratio is 0\.5 .* but 0\.6"):
        rules(0.5, 0.5, aspect_ratio=0.6)


def test_a_step_needs_rules_that_have_its_settings():
    ground_truth = [Step(steps.ignore_by_occlusion)]
    assert KaistRules.of(ground_truth, occlusion=(0,)).occlusion == (0,)
    with pytest.raises(ce.InputError, match="ignore_by_occlusion reads the setting occlusion"):
        PeopleRules.of(ground_truth)


def test_a_second_claim_is_not_dropped():
    assert "--claim is given" in refusal("verify", TRUTH, RESULTS, "--claim=99", "--claim=50.94")


def test_keywords_are_checked_and_named(inputs):
    with pytest.raises(TypeError, match="dataset"):
        ce.load_detections(RESULTS, inputs[0], dataset="nonsense")
    with pytest.raises(ce.InputError, match="variable= has no effect"):
        ce.load_detections(RESULTS, inputs[0], variable="results")


def test_areas_that_move_a_score_move_the_signature():
    content = json.loads(COCO_FILES[0].read_text())
    content["annotations"] = [one | {"area": 10} for one in content["annotations"]]
    usual = ce.evaluate(*load(*COCO_FILES))
    all_small = ce.evaluate(*load(write("small.json", content), COCO_FILES[1]))
    assert all_small.value("APs") != usual.value("APs")
    assert all_small.signature != usual.signature


def test_coco_takes_any_number_of_thresholds():
    inputs = load(*COCO_FILES)
    thresholds = np.linspace(0.05, 0.95, 40)
    one_by_one = [ce.evaluate(*inputs, overlap=threshold).value() for threshold in thresholds]
    assert ce.evaluate(*inputs, overlap=thresholds).value() == close(np.mean(one_by_one))


def test_a_changed_subset_says_so_in_tables_and_plots():
    arguments = (TRUTH, RESULTS, "--height", 30, "inf")
    title = "Reasonable (height=30,inf)"
    assert title in run("evaluate", *arguments).stdout.splitlines()[0]
    assert title in run("evaluate", *arguments, "--all-subsets", "--table=latex").stdout
    run("plot", *arguments, "-o", "a.svg")
    assert title in svg_texts("a.svg")

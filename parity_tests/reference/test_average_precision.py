"""VOC's kits, py-faster-rcnn, Padilla's tool, TensorFlow, pycocotools and the ILSVRC kit."""

import contextlib
import io
import json
from pathlib import Path

import numpy as np
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

import caltech_eval as ce
from caltech_eval.engine import summaries
from caltech_eval.files.source import open_file
from caltech_eval.formats.tfrecord import examples
from caltech_eval.scoring.metrics import COCO_LEVELS
from support import close, digest, expected, load, refusal, run, run_json, write
from support.agreement import (
    assert_agrees,
    assert_curve_digest,
    assert_printed,
)

VOC, PY_FASTER_RCNN, TFOD, COCO_CASES, ILSVRC = (
    expected(name)["cases"]
    for name in ("voc_devkit", "voc_py_faster_rcnn", "tfod", "coco", "ilsvrc_detection")
)
NINE_ROWS = "openimages_nine_rows"  # it has a test of its own
TFOD_CASES = [case for case in TFOD if case != NINE_ROWS]
METRIC_SETS = ["pascal", "weighted_pascal", "oid_v2"]


def precisions(result, key="average_precision"):
    return {name: figures[key] for name, figures in result.per_class.items()}


def assert_classes(result, answers, key="average_precision"):
    found = precisions(result, key)
    assert_agrees([found.get(name, np.nan) for name in answers], list(answers.values()))


@pytest.mark.parametrize("kit", ["voc2007", "voc2012"])
@pytest.mark.parametrize("case", [case for case in VOC if case != "voc2012_val"])
def test_voc(case, kit, case_folder):
    folder, answers = (
        case_folder("voc", case),
        {name: answer["ap"] for name, answer in VOC[case][kit].items()},
    )
    inputs = load(folder, folder / "results")
    faulty, right = ce.evaluate(*inputs, kit, bug_for_bug=True), ce.evaluate(*inputs, kit)
    assert_classes(faulty, answers)
    assert faulty.value() == close(np.mean([ap for ap in answers.values() if ap is not None]))
    undefined = [
        name
        for name in answers
        if not (inputs[0].labelled([name]) & ~inputs[0].flag("difficult")).any()
    ]
    assert_classes(right, answers | dict.fromkeys(undefined))
    assert all(name in " ".join(right.notes) for name in undefined)
    assert (f"gives {faulty.value():.2%}" in " ".join(right.notes)) == (
        0 in (answers[name] for name in undefined)
    )


def test_all_of_voc2012_val(public):
    folder = public / "voc/voc2012_val"
    result = ce.evaluate(
        *load(folder / "ground_truth.csv", folder / "results"), only_class="aeroplane"
    )
    assert result.protocol == "voc2012"
    assert_agrees(result.value(), VOC["voc2012_val"]["voc2012"]["aeroplane"]["ap"])


@pytest.mark.parametrize("case", PY_FASTER_RCNN)
def test_py_faster_rcnn(case, case_folder):
    folder = case_folder("voc", case)
    truth, detections = load(folder, folder / "results")
    # Its sort is not stable, so its answer for equal scores holds for one build of NumPy only.
    scores = {name: detections.score[detections.labelled([name])] for name in detections.classes}
    tied = {name for name, own in scores.items() if len(set(own)) < len(own) and case == "ties"}
    for integration, key in (("11-point", "ap_11_point"), ("area", "ap_area")):
        answers = {
            name: answer[key] for name, answer in PY_FASTER_RCNN[case].items() if key in answer
        }
        result = ce.evaluate(
            truth, detections, "py-faster-rcnn", integration=integration, bug_for_bug=True
        )
        assert answers
        assert_classes(result, {name: ap for name, ap in answers.items() if name not in tied})


@pytest.mark.parametrize("overlap", expected("padilla")["cases"])
def test_padilla(overlap, public):
    answers = expected("padilla")["cases"][overlap]
    inputs = load(public / "padilla/groundtruths", public / "padilla/detections")
    values = [
        ce.evaluate(*inputs, kit, overlap=float(overlap)).value() for kit in ("voc2012", "voc2007")
    ]
    assert_agrees(values, [answers["ap_area"], answers["ap_11_point"]])
    if overlap == "0.3":
        assert_printed(values[0], "24.57")


def tensorflow_answers(case, metric_set):
    # The original loses the missed boxes of records without detection keys.
    # Its ties depend on NumPy's build.
    answers = TFOD["flags" if case == "flags_empty_lists_omitted" else case]
    answers = answers.get("with_stable_argsort", answers)[metric_set]
    return answers.get("metrics", answers.get("metrics_if_missing_flag_means_zero", answers))


def assert_metrics_file(case, metric_set, tmp_path):
    """Runs `tfod` in the case's folder."""
    run(
        "tfod",
        f"--eval_dir={tmp_path}/out",
        f"--eval_config_path=eval_config_{metric_set}.pbtxt",
        "--input_config_path=input_config.pbtxt",
    )
    *lines, end = (tmp_path / "out/metrics.csv").read_bytes().decode().split("\r\n")
    rows = [(name, float(value)) for name, value in (line.rsplit(",", 1) for line in lines)]
    answers = tensorflow_answers(case, metric_set)
    assert ([name for name, _ in rows], end) == (list(answers), "")
    assert_agrees([value for _, value in rows], list(answers.values()))


@pytest.mark.parametrize("metric_set", METRIC_SETS)
@pytest.mark.parametrize("case", TFOD_CASES)
def test_tfod(case, metric_set, case_folder, tmp_path, monkeypatch):
    monkeypatch.chdir(case_folder("tfod", case))
    assert_metrics_file(case, metric_set, tmp_path)


def assert_corloc_and_another_threshold(case, folder):
    answers = TFOD["flags" if case == "flags_empty_lists_omitted" else case]
    result = ce.evaluate(*load(folder, folder))
    corlocs = [result.value("CorLoc"), *precisions(result, "corloc").values()]
    assert_agrees(corlocs, list(answers["corloc"].values()))
    if "with_stable_argsort" not in answers:
        strict = ce.evaluate(*load(folder, folder), overlap=0.75)
        scores = [strict.value(), *precisions(strict).values()]
        assert_agrees(scores, list(answers["pascal_iou_0.75"].values()))


@pytest.mark.parametrize("case", TFOD_CASES)
def test_corloc_and_another_threshold(case, case_folder):
    assert_corloc_and_another_threshold(case, case_folder("tfod", case))


class TestTfodFiles:
    @pytest.fixture(autouse=True)
    def _files(self, _in_scratch_folder, case_folder):
        for path in case_folder("tfod", "plain").iterdir():
            write(path.name, path.read_bytes())

    def command(self, config):
        return (
            "tfod",
            "--eval_dir",
            "out",
            "--eval_config_path",
            write("eval.pbtxt", config),
            "--input_config_path",
            "input_config.pbtxt",
        )

    @pytest.mark.parametrize(
        ("config", "prefix"),
        [
            ("num_examples: 5 # none named", "PascalBoxes_"),
            ('metrics_set: "pascal_voc_metrics" metrics_set: "other"', "PascalBoxes_"),
            ("metrics_set: 'open_images_detection_metrics'", "OpenImagesV2_"),
            ("metrics_set: ['open_images_V2_detection_metrics']", "OpenImagesV2_"),
        ],
    )
    def test_old_names(self, config, prefix):
        assert run(*self.command(config)).stdout.startswith(prefix)

    def test_label_maps(self):
        first = "item { id: 0 name: 'background' }"
        first += "item: { id: 1 name: '/m/1' display_name: 'Café, \"x\"' }"
        write("label_map.pbtxt", first + Path("label_map.pbtxt").read_text())
        assert '/Cafe\u0301, ""x""",0.' in run(*self.command("")).stdout.splitlines()[1]

    def test_checksums(self):
        data = bytearray(Path("detections.tfrecord").read_bytes())
        data[-9] ^= 1
        write("detections.tfrecord", bytes(data))
        assert "record 30: it is cut short, or its checksum is wrong" in refusal(*self.command(""))
        assert not Path("out").exists()


def test_a_tfrecord_reads_as_tensorflow_reads_it(public):
    records = examples(open_file(public / "formats/gts/tfrecord_format/default.tfrecord"))
    decoded = [
        {k: [v.decode() if isinstance(v, bytes) else v for v in values] for k, values in r.items()}
        for r in records
    ]
    assert digest(decoded) == expected("tfrecord_cvat_export")["sha256"]


def test_nine_real_rows_of_open_images(public, tmp_path, monkeypatch):
    monkeypatch.chdir(public / "tfod" / NINE_ROWS)
    for metric_set in METRIC_SETS:
        assert_metrics_file(NINE_ROWS, metric_set, tmp_path)
    assert_corloc_and_another_threshold(NINE_ROWS, Path.cwd())

    folder = public / "openimages"
    files = folder / "nine_rows/annotations-bbox.csv", folder / "nine_rows/predictions.csv"
    (result,) = run_json(
        "evaluate", *files, "--classes", folder / "class-descriptions-boxable.csv"
    )["results"]
    mean, *classes = tensorflow_answers(NINE_ROWS, "oid_v2").items()
    assert (result["protocol"], result["metrics"]["average_precision"]) == (
        "openimages-v2",
        close(mean[1]),
    )
    ours = [figures["average_precision"] for figures in result["per_class"].values()]
    assert sorted(ap for ap in ours if ap is not None) == close(
        sorted(ap for _, ap in classes if ap is not None)
    )
    assert "Tree" in result["per_class"]


@pytest.mark.parametrize("case", COCO_CASES)
def test_coco(case, case_folder):
    folder, answers = case_folder("coco", case), COCO_CASES[case]
    inputs = load(folder / "gt.json", folder / "dt.json")
    result = ce.evaluate(*inputs)
    undefined = {-1: None}
    stats = {key: undefined.get(value, value) for key, value in answers["stats"].items()}
    assert_agrees([result.value(key) for key in stats], list(stats.values()))
    for key in ("AP", "AP50"):
        assert_classes(
            result,
            {name: undefined.get(own[key], own[key]) for name, own in answers["per_class"].items()},
            key,
        )

    limited = [ce.evaluate(*inputs, max_detections=most).outcomes for most in (1, 10, 100)]
    table = [
        [
            [
                summaries.best_precisions(h, COCO_LEVELS, 2.0**-52)
                for h in o.true_positives_by_threshold(area)
            ]
            for area in range(4)
        ]
        for o in limited
    ]
    table = np.nan_to_num(table, nan=-1)[:, :, :, : len(inputs[0].classes)].transpose(2, 4, 3, 1, 0)
    curves = int((table[:, 0] >= 0).sum())  # one for each threshold, class, area and limit
    assert_curve_digest(table, answers["precision_sha256"], curves)


def test_cocos_published_twelve(public):
    printed = run(
        "evaluate",
        public / "coco/val2014_100/gt.json",
        public / "coco/val2014_100/dt.json",
        "--table",
        "csv",
    ).stdout
    cells = printed.splitlines()[1].split(",")[3:15]
    published = "0.505 0.697 0.573 0.586 0.519 0.501 0.387 0.594 0.595 0.640 0.566 0.564"
    for cell, score in zip(cells, published.split(), strict=True):
        assert_printed(float(cell) / 100, score, scale=1)


@pytest.mark.parametrize("seed", range(25))
def test_against_pycocotools(seed):
    rng = np.random.default_rng(seed)

    def boxes(count):
        rows = np.c_[
            rng.integers(1, 5, count),
            rng.integers(1, 4, count),
            16 * rng.integers(0, 3, (count, 2)),
            16 * rng.integers(1, 8, (count, 2)),
        ]
        return [
            {"image_id": row[0], "category_id": row[1], "bbox": row[2:]} for row in rows.tolist()
        ]

    areas = [200, 32**2, 5000, 96**2, 20_000]
    annotations = [
        box
        | {
            "id": number,
            "area": areas[rng.integers(5)],
            "iscrowd": int(rng.random() < 0.15),
            "ignore": int(rng.random() < 0.1 * (seed % 3)),
        }
        for number, box in enumerate(boxes(60), seed % 2)
    ]
    listing = {
        "images": [{"id": n} for n in (3, 1, 2, 4, 5)],
        "categories": [{"id": n, "name": f"c{n}"} for n in (4, 1, 2, 3)],
    }
    write("gt.json", listing | {"info": {}, "annotations": annotations})
    write(
        "dt.json",
        [box | {"score": int(rng.integers(8)) / 8} for box in boxes(rng.choice([30, 1400]))],
    )
    with contextlib.redirect_stdout(io.StringIO()):
        truth = COCO("gt.json")
        reference = COCOeval(truth, truth.loadRes("dt.json"), "bbox")
        reference.evaluate(), reference.accumulate(), reference.summarize()
    result = ce.evaluate(*load("gt.json", "dt.json"), bug_for_bug=True)
    assert np.nan_to_num(list(result.metrics.values())[:12], nan=-1) == close(reference.stats)


@pytest.mark.parametrize("case", ILSVRC)
def test_ilsvrc(case, case_folder):
    folder = case_folder("ilsvrc", case)
    for key, options in (
        ("ap", {}),
        ("ap_with_blacklist", {"blacklist": folder / "blacklist.txt"}),
    ):
        truth = ce.load_ground_truth(folder / "Annotations", **options)
        result = ce.evaluate(truth, ce.load_detections(folder / "pred.txt", truth))
        assert_classes(result, ILSVRC[case][key])
        defined = [ap for ap in ILSVRC[case][key].values() if ap is not None]
        assert list(result.metrics.values()) == [close(np.mean(defined)), close(np.median(defined))]


def test_classes_won(case_folder):
    folder = case_folder("ilsvrc", "plain")
    rows = np.loadtxt(folder / "pred.txt")
    np.savetxt("first-class-only.txt", rows[rows[:, 1] == 1])
    results = run_json("evaluate", folder, folder / "pred.txt", "first-class-only.txt")["results"]
    # Both entries score 0 on the class that is never found, which is a tie.
    assert [result["counts"]["classes_won"] for result in results] == [6, 2]


TRUTH_FORMS = [
    "coco_format_v1",
    "cvat_format",
    "openimages_format",
    "tfrecord_format",
    "yolo_format",
]


@pytest.mark.parametrize("found", ["abs_xywh", "abs_xyx2y2", "rel_xywh", "coco_format"])
@pytest.mark.parametrize("form", TRUTH_FORMS)
def test_the_same_boxes_in_several_forms_agree(form, found, public):
    folder = public / "formats"
    truth = ce.load_ground_truth(folder / "gts" / form, images=public / "formats/image_sizes.csv")
    result = ce.evaluate(
        truth,
        ce.load_detections(folder / "dets" / found, truth, classes=folder / "voc.names"),
        "voc2012",
    )
    kit = public / "voc/voc100"
    voc = ce.evaluate(*load(kit, kit / "results"), difficult="counted")
    assert result.counts == voc.counts
    assert precisions(result) == close(precisions(voc))


def test_two_class_lists_that_differ(public):
    folder = public / "formats"
    arguments = (
        folder / "gts/yolo_format",
        folder / "dets/rel_xywh",
        "--classes",
        folder / "voc.names",
    )
    assert "--truth-classes" in refusal("evaluate", *arguments)
    (result,) = run_json(
        "evaluate", *arguments, "--truth-classes", folder / "gts/yolo_format/obj.names"
    )["results"]
    assert result["metrics"]["average_precision"] > 0.5


def test_precision_recall_and_f1_at_a_score():
    write("truth/a.txt", "".join(f"cat {x} 0 {x + 9} 9\n" for x in (0, 20, 40, 60)))
    write(
        "mine/a.txt",
        "".join(
            f"cat {score} {x} 0 {x + 9} 9\n"
            for score, x in [(0.9, 0), (0.8, 90), (0.7, 20), (0.6, 40), (0.6, 90), (0.1, 90)]
        ),
    )
    cat = run_json("evaluate", "truth", "mine", "--score", 0.75)["results"][0]["per_class"]["cat"]
    *at_score, where = cat["at_score"].values()
    assert at_score == close([0.75, 1 / 2, 1 / 4, 1 / 3, 1, 1, 1, 3, 3 / 4, 0.7])
    assert where == "a score of 0.75"
    *at_best_f1, _ = cat["at_best_f1"].values()
    assert at_best_f1 == close([0.6, 3 / 5, 3 / 4, 2 / 3, 2, 3, 2, 1, 1 / 4, 0.1])
    assert "33.33" in run("evaluate", "truth", "mine", "--score", 0.75).stdout


def test_several_image_sets_must_be_chosen_from(case_folder):
    folder = case_folder("voc", "plain")
    for path in (folder / "Annotations").iterdir():
        write(f"VOC/Annotations/{path.name}", path.read_bytes())
    write("VOC/ImageSets/Main/train.txt", "2099_000001")
    write("VOC/ImageSets/Main/val.txt", "2099_000002\n2099_000003")
    assert "--images" in refusal("evaluate", "VOC/Annotations", folder / "results")
    assert len(ce.load_ground_truth("VOC", images="VOC/ImageSets/Main/val.txt").images) == 2
    assert len(ce.load_ground_truth("VOC", split="val").images) == 2


def test_coco_results_with_their_own_numbering_join_on_names(case_folder):
    folder = case_folder("coco", "plain")
    truth, found = (json.loads((folder / name).read_text()) for name in ("gt.json", "dt.json"))
    listing = {
        key: [entry | {"id": 99 - entry["id"]} for entry in truth[key]]
        for key in ("images", "categories")
    }
    moved = [box | {key: 99 - box[key] for key in ("image_id", "category_id")} for box in found]
    result = ce.evaluate(
        *load(folder / "gt.json", write("mine.json", listing | {"annotations": moved}))
    )
    assert result.value() == close(COCO_CASES["plain"]["stats"]["AP"])

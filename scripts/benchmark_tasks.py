"""What benchmark.py times.

Python code is a set-up and a timed expression, whose value is the answer.
"""

from typing import NamedTuple

SIZES = ("small", "real", "tenfold")
REAL = ("real",)


class Task(NamedTuple):
    name: str
    command: str | None
    python: tuple[str, str] | None = None
    peers: tuple[tuple[str, str, str], ...] = ()  # name, set-up, expression. The fastest is shown.
    answer: str | None = None  # the key in the command's JSON that must equal Python's answer
    sizes: tuple[str, ...] = SIZES
    smaller: tuple[str, str] | None = None  # in place of a peer: the command on a smaller job


MR = "log_average_miss_rate"
CALTECH = "data-USA/annotations data-USA/res/A"
LOAD = "t = ce.load_ground_truth('data-USA/annotations'); "
LOAD += "a, b = (ce.load_detections(f'data-USA/res/{name}', t) for name in 'AB')"
SCORED = f"{LOAD}; r, s = ce.evaluate(t, a), ce.evaluate(t, b)"
LOADMAT = (
    "loadmat of the vbb files",
    "import glob, scipy.io; every = glob.glob('data-USA/annotations/*/*'); "
    "files = [f for f in every if f.split('/')[2] >= 'set06']",
    "any(not scipy.io.loadmat(f) for f in files) or None",
)
NUMPY = ("import numpy", "import numpy", "None")


def from_files(truth, found, subsets="None,", more=""):
    loading = f"t := ce.load_ground_truth({truth!r}), d := ce.load_detections({found!r}, t)"
    return (
        "ce.load_ground_truth, ce.evaluate",
        f"({loading}, [ce.evaluate(t, d, subset=s{more}).metrics for s in ({subsets})])[-1][0]",
    )


def coco_peer(module, results, setup="", truth="gt.json"):
    scorer = "COCOeval_faster" if module == "faster_coco_eval" else "COCOeval"
    steps = (
        f"(e := m.{scorer}(g, g.loadRes(d), 'bbox'), "
        "e.evaluate(), e.accumulate(), e.summarize(), e.stats[0])[-1]"
    )
    return module, f"import {module} as m; {setup}g = m.COCO({truth!r}); d = {results}", steps


ARRAY = "import numpy as np; rows = np.load('dt.npy'); "
RUST = ("ultrafast_pycocotools", "hotcoco")
BATCH = (
    "{'image_id': rows[:, 0], 'boxes': rows[:, 1:5], 'scores': rows[:, 5], 'labels': rows[:, 6]}"
)
TILE = "import numpy as np; from PIL import Image; "
TILE += "x, y = (np.asarray(Image.open(f'masks/{side}/0.png')) for side in ('truth', 'mine'))"
SCORES = "import numpy as np; y, s = np.load('labels.npy'), np.load('scores.npy')"
SKLEARN = "from sklearn import metrics; "
ONE_CLASS = (
    "import pandas as pd; t = ce.load_ground_truth('input/ground-truth'); "
    "d = ce.load_detections('input/detection-results', t); "
    "frame = lambda b, **more: pd.DataFrame("
    "dict(zip(['x_top_left', 'y_top_left', 'width', 'height'], b.xywh.T), id=0, "
    "image=pd.Categorical(b.image, range(len(t.images))), "
    "class_label=pd.Categorical(b.label_names), **more))"
)
PER_IMAGE = (
    f"import numpy as np; {ONE_CLASS}; ce.evaluate_object_detection; "
    "split = lambda b, *columns: list(zip(*(np.split(c[np.argsort(b.image, kind='stable')], "
    "np.bincount(b.image, minlength=len(t.images)).cumsum()[:-1]) for c in columns))); "
    "objects = split(t, t.xywh, np.array(t.label_names)); "
    "found = split(d, d.xywh, d.score, np.array(d.label_names))"
)
BRAMBOX = (
    "brambox",
    f"import brambox as bb, caltech_eval as ce; {ONE_CLASS}; "
    "p, q = (b.take(b.label == 0) for b in (t, d)); "
    "people, found = frame(p, ignore=False), frame(q, confidence=q.score)",
    # It interpolates, so its score differs and is not compared.
    "(bb.stat.lamr(bb.stat.mr_fppi(found, people, 0.5)), None)[1]",
)
CROWD = (
    "import numpy as np; rng = np.random.default_rng(SEED); h = rng.uniform(40, 120, 5000); "
    "box = np.c_[rng.uniform(0, 3000, 5000), rng.uniform(0, 1500, 5000), 0.41 * h, h]; "
    "e = ce.Evaluator('generic', boxes='xywh'); "
    "e.update({'image_id': 1, 'boxes': box.repeat(10, 0) + rng.normal(0, 3, (50000, 4)), "
    "'scores': rng.random(50000)}, {'boxes': box})"
)
CITY = ("Reasonable", "Reasonable_small", "Reasonable_occ=heavy", "All")
TIMES = ("Reasonable-all", "Reasonable-day", "Reasonable-night")


def benchmark(name, truth, found, subsets=(None,), option="", setting=""):
    paths = f"DATA/{truth}", f"DATA/{found}"
    command = " ".join(
        ["evaluate", *paths, *(f"--subset={subset}" for subset in subsets if subset), option]
    )
    return Task(name, command, from_files(*paths, f"*{subsets},", setting), (NUMPY,), MR, REAL)


def growth(name, command, large, small, what):
    """JOB in the command stands for the folder of the large job, and then of the small one."""
    smaller = (what, command.replace("JOB", small))
    return Task(name, command.replace("JOB", large), sizes=REAL, smaller=smaller)


JSON = "JOB/gt.json JOB/dt.json"
ON_MANY_CLASSES = {
    "evaluate": "",
    "check": "",
    "verify": "--claim 1.23",
    "errors": "-o a.csv",
    "plot": "-o a.pdf",
    "compare": "JOB/dt.json",
    "report": "-o a.html",
}
CHECKPOINTS = [f"checkpoints/epoch{number}" for number in range(1, 31)]
SMALL_RUNS = [f"small-runs/run{number}" for number in range(300)]
THREE_SUBSETS = "--subset=Reasonable --subset=All --subset=Occ=heavy"
RESULTS = "import json; t = ce.load_ground_truth('gt.json'); rows = json.load(open('dt.json'))"
BY_IMAGE = (
    f"{ARRAY}e = ce.Evaluator(truth=ce.load_ground_truth('gt.json'), boxes='xywh'); "
    "parts = np.split(rows, np.flatnonzero(np.diff(rows[:, 0])) + 1); "
    "batches = [dict(image_id=int(r[0, 0]), boxes=r[:, 1:5], scores=r[:, 5], labels=r[:, 6]) "
    "for r in parts]"
)
ADAPTER = (
    f"{BY_IMAGE}; from caltech_eval.integrations.common import Scorer; "
    "s = Scorer(e.truth, None, None, None, boxes='xywh')"
)
OWN_IMPORTS = (
    "(__import__('caltech_eval.cli.evaluate'), "
    "__import__('caltech_eval.formats.caltech.results'), "
    "__import__('caltech_eval.formats.caltech.vbb')) and None"
)
MANY_LABELS = (
    "import numpy as np; y, p = np.load('many-labels.npy'), np.load('many-guesses.npy'); "
    "m = ce.ConfusionMatrix(); batches = np.split(np.argsort(y), 500)"
)
CROWDHUMAN = [f"generated/crowdhuman/generated4370_{side}.odgt.gz" for side in ("gt", "dt")]
TASKS = [
    Task(
        "Caltech, Reasonable", f"evaluate {CALTECH}", from_files(*CALTECH.split()), (LOADMAT,), MR
    ),
    Task(
        "Caltech, 66 slices of images",
        f"evaluate {CALTECH} --by video",
        None,
        sizes=REAL,
        smaller=("without slices", f"evaluate {CALTECH}"),
    ),
    Task(
        "Caltech, looking for damage",
        f"evaluate {CALTECH}",
        None,
        sizes=REAL,
        smaller=("with --as-is", f"evaluate {CALTECH} --as-is"),
    ),
    Task(
        "COCO, 50 slices of images",
        "evaluate gt.json dt.json --attributes cameras.csv --by camera",
        None,
        sizes=REAL,
        smaller=("without slices", "evaluate gt.json dt.json"),
    ),
    Task(
        "COCO, looking for damage",
        "evaluate gt.json dt.json",
        None,
        sizes=REAL,
        smaller=("with --as-is", "evaluate gt.json dt.json --as-is"),
    ),
    Task(
        "Caltech, all subsets",
        f"evaluate {CALTECH} --all-subsets",
        from_files(*CALTECH.split(), "ce.PROTOCOLS['caltech'].subsets"),
        (LOADMAT,),
        MR,
    ),
    Task(
        "Caltech, SSD, all subsets",
        "evaluate data-USA/annotations DATA/public/caltech/res/SSD --all-subsets",
        peers=(LOADMAT,),
        sizes=REAL,
    ),
    Task(
        "Caltech, 30 checkpoints, 3 subsets",
        " ".join(["evaluate data-USA/annotations", *CHECKPOINTS, THREE_SUBSETS]),
        peers=(LOADMAT,),
        sizes=REAL,
    ),
    *(
        Task(
            "paper",
            f"paper {path} -o out",
            ("ce.build_paper", f"ce.build_paper({path!r}) and None"),
            (LOADMAT,),
            sizes=(size,),
        )
        for size, path in (("small", "example/paper.toml"), ("real", "paper.toml"))
    ),
    Task(
        "errors",
        f"errors {CALTECH} -o a.csv",
        (f"import pandas; {SCORED}", "len(r.to_frame('box'))"),
        (LOADMAT,),
    ),
    Task("errors, COCO", "errors gt.json dt.json -o a.csv", peers=(NUMPY,), sizes=SIZES[:2]),
    Task(
        "plot",
        f"plot {CALTECH} --baselines -o a.pdf",
        (f"{SCORED}; ce.plot", "ce.save_plot(ce.plot(r).figure, 'b.pdf')"),
        (LOADMAT,),
    ),
    Task(
        "check",
        f"check {CALTECH}",
        (f"{LOAD}; ce.check", "ce.check(t, a).computed"),
        (LOADMAT,),
        "computed",
    ),
    Task(
        "verify",
        f"verify {CALTECH} --claim 1.23",
        (f"{LOAD}; ce.verify", "ce.verify(t, a, '1.23').computed"),
        (LOADMAT,),
        "computed",
    ),
    Task(
        "compare",
        f"compare {CALTECH} data-USA/res/B",
        (SCORED, "ce.compare(r, s).p_value"),
        (LOADMAT,),
        "p_value",
    ),
    Task(
        "compare, COCO",
        "compare gt.json dt.json dt.json",
        smaller=("evaluate", "evaluate gt.json dt.json"),
        sizes=SIZES[:2],
    ),
    Task(
        "verify against the kit's 18 files",
        f"verify {CALTECH} --against results/UsaTest",
        (f"{LOAD}; ce.verify_against", "ce.verify_against(t, a, 'results/UsaTest').boxes"),
        (LOADMAT,),
        "boxes",
    ),
    Task(
        "gates, Caltech",
        f"evaluate {CALTECH} --fppi 0.1 --require MR-2<=99 --require recall>=5",
        (SCORED, "ce.require(r, 'MR-2<=99', 'recall>=5', fppi=0.1) and None"),
        smaller=("without them", f"evaluate {CALTECH}"),
    ),
    Task(
        "gates, each class of COCO",
        "evaluate gt.json dt.json --score 0.5 --require *:recall>=5",
        smaller=("without them", "evaluate gt.json dt.json"),
    ),
    Task(
        "paper, 30 runs of COCO",
        "paper runs.toml -o runs-out",
        smaller=("evaluate", "evaluate gt.json dt.json"),
        sizes=REAL,
    ),
    Task(
        "convert, in place of 30,000 files",
        "convert many-images.json --to yolo -o many --force",
        smaller=("to one file", "convert many-images.json --to coco -o one.json --force"),
        sizes=SIZES[1:],
    ),
    Task(
        "imports for Caltech",
        None,
        ("import click, msgspec, numpy, rich.cells", OWN_IMPORTS),
        (("import numpy", "", "__import__('numpy') and None"),),
        sizes=("small",),
    ),
    Task(
        "report",
        f"report {CALTECH} -o a.html",
        (f"{SCORED}; ce.report", "ce.report([r]) and None"),
        (LOADMAT,),
    ),
    Task(
        "report, 300 small detectors",
        " ".join(["report example/annotations", *SMALL_RUNS, "-o a.html"]),
        sizes=REAL,
        smaller=(
            "30 of them",
            " ".join(["report example/annotations", *SMALL_RUNS[:30], "-o a.html"]),
        ),
    ),
    Task(
        "draw",
        "draw example/annotations example/res/Two-stage example/res/Transformer "
        "--pictures example/pictures -o a.pdf",
        peers=(NUMPY,),
        sizes=("small",),
    ),
    Task("convert", f"convert {CALTECH} --to coco -o a.json --force", peers=(LOADMAT,)),
    Task("dbeval", "dbeval --algorithm A", peers=(LOADMAT,)),
    Task("extract", "extract video.seq -o frames --force", peers=(NUMPY,)),
    benchmark(
        "CityPersons, 4 subsets",
        "public/citypersons/val_gt.json",
        "public/citypersons/mgan.json.gz",
        CITY,
    ),
    benchmark(
        "KAIST, 3 subsets",
        "public/kaist/KAIST_annotation.json",
        "public/kaist/MLPD_result.txt",
        TIMES,
        "--protocol kaist-python",
        ", protocol='kaist-python'",
    ),
    benchmark(
        "CrowdHuman, no Jaccard index",
        *CROWDHUMAN,
        option="--set jaccard=false",
        setting=", jaccard=False",
    ),
    benchmark("CrowdHuman", *CROWDHUMAN),
    Task(
        "COCO from JSON",
        "evaluate gt.json dt.json",
        from_files("gt.json", "dt.json"),
        tuple(coco_peer(m, "'dt.json'") for m in (*RUST, "faster_coco_eval")),
        "AP",
    ),
    Task(
        "COCO from arrays",
        None,
        (
            f"{ARRAY}e = ce.Evaluator(truth=ce.load_ground_truth('gt.json'), boxes='xywh')",
            f"e.update({BATCH}) or e.compute().metrics",
        ),
        tuple(coco_peer(module, "rows", ARRAY) for module in RUST),
    ),
    Task(
        "COCO, an update for each image",
        None,
        (BY_IMAGE, "any(map(e.update, batches)) or e.compute_flat()"),
        tuple(coco_peer(module, "rows", ARRAY) for module in RUST),
        sizes=SIZES[:2],
    ),
    Task(
        "COCO, the adapters' part, in batches of 8",
        None,
        (ADAPTER, "s.scores([s.gather(batches[at : at + 8]) for at in range(0, len(batches), 8)])"),
        tuple(coco_peer(module, "rows", ARRAY) for module in RUST),
    ),
    Task(
        "COCO from a list",
        None,
        (RESULTS, "ce.evaluate(t, ce.load_detections(rows, t)).metrics"),
        tuple(coco_peer(m, "json.load(open('dt.json'))", "import json; ") for m in RUST),
        sizes=SIZES[:2],
    ),
    Task(
        "Crowd, COCO",
        "evaluate crowd3000/gt.json crowd3000/dt.json",
        from_files("crowd3000/gt.json", "crowd3000/dt.json"),
        tuple(coco_peer(m, "'crowd3000/dt.json'", truth="crowd3000/gt.json") for m in RUST),
        "AP",
        REAL,
    ),
    *(
        growth(f"Crowd, {name}", command, "crowd3000", "crowd300", "a tenth of the images")
        for name, command in {
            "YOLO text": "evaluate JOB/truth JOB/mine",
            "generic": f"evaluate {JSON} --protocol generic",
        }.items()
    ),
    *(
        growth(
            f"12,000 classes, {name}",
            f"{name} {JSON} {more}",
            *("classes12000", "classes1200", "1,200 classes"),
        )
        for name, more in ON_MANY_CLASSES.items()
    ),
    Task(
        "10,000 classes, classify and 500 updates",
        "classify many-labels.npy many-guesses.npy --json",
        (MANY_LABELS, "any(m.update(y[rows], p[rows]) for rows in batches) or None"),
        sizes=REAL,
    ),
    Task(
        "Miss rate from arrays",
        None,
        (ONE_CLASS, "ce.evaluate(t, d, 'generic', only_class='c00').value()"),
        (BRAMBOX,),
    ),
    Task(
        "matlab-r2024b",
        "evaluate input/ground-truth input/detection-results --protocol matlab-r2024b",
        None,
        (NUMPY,),
        sizes=SIZES[1:],  # the small input has a class without objects, which MATLAB refuses
    ),
    Task(
        "evaluate_object_detection, all tables",
        None,
        (
            PER_IMAGE,
            "(m := ce.evaluate_object_detection(found, objects, [0.5, 0.75]), m.class_metrics, "
            "m.image_metrics, m.confusion_matrix(), m.metrics_by_area([0, 1024, 1e9])) and None",
        ),
    ),
    Task(
        "map, no plots",
        "map -np",
        from_files("input/ground-truth", "input/detection-results"),
        (NUMPY,),
    ),
    Task(
        "tfod",
        "tfod --eval_dir out --eval_config_path eval.pbtxt --input_config_path input.pbtxt",
        from_files("boxes.tfrecord", "boxes.tfrecord"),
        (NUMPY,),
    ),
    Task(
        "classify",
        "classify labels.npy scores.npy",
        ("ce.classify", "ce.classify('labels.npy', 'scores.npy').metrics['top_5_error']"),
        (NUMPY,),
        "top_5_error",
    ),
    Task(
        "Top-5 error",
        None,
        (f"{SCORES}; ce.top_k_error", "ce.top_k_error(y, s)"),
        (("scikit-learn", SKLEARN + SCORES, "1 - metrics.top_k_accuracy_score(y, s, k=5)"),),
    ),
    Task(
        "segment",
        "segment masks/truth masks/mine",
        ("ce.segment", "ce.segment('masks/truth', 'masks/mine').metrics"),
        (NUMPY,),
        "mean_iou",
    ),
    Task(
        "Confusion matrix of a tile",
        None,
        (f"{TILE}; m = ce.ConfusionMatrix()", "m.update(x, y) or int(m.counts[1, 2])"),
        (
            (
                "scikit-learn",
                SKLEARN + TILE,
                "int(metrics.confusion_matrix(x.ravel(), y.ravel())[1, 2])",
            ),
        ),
        sizes=("small", "real"),
    ),
    Task("5,000 people in one image", None, (CROWD, "e.compute().metrics"), sizes=REAL),
    *(
        Task(command, command, peers=(NUMPY,), sizes=("small",))
        for command in ("--help", "demo", "protocols", "published")
    ),
]

"""Break each rule on purpose, and confirm that a test fails without the real data.

usage: break_rules.py [PART_OF_A_MODULE_NAME...]

It changes the strictness of each comparison in the protocols and the engine, and each number,
switch and keyword in the protocols' tables. It does so one at a time, and only in memory.
"""

import ast
import copy
import importlib.abc
import importlib.util
import multiprocessing
import os
import re
import signal
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
MATCHER = "engine/test_matcher.py"
PEOPLE = (
    "rules",
    "reference/test_caltech.py",
    "reference/test_caltech_variants.py",
    "reference/test_pedestrian_benchmarks.py",
    "reference/test_more_benchmarks.py",
    "reference/test_cvc14.py",
)
OBJECTS = (
    "rules",
    "reference/test_average_precision.py",
    "reference/test_matlab.py",
    "reference/test_matlab_object_detection.py",
    "reference/test_cartucho.py",
    "reference/test_yolo.py",
)
MODULES_OF_TESTS = {
    PEOPLE: (
        "benchmarks.caltech benchmarks.caltech_text benchmarks.citypersons benchmarks.kaist "
        "benchmarks.crowdhuman benchmarks.ecp scoring.people scoring.people_steps "
        "engine.assignment benchmarks.nightowls benchmarks.widerperson benchmarks.scut "
        "benchmarks.tju_dhd scoring.mixed_overlaps benchmarks.cvc14 evaluation.cached_subsets"
    ),
    OBJECTS: (
        "benchmarks.generic benchmarks.matlab benchmarks.voc benchmarks.tensorflow benchmarks.coco "
        "benchmarks.ilsvrc scoring.object_rules scoring.annotation_ids benchmarks.yolo"
    ),
    (*PEOPLE, *OBJECTS[1:]): "scoring.rules scoring.metrics engine.summaries",
    ("reference/test_confusion.py", "segmentation"): "segmentation.mask_protocols",
    (MATCHER, *OBJECTS): "engine.iou engine.match_all engine.outcomes engine.ranked_matches",
    ("commands/test_errors.py", "commands/test_report.py"): "engine.error_kinds",
}
MODULES = {name: tests for tests, names in MODULES_OF_TESTS.items() for name in names.split()}
STRICTNESS = {ast.Lt: ast.LtE, ast.LtE: ast.Lt, ast.Gt: ast.GtE, ast.GtE: ast.Gt}
# Names and keywords whose values move no score.
NOT_RULES = {
    *("frozen", "kw_only", "eq", "shown", "lower_is_better", "Fraction", "Positive", "Range"),
    *("NotNegative", "Thresholds", "VARIANTS", "PORTING_MISTAKES", "variants", "siblings"),
    *("datasets", "DATASETS", "_USA_TEST", "_TEST_VIDEOS", "_TRAINING_VIDEOS", "_SCORED_FRAMES"),
    *("_SURELY_PERCENT", "GREYS", "LEADERBOARDS", "leaderboards", "other_programs"),
    *("moves_baselines", "grades_occlusion", "shifts"),
}
# A protocol spells these out for its reader, and they are the defaults too.
RESTATED = {"references='exact'", "integration='area'", "neighbours='ignore'"}
# Comparisons whose strictness cannot move a score: limits, and values that are never equal there.
NO_EFFECT = ("aspect > 0", "room <", "len(", "heights * widths >", "np.median(stated) >")
# These only skip work.
NO_EFFECT += ("is_false[matches.rank] >", "box_weight[matches.box] >")


def table_nodes(node):
    """Everything outside function bodies that is a rule."""
    name = getattr(node, "arg", None) or getattr(
        getattr(node, "targets", [getattr(node, "target", None)])[0], "id", None
    )
    if name in NOT_RULES or isinstance(node, ast.FunctionDef | ast.Lambda):
        return
    yield node
    for field, value in ast.iter_fields(node):
        for child in value if isinstance(value, list) else [value]:
            if isinstance(child, ast.AST) and field != "annotation":
                yield from table_nodes(child)


def other_number(value):
    if isinstance(value, bool):
        return not value
    if isinstance(value, int):
        return value + 1
    return value * 1.1 or 0.1


def is_a_choice(keyword):
    is_text = isinstance(getattr(keyword.value, "value", None), str)
    return is_text and ast.unparse(keyword) not in RESTATED


def faults(tree, in_tables):
    """(node, attribute, broken value) for each way to break the module."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Compare) and type(node.ops[0]) in STRICTNESS:
            yield node, "ops", [STRICTNESS[type(node.ops[0])](), *node.ops[1:]]
    for node in table_nodes(tree) if in_tables else ():
        if isinstance(node, ast.Constant) and isinstance(value := node.value, int | float):
            yield node, "value", other_number(value)
        if isinstance(node, ast.Call) and re.search(r"Rules|^Step$", ast.unparse(node.func)):
            for keyword in filter(is_a_choice, node.keywords):
                yield node, "keywords", [other for other in node.keywords if other is not keyword]


def path_of(module):
    return ROOT / "caltech_eval" / f"{module.replace('.', '/')}.py"


def mutants(module):
    tree = ast.parse(path_of(module).read_text(encoding="utf-8"))
    for node, attribute, broken in list(faults(tree, not module.startswith("engine"))):
        if not (before := ast.unparse(node)).startswith(NO_EFFECT):
            original = getattr(node, attribute)
            setattr(node, attribute, broken)
            yield (
                module,
                f"{module}:{node.lineno}: {before[-70:]} -> {ast.unparse(node)[-70:]}",
                copy.deepcopy(tree),
            )
            setattr(node, attribute, original)


def survives(mutant):
    """Runs in a process of its own, which has not imported the package yet."""
    module, description, tree = mutant

    class Importer(importlib.abc.MetaPathFinder, importlib.abc.Loader):
        def find_spec(self, name, path, target=None):
            return (
                importlib.util.spec_from_loader(name, self)
                if name == f"caltech_eval.{module}"
                else None
            )

        def exec_module(self, loaded):
            exec(compile(tree, path_of(module), "exec"), vars(loaded))

    sys.meta_path.insert(0, Importer())
    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.alarm(120)  # a broken loop that never ends counts as noticed
    tests = [str(ROOT / "parity_tests" / name) for name in MODULES[module]]
    return (
        description
        if pytest.main(["-xq", "--tb=no", "--assert=plain", "-p", "no:cacheprovider", *tests]) == 0
        else None
    )


def main(wanted):
    for name in ("CALTECH_EVAL_DATA", "CI"):
        os.environ.pop(name, None)
    for library in (
        "hypothesis.strategies",
        "scipy.io",
        "scipy.optimize",
        "h5py",
        "pandas",
        "sklearn.metrics",
        "matplotlib.figure",
    ):
        importlib.import_module(library)  # once, before forking
    modules = [module for module in MODULES if not wanted or any(part in module for part in wanted)]
    intact = [
        (m, "intact", ast.parse(path_of(m).read_text(encoding="utf-8")))
        for m in {tuple(MODULES[m]): m for m in modules}.values()
    ]
    broken = [mutant for module in modules for mutant in mutants(module)]
    with multiprocessing.get_context("fork").Pool(maxtasksperchild=1) as pool:
        if not all(pool.map(survives, intact, chunksize=1)):
            sys.exit("The tests fail with nothing broken.")
        survivors = 0
        for description in filter(None, pool.imap(survives, broken)):
            survivors += 1
            print("unnoticed:", description, flush=True)
    print(f"{len(broken) - survivors} of {len(broken)} broken rules were noticed.")
    sys.exit(bool(survivors))


if __name__ == "__main__":
    main(sys.argv[1:])

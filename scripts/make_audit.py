"""Write docs/audit.md, which sets our scores beside the published ones. Needs CALTECH_EVAL_DATA."""

import os
from functools import cache
from pathlib import Path
from typing import NamedTuple

import published_detectors as detectors
from published_detectors import Detector

import caltech_eval as ce
from caltech_eval.published.detector_names import plain
from caltech_eval.published.quoted_scores import agrees, decimals_of, published
from caltech_eval.scoring.benchmark import Edition

TARGET = Path(__file__).parent.parent / "docs/audit.md"
# The variants that may be the run whose boxes we have. The others are other models.
SAME_RUN = (
    "",
    "input 1x",
    "released model",
    "scored by the Python script",
    "result file in INSANet",
    "a user's rerun, kit 3.0.0",
)
ACF_TEST = "toolbox model, scored by acfTest"
NEW = "caltech/annotations-new"

INTRODUCTION = """\
# Audit of published results

This page has every published score for which we have the detections, beside the score that this
program gives for them. `scripts/make_audit.py` writes it, and a test checks it. A language model
transcribed the published scores; `caltech-eval published NAME` gives the source of each.

Of {total} scores, {equal} are equal to the printed digits, and {explained} more are equal under
the rule that is named. For the other {unexplained}, none of the rules that were tried gives the
published score. The public file may then be of another run than the paper's, or the paper may
have cut a digit where we round it. Some files are [a third party's](data.md#credit).

KAIST's Python script drops the people in an image that has no detection, which lowers the miss
rate. It also takes a match with the annotation of id 0 for a false positive, and it does not
round the boxes. `--protocol kaist-python --bug-for-bug` gives its scores.
"""


class Way(NamedTuple):
    """One way to score a benchmark. The first of a section is ours, and the others explain."""

    description: str
    annotations: str
    protocol: str
    settings: tuple = ()


class Section(NamedTuple):
    title: str
    edition: Edition
    ways: list[Way]
    detectors: list[Detector]
    variants: tuple[str, ...] = SAME_RUN


ORIGINAL = "caltech/annotations"
INRIA = "inria/data-INRIA/annotations"
KAIST = "kaist/KAIST_annotation.json"
CITYPERSONS = "citypersons/val_gt.json"
HOGSIM_RUNS = ("HWDalal", "HWPedro", "MyOpenCV", "OpenCV")
SECTIONS = [
    Section(
        "Caltech, original annotations",
        Edition("caltech", "test", "original"),
        [Way("", ORIGINAL, "caltech"), Way("CSP's copy of dbEval", ORIGINAL, "caltech-csp")],
        detectors.CALTECH,
    ),
    Section(
        "Caltech, original annotations, under acfTest",
        Edition("caltech", "test", "original"),
        [Way("", ORIGINAL, "caltech-toolbox")],
        [Detector("ACF-Caltech+", "Dollár et al.", "caltech/res-toolbox/AcfCaltech+Dets.txt")],
        (ACF_TEST,),
    ),
    Section(
        "Caltech, new annotations (CSP's for Reasonable, and else Pedestron's)",
        Edition("caltech", "test", "new"),
        [
            Way("", f"{NEW}/csp", "caltech"),
            Way("Pedestron's annotations", f"{NEW}/pedestron", "caltech"),
        ],
        detectors.CALTECH,
    ),
    Section(
        "INRIA",
        Edition("inria", "test", "original"),
        [Way("", INRIA, "caltech")],
        detectors.INRIA,
        ("", ACF_TEST),
    ),
    *(
        Section(
            "INRIA",
            Edition("inria", "test", "original"),
            [Way("", INRIA, "caltech")],
            [Detector("HOG", "", f"inria/data-INRIA/res/{run}")],
            (f"HOGSim2 run {run}",),
        )
        for run in HOGSIM_RUNS
    ),
    Section(
        "KAIST, under the MATLAB devkit's rules",
        Edition("kaist", "test", "sanitized"),
        [
            Way("", KAIST, "kaist"),
            Way("the Python script's rules", KAIST, "kaist-python"),
            Way("the Python script's faults", KAIST, "kaist-python", (("bug_for_bug", True),)),
        ],
        detectors.KAIST,
    ),
    Section(
        "CityPersons",
        Edition("citypersons", "val", "citypersons"),
        [
            Way("", CITYPERSONS, "citypersons"),
            Way(
                "ALFNet's copy of the script",
                CITYPERSONS,
                "citypersons",
                (("mixed_overlaps", True),),
            ),
        ],
        detectors.CITYPERSONS,
    ),
    Section(
        "SCUT",
        Edition("scut", "test", "original"),
        [Way("", "scut/scut_test_1x.json", "scut")],
        detectors.SCUT,
    ),
]


@cache
def truth_of(public, annotations):
    return ce.load_ground_truth(public / annotations)


def rows_of(public, section, detector):
    scores = [
        score
        for score in published()
        if score.edition == section.edition
        and plain(score.name.method) == plain(detector.name)
        and score.name.variant in section.variants
    ]

    @cache
    def detections_for(annotations):
        return detector.load(public, truth_of(public, annotations))

    def values(score):
        """Under each way that has the score's subset."""
        for way in section.ways:
            truth = truth_of(public, way.annotations)
            found = detections_for(way.annotations)
            try:
                result = ce.evaluate(truth, found, way.protocol, score.subset, **dict(way.settings))
            except ce.InputError:
                continue
            yield way, result.value(score.metric)

    for score in scores:
        tried = values(score)
        _, ours = next(tried, (None, None))
        if ours is None:
            continue
        verdict = "equal"
        if not agrees(ours, score.percent):
            rules = (way.description for way, value in tried if agrees(value, score.percent))
            verdict = next((f"equal under {rule}" for rule in rules), "not explained")
        shown = f"{100 * ours:.{max(2, decimals_of(score.percent))}f}"
        yield str(score.name), score.subset, score.metric, str(score.percent), shown, verdict


def page(public):
    tables = {}
    for section in SECTIONS:
        for detector in section.detectors:
            tables.setdefault(section.title, []).extend(rows_of(public, section, detector))
    verdicts = [row[-1] for rows in tables.values() for row in rows]
    equal = verdicts.count("equal")
    unexplained = verdicts.count("not explained")
    explained = len(verdicts) - equal - unexplained
    lines = [
        INTRODUCTION.format(
            total=len(verdicts), equal=equal, explained=explained, unexplained=unexplained
        )
    ]
    for title, rows in tables.items():
        lines += [f"## {title}", "", "| Detector | Subset | Metric | Published | Ours | Verdict |"]
        lines.append("| --- | --- | --- | ---: | ---: | --- |")
        lines += [f"| {' | '.join(row)} |" for row in rows]
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    TARGET.write_text(page(Path(os.environ["CALTECH_EVAL_DATA"], "public")), encoding="utf-8")

"""The arguments and options that every command on boxes shares, gathered into a `Job`."""

from collections.abc import Callable, Iterable, Sequence
from functools import wraps
from typing import Any, get_args

import click

from caltech_eval.cli.console import progress, say
from caltech_eval.cli.options import SectionedCommand, pairs
from caltech_eval.engine.operating_points import PointKeywords, criteria_of
from caltech_eval.errors import InputError
from caltech_eval.evaluation.job import Job
from caltech_eval.loading.options import BoxOption, ClassMatch, ImageMatch, Options
from caltech_eval.messages import SETTING_FLAGS


def _option(flag: str, text: str, **more: Any) -> click.Option:
    return click.Option([flag], help=text, **more)


def _choice(values: Any) -> click.Choice[str]:
    return click.Choice(get_args(values), case_sensitive=False)


_POSITIVE = click.FloatRange(0, 1e9, min_open=True)
_NAME = {"metavar": "NAME"}
_FILE = {"metavar": "FILE"}
_BOXES = {"type": _choice(BoxOption)}
_FRAME = {"type": click.IntRange(-1000, 1000), "metavar": "N"}
_RANGE = {"type": (float, float), "metavar": "MIN MAX"}
_SCALE = {"type": (_POSITIVE, _POSITIVE), "metavar": "X Y"}
_OFFSET = {"type": (float, float), "metavar": "X Y"}
_COLUMN = {"multiple": True, "metavar": "ROLE=NAME"}
_FLAG = {"is_flag": True, "default": None}

_PROTOCOL = [
    _option("--protocol", "See `protocols`. By default it follows from TRUTH.", **_NAME),
    _option("--subset", "Such as Occ=heavy. By default, the first.", multiple=True, **_NAME),
    _option("--all-subsets", "Every subset of the protocol.", **_FLAG),
    _option("--metric", "The score to lead with, such as MR-4 or AP50.", **_NAME),
    _option("--class", "Score only this class, or take it for the person.", **_NAME),
    _option("--overlap", "The IoU that a match needs.", type=float),
    _option("--height", "Heights of the counted people, in pixels: 50 inf.", **_RANGE),
    _option("--visibility", "Visible fraction of the counted people: 0.65 inf.", **_RANGE),
    _option("--height-factor", "Multiply the heights of the detections.", type=float),
    _option(
        "--set",
        "Change a setting that `protocols NAME` lists.",
        multiple=True,
        metavar="NAME=VALUE",
    ),
    _option("--bug-for-bug", "Reproduce the reference program's wrong scores too.", **_FLAG),
]
_OPERATING_POINT = [
    _option("--score", "Keep the detections with at least this score.", type=float),
    _option("--precision", "The best recall at this precision.", type=float, metavar="FRACTION"),
    _option("--fppi", "The best recall within so many false positives per image.", type=float),
    _option("--best-f1", "The score threshold with the highest F1.", **_FLAG),
]
_DETECTIONS = [
    _option("--format", "See `protocols --formats`.", **_NAME),
    _option("--boxes", "What the four numbers of a box are.", **_BOXES),
    _option("--relative/--pixels", "Whether they are fractions of the image.", default=None),
    _option("--frame-base", "The number of the first frame or image.", **_FRAME),
    _option("--scale", "Multiply the coordinates.", **_SCALE),
    _option("--offset", "Then move the boxes by this much.", **_OFFSET),
    _option("--variable", "The variable of a MAT-file.", **_NAME),
    _option("--match-images", "How the file refers to images.", type=_choice(ImageMatch)),
    _option("--match-classes", "What its class numbers are.", type=_choice(ClassMatch)),
]
_BOTH = [
    _option("--classes", "Class names: a list, data.yaml, label_map.pbtxt, ...", **_FILE),
    _option("--column", "A table's column, by heading or number: class=species.", **_COLUMN),
    _option("--truncate", "Cut YOLO boxes to whole pixels, as Cartucho's converter does.", **_FLAG),
]
_TRUTH = [
    _option("--dataset", "The videos to score: UsaTest, UsaTrain, UsaTest02, ...", **_NAME),
    _option("--step", "Score every Nth frame.", type=click.IntRange(1, 10**6), metavar="N"),
    _option("--images", "A folder of the images, or a list of those to score.", metavar="PATH"),
    _option("--image-size", "The size of every image.", type=(_POSITIVE, _POSITIVE), metavar="W H"),
    _option("--blacklist", "ILSVRC's pairs of an image and a class to leave out.", **_FILE),
    _option("--truth-format", "As --format.", **_NAME),
    _option("--truth-boxes", "As --boxes.", **_BOXES),
    _option("--truth-relative/--truth-pixels", "As --relative and --pixels.", default=None),
    _option("--truth-frame-base", "As --frame-base.", **_FRAME),
    _option("--truth-scale", "As --scale.", **_SCALE),
    _option("--truth-offset", "As --offset.", **_OFFSET),
    _option("--truth-variable", "As --variable.", **_NAME),
    _option("--truth-classes", "As --classes, where the two files differ.", **_FILE),
    _option("--truth-column", "As --column, where the two files differ.", **_COLUMN),
]
_SECTIONS = {
    "Operating point": _OPERATING_POINT,
    "Protocol": _PROTOCOL,
    "Reading the detections": _DETECTIONS,
    "Reading both": _BOTH,
    "Reading the ground truth": _TRUTH,
}


def box_command(
    main: Sequence[str], detectors: int = -1, scoring: bool = True, at_point: bool = False
) -> Callable[[Callable[..., None]], click.Command]:
    """A command that takes TRUTH and so many DETECTIONS. It gets a `Job` as its first argument.

    `main` names the options that its help begins with.
    """
    shared = [*_DETECTIONS, *_BOTH, *_TRUTH]
    if scoring:
        shared = [*_PROTOCOL, *shared]
    if at_point:
        shared = [*_OPERATING_POINT, *shared]
    metavar = "A B" if detectors == 2 else None
    arguments = [
        click.Argument(["truth"]),
        click.Argument(["detections"], nargs=detectors, required=scoring, metavar=metavar),
    ]

    def decorate(function: Callable[..., None]) -> click.Command:
        @wraps(function)
        def run(truth: str, detections: str | tuple[str, ...], **own: Any) -> None:
            values = {str(option.name): own.pop(str(option.name)) for option in shared}
            given = {name: value for name, value in values.items() if value not in (None, ())}
            paths = [detections] if isinstance(detections, str) else detections
            function(_job(truth, paths, given), **own)

        command = click.command(cls=SectionedCommand, main=main, sections=_SECTIONS)(run)
        command.params = [*arguments, *command.params, *shared]
        return command

    return decorate


def _job(truth: str, paths: Sequence[str], given: dict[str, Any]) -> Job:
    point = {key: value for key, value in given.items() if key in PointKeywords.__annotations__}
    return Job(
        truth_path=truth,
        paths=paths,
        truth_options=_reading_options(_TRUTH, given),
        options=_reading_options(_DETECTIONS, given),
        shared=_reading_options(_BOTH, given),
        protocol_name=given.get("protocol"),
        subset_names=given.get("subset", ()),
        all_subsets=given.get("all_subsets", False),
        settings=_settings(given),
        metric=given.get("metric"),
        criteria=criteria_of(**point),
        say=say,
        progress=progress,
    )


def _reading_options(section: Iterable[click.Option], given: dict[str, Any]) -> Options:
    names = [str(option.name) for option in section if option.name in given]
    keywords = {name.removeprefix("truth_"): given[name] for name in names}
    for role, column in pairs(keywords.pop("column", ()), "--column", "class=species"):
        keywords.setdefault("columns", {}).setdefault(role, []).append(column)
    return Options(**keywords)


def _settings(given: dict[str, Any]) -> dict[str, Any]:
    settings = {name: given[flag] for name, flag in SETTING_FLAGS.items() if flag in given}
    for spelt_name, text in pairs(given.get("set", ()), "--set", "border=none"):
        name = spelt_name.replace("-", "_").lower()
        if name in settings:
            raise InputError(f"The setting {name} is given more than once. Give it once.")
        settings[name] = _setting_value(text)
    return settings


def _setting_value(text: str) -> str | list[str] | None:
    if text.lower() == "none":
        return None
    if "," in text:
        return [part for part in text.split(",") if part]
    return text

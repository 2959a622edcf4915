"""The arguments and options that every command on boxes shares, gathered into a `Job`."""

from collections.abc import Callable, Iterable, Sequence
from functools import wraps
from typing import Any

import click

from caltech_eval.cli.console import say
from caltech_eval.cli.shared_options import SectionedCommand, pairs
from caltech_eval.engine.operating_points import PointKeywords, criteria_of
from caltech_eval.errors import InputError
from caltech_eval.evaluation.job import Job
from caltech_eval.loading.options import DECLARATIONS, XY, Options, options_for
from caltech_eval.messages import SETTING_FLAGS, command_line, option
from caltech_eval.scoring import selection


def _option(flag: str, text: str, **more: Any) -> click.Option:
    return click.Option([flag], help=text, **more)


def _reading_option(name: str, of_truth: bool = False) -> click.Option:
    declared = DECLARATIONS[name]
    with command_line():
        flag = option(name, of_truth=of_truth)
        if name == "relative":
            flag += "/" + option(name, False, of_truth)
        text = f"As {option(name)}." if of_truth else declared.help
    # Click 8.2.0 loses a flag that is given a type.
    kind = {XY: (float, float), int: int, bool: None}.get(declared.kind, str)
    return click.Option(
        [flag],
        help=text,
        type=click.Choice(declared.choices, case_sensitive=False) if declared.choices else kind,
        metavar=declared.metavar,
        is_flag=declared.kind is bool,
        multiple=name == "columns",
        default=() if name == "columns" else None,
    )


_NAME = {"metavar": "NAME"}
_RANGE = {"type": (float, float), "metavar": "MIN MAX"}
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
_SELECTION = [
    _option(
        "--where",
        'Only these images or objects: camera=gate, "distance<30".',
        multiple=True,
        metavar="CONDITION",
    ),
    _option(
        "--by",
        "A score for each value or range: camera, or height=30,50,80.",
        multiple=True,
        metavar="ATTRIBUTE",
    ),
    _option("--region", "Only those who stand in this polygon, in pixels.", metavar="X,Y,X,Y,..."),
]
_AS_IS = _option("--as-is", "Score results that look damaged.", **_FLAG)
_OPERATING_POINT = [
    _option("--score", "Keep the detections with at least this score.", type=float),
    _option("--precision", "The best recall at this precision.", type=float, metavar="FRACTION"),
    _option("--fppi", "The best recall within so many false positives per image.", type=float),
    _option("--best-f1", "The score threshold with the highest F1.", **_FLAG),
]
_DETECTIONS = list(map(_reading_option, options_for("each", "detections")))
_BOTH = list(map(_reading_option, options_for("both")))
_TRUTH = [
    *map(_reading_option, options_for("truth")),
    *(_reading_option(name, of_truth=True) for name, one in DECLARATIONS.items() if one.has_twin),
]
_SECTIONS = {
    "Operating point": _OPERATING_POINT,
    "Slices": _SELECTION,
    "Protocol": _PROTOCOL,
    "Reading the detections": [*_DETECTIONS, _AS_IS],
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
        shared = [*_SELECTION, *_PROTOCOL, *shared, _AS_IS]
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
        by=given.get("by", ()),
        as_is=given.get("as_is", False),
        metric=given.get("metric"),
        criteria=criteria_of(**point),
        say=say,
    )


def _reading_options(section: Iterable[click.Option], given: dict[str, Any]) -> Options:
    names = [str(option.name) for option in section if option.name in given]
    keywords = {name.removeprefix("truth_"): given[name] for name in names}
    for role, column in pairs(keywords.pop("column", ()), "--column", "class=species"):
        keywords.setdefault("columns", {}).setdefault(role, []).append(column)
    return Options(**keywords)


def _settings(given: dict[str, Any]) -> dict[str, Any]:
    settings = {name: given[flag] for name, flag in SETTING_FLAGS.items() if flag in given}
    settings |= {name: given[name] for name in selection.KEYWORDS if name in given}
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

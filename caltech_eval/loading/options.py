"""What a user may say about an input. Each option overrides one decision."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Literal, NamedTuple, get_args, get_origin

from caltech_eval.boxes import Decision
from caltech_eval.errors import InputError
from caltech_eval.files.file import Path
from caltech_eval.formats.common.class_lists import Classes
from caltech_eval.formats.common.format import Hints
from caltech_eval.messages import choose, option
from caltech_eval.tables.column_names import ColumnChoice

BoxOption = Literal["xywh", "xyxy", "cxcywh", "xyxy-flipped"]  # the last: left, bottom, right, top
ImageMatch = Literal["name", "file-name", "id", "position", "natural", "file-order"]
ClassMatch = Literal["name", "id", "id-1", "from-0", "from-1", "coco91"]
Unannotated = Literal["empty", "skip"]
ColumnNames = Mapping[str, str | int | Sequence[str]]
XY = tuple[float, float]

# Which input an option is for. On the command line, "each" is for the detections and has a twin
# that begins with --truth; "both" is for whichever it can apply to.
ForInput = Literal["each", "both", "truth", "detections"]

_MOST_FRAME_BASE = 1000
_MOST_STEP = 10**6
_MOST_FACTOR = 1e9


class ReadingOption(NamedTuple):
    """The command line and the paper file are made from these."""

    side: ForInput
    kind: Any  # the type of its value, as a file can give it
    help: str
    metavar: str | None = None
    has_twin: bool = False  # for a ground truth that differs from the detections
    always_acts: bool = False  # otherwise it is refused where it leads to no decision

    @property
    def is_path(self) -> bool:
        return self.metavar in ("FILE", "PATH")

    @property
    def choices(self) -> tuple[str, ...]:
        return get_args(self.kind) if get_origin(self.kind) is Literal else ()


def _option(side: ForInput, kind: Any, help: str, metavar: str | None = None, **more: bool) -> Any:
    has_twin = more.pop("has_twin", side == "each")
    declared = ReadingOption(side, kind, help, metavar, has_twin, **more)
    return field(default=None, metadata={"declared": declared})


@dataclass(frozen=True, kw_only=True)
class Options:
    """`load_ground_truth` and `load_detections` describe these."""

    format: str | None = _option(
        "each", str, "See `protocols --formats`.", "NAME", always_acts=True
    )
    boxes: str | None = _option(
        "each", BoxOption, "What the four numbers of a box are.", always_acts=True
    )
    relative: bool | None = _option(
        "each", bool, "Whether they are fractions of the image.", always_acts=True
    )
    frame_base: int | None = _option("each", int, "The number of the first frame or image.", "N")
    scale: XY | None = _option("each", XY, "Multiply the coordinates.", "X Y")
    offset: XY | None = _option("each", XY, "Then move the boxes by this much.", "X Y")
    variable: str | None = _option("each", str, "The variable of a MAT-file.", "NAME")

    classes: Classes | None = _option(
        "both",
        str | list[str],
        "Class names: a list, data.yaml, label_map.pbtxt, ...",
        "FILE",
        has_twin=True,
    )
    columns: ColumnNames | None = _option(
        "both",
        dict[str, str | int | list[str]],
        "A table's column, by heading or number: class=species.",
        "ROLE=NAME",
        has_twin=True,
        always_acts=True,
    )
    truncate: bool | None = _option(
        "both", bool, "Cut YOLO boxes to whole pixels, as Cartucho's converter does."
    )

    unannotated: str | None = _option(
        "both", Unannotated, "What an image without annotations is.", always_acts=True
    )

    dataset: str | None = _option(
        "truth", str, "The videos to score: UsaTest, UsaTrain, UsaTest02, ...", "NAME"
    )
    step: int | None = _option("truth", int, "Score every Nth frame.", "N")
    images: Path | Sequence[str] | None = _option(
        "truth", str | list[str], "The images to score: a folder of them, or a list.", "PATH"
    )
    split: str | None = _option(
        "truth", str, "The split to score: of a data.yaml, VOC, CVAT or a table.", "NAME"
    )
    attributes: Path | None = _option(
        "truth", str, "A table with a row for each image, for --where and --by.", "FILE"
    )
    pictures: Path | None = _option(
        "truth", str, "Image files or videos, for drawing and for sizes only.", "PATH"
    )
    image_size: XY | None = _option("truth", XY, "The size of every image.", "W H")
    blacklist: Path | None = _option(
        "truth", str, "ILSVRC's pairs of an image and a class to leave out.", "FILE"
    )

    match_images: str | None = _option("detections", ImageMatch, "How the file refers to images.")
    match_classes: str | None = _option("detections", ClassMatch, "What its class numbers are.")

    # No user gives these.
    shared_classes: Classes | None = None  # the detections' list, for a ground truth without one
    own_numbering: bool = False  # class numbers are the list's own, whatever fits better
    exact_names: bool = False  # "K" and "k" are two classes, as in Cartucho/mAP

    @classmethod
    def among(cls, arguments: Mapping[str, Any]) -> "Options":
        """From the arguments of a function that has some options as its keywords."""
        return cls(**{name: arguments[name] for name in DECLARATIONS if name in arguments})

    def __post_init__(self) -> None:
        object.__setattr__(self, "truncate", self.truncate or None)
        for name, declared in DECLARATIONS.items():
            if declared.choices and getattr(self, name) is not None:
                value = choose(getattr(self, name), declared.choices, f"value of {option(name)}")
                object.__setattr__(self, name, value)
        for name in ("scale", "image_size", "offset"):
            if getattr(self, name) is not None:
                object.__setattr__(self, name, _checked_pair(name, getattr(self, name)))
        if not isinstance(self.columns, Mapping | None):
            raise InputError('columns takes a dictionary, such as {"score": "conf"}.')
        if self.step is not None and not 1 <= self.step <= _MOST_STEP:
            raise InputError(f"{option('step')} must be from 1 to {_MOST_STEP:,}.")
        if abs(self.frame_base or 0) > _MOST_FRAME_BASE:
            raise InputError(
                f"{option('frame_base')} is usually 0 or 1, and at most {_MOST_FRAME_BASE}."
            )

    @property
    def column_choices(self) -> tuple[ColumnChoice, ...]:
        choices = []
        for role, named in (self.columns or {}).items():
            columns = [named] if isinstance(named, str | int) else named
            choices += [ColumnChoice(role, str(column)) for column in columns]
        return tuple(choices)

    @property
    def hints(self) -> Hints:
        return Hints(
            columns=self.column_choices,
            variable=self.variable,
            images=self.images,
            split=self.split,
        )

    def given(self) -> dict[str, Any]:
        defaults = {one.name: one.default for one in fields(self)}
        return {name: value for name, value in vars(self).items() if value is not defaults[name]}


DECLARATIONS: dict[str, ReadingOption] = {
    one.name: one.metadata["declared"] for one in fields(Options) if one.metadata
}


def options_for(*sides: ForInput) -> dict[str, ReadingOption]:
    return {name: declared for name, declared in DECLARATIONS.items() if declared.side in sides}


def spelt_option(name: str, of_truth: bool) -> str:
    """As the user would give it for that input."""
    return option(name, of_truth=of_truth and name in DECLARATIONS and DECLARATIONS[name].has_twin)


def _checked_pair(name: str, pair: XY) -> XY:
    least = -math.inf if name == "offset" else 0
    try:
        is_valid = len(pair) == 2 and all(least < value <= _MOST_FACTOR for value in pair)
    except TypeError:
        is_valid = False
    if not is_valid:
        kind = "finite" if name == "offset" else "positive"
        raise InputError(f"{option(name)} takes two {kind} numbers, for x and y.")
    x, y = pair
    return x, y


def refuse_idle_options(
    options: Options, decisions: Iterable[Decision], where: str, of_truth: bool = False
) -> None:
    """Every option must have led to one of the decisions."""
    used = {decision.option for decision in decisions}
    if options.split and "split" not in used:
        raise InputError(
            f"{option('split')} finds no splits in {where}. Give {option('images')} a list of only "
            "the images to score or, if those are all there, leave it out."
        )
    for name in options.given():
        if name in DECLARATIONS and name not in used and not DECLARATIONS[name].always_acts:
            raise InputError(
                f"{spelt_option(name, of_truth)} has no effect on {where}. Leave it out."
            )
    for choice in options.column_choices:
        if f"columns:{choice.column}" not in used:
            flag = option("columns", of_truth=of_truth)
            raise InputError(f"{flag}: {where} has no column {choice.column!r}.")

"""What a user may say about an input. Each option overrides one decision."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal, get_args

from caltech_eval.boxes import Decision
from caltech_eval.errors import InputError
from caltech_eval.files.file import Path
from caltech_eval.formats.common.class_lists import Classes
from caltech_eval.formats.common.format import Hints
from caltech_eval.messages import choose, option
from caltech_eval.tables.columns import ColumnChoice

BoxOption = Literal["xywh", "xyxy", "cxcywh", "xyxy-flipped"]  # the last: left, bottom, right, top
ImageMatch = Literal["name", "file-name", "id", "position", "natural", "file-order"]
ClassMatch = Literal["name", "id", "id-1", "from-0", "from-1", "coco91"]
Columns = Mapping[str, str | int | Sequence[str]]
Pair = tuple[float, float]

# The reasons for a decision that need no further word.
ASKED = "as you asked"
DECLARED = "as the file says"
BY_FORMAT = "as in this format"

TRUTH_ONLY = ("dataset", "step", "images", "image_size", "blacklist")
_CHOICES = {"boxes": BoxOption, "match_images": ImageMatch, "match_classes": ClassMatch}
_NEVER_IDLE = ("format", "boxes", "relative", "exact_names", "columns", "shared_classes")


@dataclass(frozen=True, kw_only=True)
class Options:
    """`load_ground_truth` and `load_detections` describe these."""

    format: str | None = None
    boxes: str | None = None
    relative: bool | None = None
    frame_base: int | None = None
    scale: Pair | None = None
    offset: Pair | None = None
    classes: Classes | None = None
    columns: Columns | None = None
    variable: str | None = None
    truncate: bool = False

    # Ground truth only
    dataset: str | None = None
    step: int | None = None
    images: Path | None = None
    image_size: Pair | None = None
    blacklist: Path | None = None
    shared_classes: Classes | None = None  # the detections' list, for a ground truth without one

    # Detections only
    match_images: str | None = None
    match_classes: str | None = None

    exact_names: bool = False  # "K" and "k" are two classes, as in Cartucho/mAP

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            if getattr(self, name) is not None:
                value = choose(getattr(self, name), get_args(choices), f"value of {option(name)}")
                object.__setattr__(self, name, value)
        for name in ("scale", "image_size", "offset"):
            if getattr(self, name) is not None:
                object.__setattr__(self, name, _checked_pair(name, getattr(self, name)))
        if not isinstance(self.columns, Mapping | None):
            raise InputError('columns takes a dictionary, such as {"score": "conf"}.')
        if self.step is not None and self.step < 1:
            raise InputError(f"{option('step')} must be 1 or more.")

    @property
    def column_choices(self) -> tuple[ColumnChoice, ...]:
        choices = []
        for role, named in (self.columns or {}).items():
            columns = [named] if isinstance(named, str | int) else named
            choices += [ColumnChoice(role, str(column)) for column in columns]
        return tuple(choices)

    @property
    def hints(self) -> Hints:
        any_split = self.images is not None
        return Hints(columns=self.column_choices, variable=self.variable, any_split=any_split)

    def given(self) -> dict[str, Any]:
        return {
            field.name: getattr(self, field.name)
            for field in fields(self)
            if getattr(self, field.name) is not field.default
        }


def _checked_pair(name: str, pair: Pair) -> Pair:
    least = -math.inf if name == "offset" else 0
    try:
        is_valid = len(pair) == 2 and all(least < value < math.inf for value in pair)
    except TypeError:
        is_valid = False
    if not is_valid:
        kind = "finite" if name == "offset" else "positive"
        raise InputError(f"{option(name)} takes two {kind} numbers, for x and y.")
    x, y = pair
    return x, y


def asked(value: str, name: str) -> Decision:
    return Decision(value, ASKED, name)


def refuse_idle_options(
    options: Options, decisions: Iterable[Decision], where: str, of_truth: bool = False
) -> None:
    """Every option must have led to one of the decisions."""
    used = {decision.option for decision in decisions}
    for name in options.given():
        if name not in used and name not in _NEVER_IDLE:
            flag = option(name, of_truth=of_truth and name not in TRUTH_ONLY)
            raise InputError(f"{flag} has no effect on {where}. Leave it out.")
    for choice in options.column_choices:
        if f"columns:{choice.column}" not in used:
            flag = option("columns", of_truth=of_truth)
            raise InputError(f"{flag}: {where} has no column {choice.column!r}.")

"""The kinds of baseline, and the marks by which tables and plots tell them."""

from typing import Literal

BaselineKind = Literal[
    "recomputed", "traced", "copied", "quoted"
]  # the last is typed into a paper file
MARKS: dict[BaselineKind, str] = {"recomputed": "†", "traced": "‡", "copied": "§", "quoted": "¶"}
EITHER_VERSION_MARK = "\N{DOUBLE VERTICAL LINE}"  # a terminal's * marks the best score

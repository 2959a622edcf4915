"""The kinds of baseline, and the marks by which tables and plots tell them."""

from typing import Literal

Kind = Literal["recomputed", "traced", "copied", "quoted"]  # the last is typed into a paper file
MARKS: dict[Kind, str] = {"recomputed": "†", "traced": "‡", "copied": "§", "quoted": "¶"}
EITHER_VERSION_MARK = "\N{DOUBLE VERTICAL LINE}"  # a terminal's * marks the best score

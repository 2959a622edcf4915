"""How an open point of an input was settled."""

from typing import NamedTuple

# The usual reasons
ASKED = "as you asked"
DECLARED = "as the file says"
BY_FORMAT = "as in this format"
BESIDE = "it lies with the annotations"


class Decision(NamedTuple):
    """How one open point of a file was settled."""

    value: str  # such as "corners"
    reason: str  # such as "they fit the ground truth"
    option: str  # the keyword that overrides it


def asked(value: str, option: str) -> Decision:
    return Decision(value, ASKED, option)


def used_option(name: str) -> Decision:
    """It has no words of its own. It records that the option had an effect."""
    return Decision("", "", name)

"""What a column's heading says about it."""

import re
from collections.abc import Collection
from enum import Enum, auto

from caltech_eval.boxes.classes import loose_name
from caltech_eval.tables.cells import heading_key, heading_words, plain_name

Known = Collection[str]  # the classes that are known so far, as `loose_name` gives them


class HeadingRole(Enum):
    ID = auto()
    ROW_NUMBER = auto()
    TRUTH = auto()
    LABEL = auto()  # true in the file of labels, and predicted in the file of predictions
    PREDICTION = auto()
    SCORE = auto()
    REMARK = auto()  # neither a label nor a class's score
    UNKNOWN = auto()


ID_ROLES = (HeadingRole.ID, HeadingRole.ROW_NUMBER)
LABEL_ROLES = (HeadingRole.TRUTH, HeadingRole.LABEL, HeadingRole.PREDICTION)

# In order: "predicted_probability" is a score, and "true_class_id" is the ground truth.
_PATTERNS = {
    HeadingRole.REMARK: "correct|loss|fold|split|epoch|time|timestamp|date|notes?|comments?|weight"
    "|entropy|margin|usage",
    HeadingRole.SCORE: "scores?|probability|probabilities|proba?s?|confidences?|conf|logits?",
    HeadingRole.PREDICTION: "predictions?|predicted|predict|preds?|yhat|guess|top",
    HeadingRole.TRUTH: "groundtruth|truth|true|actual|gt|gold|expected|targets?|ytest",
    HeadingRole.LABEL: "labels?|classes|class|category|categories",
}
_ID_WORDS = (
    "images?|imgs?|files?|fname|samples?|windows?|paths?|names?|uuid|guid|uid|ids?|index|idx"
)
_FILLERS = "y|ground|model|is|no|number|value"
_KNOWN_WORD = "|".join([*_PATTERNS.values(), _ID_WORDS, _FILLERS])
_MAX_WORDS = 4
_ONLY_KNOWN_WORDS = re.compile(rf"(?:{_KNOWN_WORD}){{1,{_MAX_WORDS}}}")
_SIDE = "|".join([_PATTERNS[HeadingRole.PREDICTION], _PATTERNS[HeadingRole.TRUTH]])
_ONE_HEADING = re.compile(
    rf"y?(?:{_SIDE})?(?:{_PATTERNS[HeadingRole.LABEL]})*(?:name|id|index|number)?"
)
_ROW_NUMBER = re.compile(r"|unnamed\d+|index|idx|row(?:no|number|index|id)?|no|nr|sn|sno")

_MARK = "|".join(
    ["p", "y", *(_PATTERNS[role] for role in _PATTERNS if role is not HeadingRole.REMARK)]
)
_PREFIX = rf"(?:(?:{_MARK})(?:[\s_.:(\[-]+|(?=\d)))"
_CLASS_AFTER_ONE_MARK = re.compile(rf"{_PREFIX}(.+?)[)\]]?", re.I)
_CLASS_AFTER_MARKS = re.compile(rf"{_PREFIX}+(.+?)[)\]]?", re.I)
_CLASS_BEFORE_MARK = re.compile(rf"(.+?)[\s_.:-]+(?:{_MARK})", re.I)


def role_of(heading: str) -> HeadingRole:
    key = heading_key(heading)
    if not key and heading not in ("", "#"):
        return HeadingRole.UNKNOWN
    if _ROW_NUMBER.fullmatch(key):
        return HeadingRole.ROW_NUMBER
    if key == "y":
        return HeadingRole.TRUTH
    words = [word.rstrip("0123456789") for word in heading_words(heading)]
    if _ONLY_KNOWN_WORDS.fullmatch(key):
        words += re.findall(_KNOWN_WORD, key)  # "TRUELABEL" has no breaks between its words
    for role, pattern in _PATTERNS.items():
        if any(re.fullmatch(pattern, word) for word in words):
            return role
    if re.fullmatch(_ID_WORDS, words[-1]):
        return HeadingRole.ID
    return HeadingRole.UNKNOWN


def is_usual_heading(cell: str) -> bool:
    """True for "predicted label", but not for "true frog", which may be a class."""
    is_known = _ONLY_KNOWN_WORDS.fullmatch(heading_key(cell)) is not None
    return is_known and role_of(cell) not in (
        HeadingRole.UNKNOWN,
        HeadingRole.ROW_NUMBER,
        HeadingRole.REMARK,
    )


def is_one_heading(text: str) -> bool:
    """True for "true class name", but not for "image label", which are two."""
    return _ONE_HEADING.fullmatch(heading_key(text)) is not None


def mark_and_class(heading: str, classes: Known = ()) -> tuple[str, str]:
    """("prob_*", "cat") for "prob_cat", and ("", "cat") for "cat". So for "P(cat)" and "top1".

    A class that is itself called "top hat" stays whole.
    """
    match = _CLASS_AFTER_ONE_MARK.fullmatch(heading)
    if not match or loose_name(match[1]) not in classes:
        match = _CLASS_AFTER_MARKS.fullmatch(heading) or _CLASS_BEFORE_MARK.fullmatch(heading)
    if not match or loose_name(heading) in classes:
        return "", plain_name(heading)
    return f"{heading[: match.start(1)]}*{heading[match.end(1) :]}".casefold(), match[1]


def class_headings(headings: list[str], classes: Known = ()) -> list[str]:
    """Without the mark that they all have. In "cat, top hat", the word "top" is none."""
    parts = [mark_and_class(heading, classes) for heading in headings]
    if len({mark for mark, _ in parts}) > 1:
        return list(map(plain_name, headings))
    return [name for _, name in parts]

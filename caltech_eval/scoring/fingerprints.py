"""The digests of the scored ground truth in a signature. Papers cite them, so they never change."""

import hashlib
from collections.abc import Iterable

import numpy as np

from caltech_eval.boxes import Array, Ints
from caltech_eval.engine.matching import Role
from caltech_eval.engine.outcomes import Outcomes
from caltech_eval.engine.ranking import stable_order

_FINGERPRINT_LENGTH = 12
_MARKS_LENGTH = 8
_ROWS_AT_ONCE = 1 << 13  # few enough to stay in the processor's cache


def fingerprint(outcomes: Outcomes) -> str:
    """Of each box's image, class and place, and whether it is ignored. Names do not enter it."""
    truth = outcomes.truth
    columns = [truth.image, truth.label, ~outcomes.counted, truth.xywh]
    parts = np.array_split(_box_order(outcomes), len(truth) // _ROWS_AT_ONCE + 1)
    tables = (np.column_stack([column.take(rows, axis=0) for column in columns]) for rows in parts)
    return _digest(tables, f"{len(truth.images)}:")[:_FINGERPRINT_LENGTH]


def marks(outcomes: Outcomes, ways_to_ignore: set[Role]) -> str:
    """Of what else the ground truth says about its boxes. Empty if that cannot move a score.

    That is each box's range of area, and in which way it is ignored where there are several.
    """
    roles = outcomes.roles
    has_area_ranges = len(roles) > 1
    is_plain = np.isin(roles, [Role.COUNTED, Role.REGION]).all()
    if not has_area_ranges and (len(ways_to_ignore) < 2 or is_plain):
        return ""
    order = _box_order(outcomes)
    return _digest(row[order] for row in roles)[:_MARKS_LENGTH]


def _box_order(outcomes: Outcomes) -> Ints:
    is_ignored = (~outcomes.counted).astype(np.int64)
    return stable_order(outcomes.truth.image, outcomes.truth.label, is_ignored)


def _digest(tables: Iterable[Array], prefix: str = "") -> str:
    digest = hashlib.sha256(prefix.encode())
    for table in tables:
        digest.update(np.ascontiguousarray(table + 0.0, "<f8").data)  # -0.0 becomes 0.0
    return digest.hexdigest()

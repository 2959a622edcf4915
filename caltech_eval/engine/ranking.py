"""Stable sorting, which decides every tie."""

import numpy as np

from caltech_eval.boxes import Bools, Floats, Ints


def stable_order(*keys: Ints) -> Ints:
    """The rows sorted by the first key, then the next, and last by position. Keys are from 0 to 2**35.

    NumPy sorts plain integers many times faster than it sorts indices stably, so each row's position rides in the
    low bits of its key, and as many keys share a pass as fit.
    """
    count = len(keys[0])
    position, position_bits = np.arange(count), count.bit_length()
    while keys and (keys[-1][1:] >= keys[-1][:-1]).all():  # position says the same, as it often does of the image
        keys = keys[:-1]
    passes, used = [position.copy()], position_bits
    for key in reversed(keys):
        bits = int(key.max(initial=0)).bit_length()
        if used + bits > 63:
            passes.append(np.zeros(count, dtype=np.int64))
            used = position_bits
        passes[-1] |= key << used
        used += bits
    order = None
    for packed in passes:
        if order is not None:
            packed = packed.take(order)
            packed |= position
        packed.sort()
        packed &= (1 << position_bits) - 1
        order = packed if order is None else order.take(packed)
    assert order is not None
    return order


def falling(values: Floats) -> tuple[Ints, Ints]:
    """Two keys for stable_order that put the greatest value first, and NaN before it, as MATLAB does."""
    bits = np.add(values, 0.0, dtype=np.float64).view(np.int64)  # adding zero makes -0.0 equal to 0.0
    bits ^= ~(bits >> 63) & np.iinfo(np.int64).max
    bits[np.isnan(values)] = 0
    return (bits >> 32) & 0xFFFFFFFF, bits & 0xFFFFFFFF


def run_starts(values: Ints) -> Bools:
    """True at the first of each run of equal values."""
    starts = np.ones(len(values), dtype=bool)
    starts[1:] = values[1:] != values[:-1]
    return starts


def place_in_run(values: Ints) -> Ints:
    position = np.arange(len(values))
    return position - np.maximum.accumulate(position * run_starts(values))


def running_total(values: Ints | Bools) -> Ints:
    """The sum before each element, and after the last."""
    totals = np.zeros(len(values) + 1, dtype=np.int64)
    np.cumsum(values, out=totals[1:])
    return totals

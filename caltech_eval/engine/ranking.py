"""Stable sorting, which decides every tie."""

from collections.abc import Sequence

import numpy as np

from caltech_eval.boxes import Bools, Floats, Ints

_KEY_BITS = 63  # of a 64-bit integer that is not negative
_ALL_BUT_THE_SIGN = (1 << _KEY_BITS) - 1
_HALF_BITS = 32


def stable_order(*keys: Ints) -> Ints:
    """The rows sorted by the first key, then the next, and last by position, like np.lexsort.

    NumPy sorts plain integers many times faster than it sorts indices stably. So each row's keys
    and its position are packed into one integer, and the position is read back after sorting.
    Keys that do not fit then settle the ties that are left. Each key must be from 0 to 2**35.
    """
    count = len(keys[0])
    position_bits = count.bit_length()
    while keys and not _falls(keys[-1]).any():  # then the position breaks ties in the same way
        keys = keys[:-1]
    if not keys:
        return np.arange(count)

    packed = np.zeros(count, dtype=np.int64)
    free_bits = _KEY_BITS - position_bits
    while keys and (bits := int(keys[0].max()).bit_length()) <= free_bits:
        packed <<= bits
        packed |= keys[0]
        free_bits -= bits
        keys = keys[1:]
    packed <<= position_bits
    packed |= np.arange(count)
    packed.sort()
    order = packed & ((1 << position_bits) - 1)
    if keys:
        packed >>= position_bits  # only the packed keys are left
        _break_ties(order, packed, keys)
    return order


def _break_ties(order: Ints, sorted_key: Ints, further_keys: Sequence[Ints]) -> None:
    """Sorts again only the runs of equal keys in which a further key falls."""
    is_tied = sorted_key[1:] == sorted_key[:-1]
    falls = np.logical_or.reduce([_falls(key.take(order)) for key in further_keys])
    unsettled = sorted_key[1:][is_tied & falls]
    unsettled = unsettled[run_starts(unsettled)]  # each of those keys once
    first = np.searchsorted(sorted_key, unsettled, "left")
    sizes = np.searchsorted(sorted_key, unsettled, "right") - first
    places = ranges(first, sizes)
    rows = order[places]
    # From the least important key up, since each sort keeps the order of the one before.
    within = np.arange(len(rows))
    for key in reversed([np.arange(len(sizes)).repeat(sizes), *(k[rows] for k in further_keys)]):
        within = within[stable_order(key[within])]
    order[places] = rows[within]


def _falls(key: Ints) -> Bools:
    """For each value but the first, whether it is less than the one before."""
    return key[1:] < key[:-1]


def falling(values: Floats) -> tuple[Ints, Ints]:
    """Two keys for `stable_order` that put the greatest value first, and NaN before it.

    Read as integers, the bits of positive floats rise with their value, and those of negative
    floats rise with their size. Flipping the former makes all of them fall with the value.
    """
    bits = np.add(values, 0.0, dtype=np.float64).view(np.int64)  # adding 0 turns -0.0 into 0.0
    np.bitwise_xor(bits, _ALL_BUT_THE_SIGN, out=bits, where=bits >= 0)
    bits[np.isnan(values)] = 0
    lower_half = bits.astype(np.uint32)  # the cast drops the upper bits
    bits >>= _HALF_BITS
    upper_half = bits.astype(np.uint32)
    return upper_half, lower_half


def run_starts(values: Ints) -> Bools:
    """True at the first of each run of equal values."""
    starts = np.ones(len(values), dtype=bool)
    starts[1:] = values[1:] != values[:-1]
    return starts


def start_of_run(values: Ints) -> Ints:
    """For each value, the position at which its run of equal values begins."""
    starts = np.flatnonzero(run_starts(values))
    lengths = np.diff(starts, append=len(values))
    return starts.repeat(lengths)


def place_in_run(values: Ints) -> Ints:
    """0, 1, 2, ... along each run of equal values."""
    return np.arange(len(values)) - start_of_run(values)


def running_total(values: Ints | Bools) -> Ints:
    """The sum before each element, and after the last."""
    totals = np.zeros(len(values) + 1, dtype=np.int64)
    np.cumsum(values, out=totals[1:])
    return totals


def repeated_positions(counts: Ints) -> Ints:
    """Each position as often as its count. For small counts, np.repeat takes thrice as long."""
    ends = running_total(counts)
    return np.bincount(ends[1:], minlength=1)[: ends[-1]].cumsum()


def ranges(first: Ints, count: Ints) -> Ints:
    """first, first + 1, ... for so many numbers, for each entry in turn."""
    before = running_total(count)
    return np.arange(before[-1]) + (first - before[:-1]).repeat(count)

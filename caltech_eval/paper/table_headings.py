"""The headings of a paper's table, as papers print them.

From the top: the benchmark, then what neighbours share, such as Scale, and then the column's own.
"""

import re
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from caltech_eval.paper.score_columns import ScoreColumn
from caltech_eval.paper.truths import Truths
from caltech_eval.scoring.protocol import Protocol

# Scale=near, Reasonable-day, All(h>=1)-day
_OF_FAMILY = re.compile(r"([A-Za-z]+|.+\))[=-](.+)")
_FAMILY_TITLES = {"Occ": "Occlusion", "Ar": "Aspect ratio"}


class Heading(NamedTuple):
    benchmark: str = ""
    benchmark_metric: str = ""  # if all of the benchmark's columns have it
    shared: str = ""
    own: str = ""


class _HeadingParts(NamedTuple):
    """Of one column."""

    alone: str
    family: str = ""
    in_family: str = ""


def headings_of(
    columns: Sequence[ScoreColumn | str], given: Mapping[str, str], truths: Truths
) -> list[Heading]:
    """A text is the name of a fact. `given` has the user's headings, by the columns' labels."""
    headings = []
    for truth, members in groupby(columns, lambda one: isinstance(one, ScoreColumn) and one.truth):
        own = list(members)
        if truth:
            scores = [column for column in own if isinstance(column, ScoreColumn)]
            headings += _of_benchmark(scores, given, truths)
        else:
            headings += [Heading(own=given.get(str(fact), str(fact))) for fact in own]
    return headings


def _of_benchmark(
    columns: Sequence[ScoreColumn], given: Mapping[str, str], truths: Truths
) -> list[Heading]:
    truth = columns[0].truth
    protocol = truths.protocol(truth)
    metrics = {column.metric.heading for column in columns}
    has_subsets = protocol.has_subsets if protocol else all(column.subset for column in columns)
    metric_of_all = metrics.pop() if len(metrics) == 1 and has_subsets else ""

    def names(column: ScoreColumn) -> _HeadingParts:
        if (text := given.get(column.label)) is not None:
            return _HeadingParts(text)
        metric = "" if metric_of_all or column.name else column.metric.heading
        alone, family, in_family = _names_of(column, protocol)
        return _HeadingParts(_joined(alone, metric), family and _joined(metric, family), in_family)

    headings = []
    above = Heading(truths.title(truth), metric_of_all)
    for family, members in groupby(map(names, columns), lambda one: one.family):
        own = list(members)
        if family and len(own) > 1:
            headings += [above._replace(shared=family, own=one.in_family) for one in own]
        else:
            headings += [above._replace(own=one.alone) for one in own]
    return headings


def _names_of(column: ScoreColumn, protocol: Protocol | None) -> _HeadingParts:
    if column.name:
        whole = _HeadingParts(column.name if column.heading is None else column.heading)
    elif protocol is None:
        whole = _HeadingParts(column.subset)
    else:
        whole = _names_of_subset(column, protocol) if protocol.has_subsets else _HeadingParts("")
    if not column.slice.values:
        return whole
    *outer, (attribute, value) = column.slice.values
    family = _joined(whole.alone, *(word for pair in outer for word in pair), attribute)
    return _HeadingParts(_joined(family, value), family, value)


def _names_of_subset(column: ScoreColumn, protocol: Protocol) -> _HeadingParts:
    subset = column.subset
    alone = column.typed_subset
    is_official = alone.casefold() == subset.casefold()
    if is_official and subset in protocol.subset_headings:
        alone = protocol.subset_headings[subset]
    elif is_official and "_" in subset:  # no paper prints Reasonable_occ=heavy
        aliases = [alias for alias, name in protocol.subset_aliases.items() if name == subset]
        alone = max(aliases, key=len, default=alone)
    parts = _OF_FAMILY.fullmatch(subset)
    if not parts:
        return _HeadingParts(alone)
    family, member = parts.groups()
    # Under Reasonable, Reasonable-all is All, whether it was typed so or as R.
    typed = alone.casefold()
    is_named_apart = not (is_official or family.casefold().startswith(typed) or typed == member)
    in_family = alone if is_named_apart else member.capitalize()
    return _HeadingParts(alone, _FAMILY_TITLES.get(family, family), in_family)


def _joined(*words: str) -> str:
    return " ".join(filter(None, words))

"""A result as a logger takes it: flat keys, and warnings in place of notes."""

import re
import warnings
from collections.abc import Iterable, Iterator, Sequence

from caltech_eval.scoring.result import Result

_NOT_IN_KEYS = re.compile(r"[\W_]+")
_WORDS = re.compile(r"[^\W\d]+")
_WORDS_OF_KIND = 7  # that a note begins with


def flat_scores(results: Iterable[Result], per_class: bool) -> dict[str, float]:
    scores: dict[str, float] = {}
    for words, value in (one for result in results for one in _scores(result, per_class)):
        key = "_".join(filter(None, _NOT_IN_KEYS.split(" ".join(words))))
        while key in scores:  # two names may differ only in what a key cannot hold
            key += "_"
        scores[key] = value
    return scores


def _scores(whole: Result, per_class: bool) -> Iterator[tuple[Sequence[str], float]]:
    subset = [whole.subset] if whole.definition.has_subsets else []
    for result in whole.with_slices:
        part = [*subset, *(f"{name} {text}" for name, text in result.slice.items())]
        for metric in result.definition.metrics:
            yield [*part, _NOT_IN_KEYS.sub("", metric.heading)], result.value(metric)
        lead = result.metric()
        if per_class and lead.of_classes:
            heading = _NOT_IN_KEYS.sub("", lead.heading)
            values = result.class_values(lead).tolist()
            for name, value in zip(result.truth.classes, values, strict=True):
                yield [*part, heading, name], value


def warn_once(notes: Iterable[str], earlier: set[str]) -> None:
    """A note comes again in each epoch, with other numbers in it. `earlier` is added to."""
    for note in notes:
        kind = " ".join(_WORDS.findall(note)[:_WORDS_OF_KIND])
        if kind not in earlier:
            earlier.add(kind)
            warnings.warn(note, stacklevel=3)

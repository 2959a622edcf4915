"""A protocol: one reference program's rules, subsets and metrics, as a value."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, is_dataclass, replace
from functools import partial
from typing import Any, Literal, NamedTuple

from caltech_eval.boxes import Detections, Floats, GroundTruth
from caltech_eval.engine.outcomes import Outcomes
from caltech_eval.errors import InputError
from caltech_eval.messages import choose, setting
from caltech_eval.scoring.rules import Rules, Settings

# These act only through a metric, so a protocol has them only if one of its metrics reads them.
_METRIC_SETTINGS = {"fppi_by_class", "references", "on_arrival", "floor", "integration"}
_DIGEST_LENGTH = 8
WHOLE_SET = "all"  # the only subset of a protocol that has no others


class Metric(NamedTuple):
    key: str  # in JSON
    heading: str  # in tables
    of_classes: Callable[[Outcomes, Any], Floats] | None  # from the outcomes and the rules
    overall: Callable[[Outcomes, Any], float] | None = None  # by default, the classes' mean
    lower_is_better: bool = False
    shown: bool = True  # in tables; JSON has them all
    meaning: str | Callable[[Any], str] = ""  # in words, perhaps from the rules
    reads: tuple[str, ...] = tuple(sorted(_METRIC_SETTINGS))


class Fault(NamedTuple):
    """A wrong score that the reference prints. The rules reproduce it under `bug_for_bug`."""

    description: str
    may_apply: Callable[[GroundTruth, Detections, Outcomes], object]
    moves_baselines: bool = False  # it changes the scores of published detectors too


def _no_settings(truth: GroundTruth, detections: Detections, rules: Any) -> Settings:
    return {}


@dataclass(frozen=True, repr=False)
class Protocol:
    """The definition of a benchmark's score. Use it wherever a protocol's name is taken.

    It is a value: change one with `changed` or `dataclasses.replace`. The signature of a result
    shows any difference from the built-in protocol of the same name.

    Parameters
    ----------
    name : str
    reference : str
        The program whose scores it gives.
    rules : Rules
        The steps and the settings: a `PeopleRules` or an `ObjectRules`.
    metrics : tuple of Metric
        The first is the headline.
    subsets : dict, optional
        For each subset's name, the settings that it changes. The first is the default.
    faults : tuple of Fault, optional
        The wrong scores of the reference.
    adapt : callable, optional
        Gives the settings that the reference takes from the inputs, such as a detector's name.
    siblings : tuple of str, optional
        Protocols that papers confuse with this one. `verify` tries them.
    predecessor : str, optional
        The protocol that this one replaced. A note gives its score where that differs.
    variants : dict, optional
        Single rules that ports of the reference get wrong. `verify` tries them too.
    shifts : tuple of float, optional
        Pixels by which some papers' detections are moved. `verify` tries those as well.
    nan_scores : {"first", "last", None}, optional
        Where the reference ranks a score of NaN, if that is defined.

    Examples
    --------
    >>> strict = ce.PROTOCOLS["caltech"].changed(overlap=0.75)
    >>> ce.evaluate(truth, detections, strict).signature.split("|")[:3]
    ['caltech', 'Reasonable', 'overlap=0.75']
    """

    name: str
    reference: str
    rules: Rules
    metrics: tuple[Metric, ...]
    subsets: Mapping[str, Settings] = field(default_factory=lambda: {WHOLE_SET: {}})
    faults: tuple[Fault, ...] = ()
    adapt: Callable[[GroundTruth, Detections, Any], Settings] = _no_settings
    siblings: tuple[str, ...] = ()
    variants: Mapping[str, Settings] = field(default_factory=dict)
    ranks_by_classes_won: bool = False
    always_stated: tuple[str, ...] = ()  # settings that every signature gives
    nan_scores: Literal["first", "last"] | None = "first"
    subset_aliases: Mapping[str, str] = field(default_factory=dict)
    predecessor: str = ""
    shifts: tuple[float, ...] = ()
    adapt_notes: Mapping[str, str] = field(default_factory=dict)  # said if `adapt` gives a setting
    subset_headings: Mapping[str, str] = field(default_factory=dict)  # in a paper's tables
    curve_metric: str = ""  # that of the first IoU threshold, where the headline is of several
    grades_occlusion: bool = False  # `occluded` is none, partial or heavy, and not a flag
    # For each name that papers use in several senses: those subsets, and what each of them is.
    two_senses: Mapping[str, Mapping[str, str]] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"<protocol {self.name}>"

    def __hash__(self) -> int:
        return hash((self.name, self.rules))

    @property
    def has_subsets(self) -> bool:
        """False where the whole data set is scored, as the one subset "all"."""
        return list(self.subsets) != [WHOLE_SET]

    def changed(self, **settings: Any) -> "Protocol":
        """The same protocol with other values for some settings, in all its subsets."""
        rules = self.rules.changed(settings)
        self.refuse_idle(settings, rules)
        subsets = {
            name: {key: value for key, value in own.items() if key not in settings}
            for name, own in self.subsets.items()
        }
        return replace(self, rules=rules, subsets=subsets)

    def metric(self, name: str | None = None) -> Metric:
        """A metric by its key or its heading, or else the headline."""
        if not name:
            return self.metrics[0]
        known: dict[str, Metric] = {}
        for metric in self.metrics:
            known.setdefault(metric.heading, metric)
            known.setdefault(metric.key, metric)
        return known[choose(name, known, f"{self.name} metric")]

    def subset(self, name: str | None = None) -> str:
        """A subset's official name, or else the default subset's."""
        if not name:
            return next(iter(self.subsets))
        aliases = {alias.casefold(): subset for alias, subset in self.subset_aliases.items()}
        if name not in self.subsets:
            if name.casefold() in self.two_senses:
                raise self._which_sense(name)
            name = aliases.get(name.casefold(), name)
        return choose(name, self.subsets, f"{self.name} subset")

    def refuse_mixed_names(self, names: Sequence[str | None]) -> None:
        """Beside the papers' Day or Night, the official name All is not sure to be meant."""
        are_papers = {"day", "night"} & {name.casefold() for name in names if name}
        if are_papers and "All" in names and "all" in self.two_senses:
            raise self._which_sense("All", " If you mean All, write Reasonable-day and -night.")

    def _which_sense(self, name: str, more: str = "") -> InputError:
        senses = self.two_senses[name.casefold()]
        choices = "; ".join(f"{subset} for {meaning}" for subset, meaning in senses.items())
        return InputError(f"Papers use the name {name!r} in several senses. Give {choices}.{more}")

    def heading(self, subset: str) -> str:
        """Its name or, where that could be taken for another subset's, what it is."""
        return (
            self.subset_headings.get(subset, subset)
            if subset.casefold() in self.two_senses
            else subset
        )

    def idle_settings(self, rules: Rules) -> dict[str, str]:
        """The settings that can have no effect, each with the reason."""
        read = {name for metric in self.metrics for name in metric.reads}
        unread = dict.fromkeys(_METRIC_SETTINGS - read, "none of its metrics depends on that")
        return unread | rules.idle_settings()

    def refuse_idle(self, settings: Settings, rules: Rules) -> None:
        idle = self.idle_settings(rules)
        for name in settings:
            name = name.replace("-", "_").lower()
            if name in idle and getattr(rules, name) != getattr(self.rules, name):
                raise InputError(
                    f"{setting(name)} has no effect under the protocol {self.name}: {idle[name]}."
                )

    def code_digest(self) -> str:
        """Of all that decides the scores but the values of the settings."""
        metrics = [(metric.key, metric.of_classes, metric.overall) for metric in self.metrics]
        return digest([type(self.rules), self.rules.procedure, metrics, self.adapt])


def digest(value: object) -> str:
    return hashlib.sha256(_describe(value).encode()).hexdigest()[:_DIGEST_LENGTH]


def _describe(value: Any) -> str:
    """Like repr, but without the memory addresses that differ from run to run."""
    if isinstance(value, tuple | list):
        return f"({', '.join(map(_describe, value))})"
    if isinstance(value, dict):
        return _describe(sorted(value.items()))
    if isinstance(value, partial):
        return _describe([value.func, value.args, value.keywords])
    if hasattr(value, "__qualname__"):
        return value.__qualname__
    if is_dataclass(value):
        return _describe([type(value), vars(value)])
    return repr(value)

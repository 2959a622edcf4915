"""What the name of a column stands for: TRUTH:SUBSET:METRIC, or a [column] of the file."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeVar

from caltech_eval.benchmarks.registry import PROTOCOLS
from caltech_eval.engine.operating_points import Criterion, only_criterion
from caltech_eval.errors import InputError
from caltech_eval.evaluation.evaluate import subset_for
from caltech_eval.evaluation.slices import Slice, slices_of
from caltech_eval.messages import choose, listed, spell
from caltech_eval.paper.contents import ColumnRecipe
from caltech_eval.paper.keys import at
from caltech_eval.paper.truths import Truths, refuse_idle_settings
from caltech_eval.scoring.metrics import find_metric
from caltech_eval.scoring.protocol import Metric, Protocol
from caltech_eval.scoring.result import DETECTOR_SETTINGS, Result
from caltech_eval.scoring.rules import Settings
from caltech_eval.scoring.selection import Selection

Value = TypeVar("Value")
UNKNOWN_METRIC = "score"  # the key of one that no protocol has, so that no way is the better


class ScoreColumn(NamedTuple):
    """A column of scores."""

    truth: str
    subset: str
    metric: Metric
    typed_subset: str
    settings: Settings  # the ground truth's, and then the column's own
    slice: Slice = Slice()
    # Of a named column
    name: str = ""
    scores_of: str = ""  # the named column that has set its settings, its metric or its point
    criteria: tuple[Criterion, ...] = ()
    heading: str | None = None
    minus: str = ""  # the row whose score is subtracted

    def __str__(self) -> str:
        """Columns with the same scores have the same text."""
        if self.scores_of:
            return self._with_slice(self.scores_of)
        parts = [self.truth, self._with_slice(self.subset), self.metric.heading]
        return ":".join(parts).rstrip(":")

    @property
    def label(self) -> str:
        """It tells the columns of one table apart."""
        return self._with_slice(self.name) if self.name else str(self)

    def refuse_difference(self) -> None:
        if self.minus:
            raise InputError(f"{self.name} is a difference, which only a table shows.")

    def _with_slice(self, text: str) -> str:
        return f"{text}[{self.slice}]" if self.slice.values else text


class PaperColumns:
    def __init__(self, truths: Truths) -> None:
        self.truths = truths
        self.paper = truths.paper
        self.facts = list(dict.fromkeys(name for own in self.paper.facts.values() for name in own))

    def fact(self, text: str) -> str | None:
        """The heading of the fact that is meant, if one is."""
        if text in self.paper.truths or text in self.paper.columns:
            return None
        return next((one for one in self.facts if one.casefold() == text.casefold()), None)

    def find(self, text: str, made_from: tuple[str, ...] = ()) -> ScoreColumn:
        if self.fact(text):
            raise InputError(f"{text} is a fact, and a score is needed here.")
        if text in made_from:
            raise InputError(f"The column {text} is made from itself.")
        if text in self.paper.columns:
            return self._named(text, made_from)
        parts = [part.strip() for part in text.split(":")]
        if len(parts) > 3:
            raise InputError(f"{text!r} is not TRUTH:SUBSET or TRUTH:SUBSET:METRIC.")
        truth, subset, metric = [*parts, "", ""][:3]
        if len(parts) == 1 and truth.casefold() not in map(str.casefold, self.paper.truths):
            choices = listed([*self.paper.truths, *self.paper.columns, *self.facts], 24)
            raise InputError(f"{text!r} is no [truth], [column] or fact. Choose from: {choices}.")
        truth = choose(truth, self.paper.truths, "[truth]")
        settings = self.paper.truths[truth].settings
        protocol = self.truths.protocol(truth)
        if protocol is None:
            return ScoreColumn(truth, subset, _metric_of_any_protocol(metric), subset, settings)
        boxes = self.truths.boxes(truth) if self.truths.has_boxes(truth) else None
        official = subset_for(subset, protocol, boxes)
        return ScoreColumn(truth, official, protocol.metric(metric), subset or official, settings)

    def _named(self, name: str, made_from: tuple[str, ...]) -> ScoreColumn:
        recipe, own_settings = self.paper.columns[name]
        with at("column", name, "score"):
            base = self.find(recipe.score, (*made_from, name))
            if base.minus:
                raise InputError(f"{recipe.score} is a difference already.")
        column = base._replace(name=name, heading=recipe.heading, minus=recipe.minus or "")
        with at("column", name):
            if not (own_settings or recipe.criteria or recipe.metric):
                return column
            protocol = self.truths.protocol(base.truth)
            if protocol is None:
                raise InputError(f"Give [truth.{base.truth}] a protocol, whose settings these are.")
            refuse_idle_settings(protocol, own_settings)
            return column._replace(
                metric=_metric_of(recipe, base, protocol),
                settings=_joined(base.settings, own_settings),
                scores_of=name,
                criteria=recipe.criteria or base.criteria,
            )

    def with_slices(self, texts: Sequence[str]) -> list[list[ScoreColumn]]:
        """Each column, and after it the slices that its ground truth's `by` asks for."""
        wholes = list(map(self.find, texts))
        for truth in dict.fromkeys(column.truth for column in wholes):
            if protocol := self.truths.protocol(truth):
                protocol.refuse_mixed_names([c.typed_subset for c in wholes if c.truth == truth])
        return [[whole, *self._slices(whole)] for whole in wholes]

    def _slices(self, whole: ScoreColumn) -> list[ScoreColumn]:
        by = self.paper.truths[whole.truth].by
        if not by:
            return []
        blank = self.blank_result(whole)
        with at("truth", whole.truth, "by"):
            return [whole._replace(slice=one) for one in slices_of(blank, by)]

    def blank_result(self, column: ScoreColumn) -> Result:
        with at("column", column.scores_of) if column.scores_of else at("truth", column.truth):
            return self.truths.blank_result(
                column.truth, column.subset, column.settings, column.slice
            )

    def changes(self, column: ScoreColumn) -> str:
        """Its settings, where they are not those of the subset."""
        if not self.truths.has_boxes(column.truth):
            return ""
        whole = self.blank_result(column._replace(slice=Slice()))
        unstated = [
            f"{name}={spell(value)}" for name, value in detector_settings(column.settings).items()
        ]
        return ", ".join(filter(None, [whole.stated_changes, *unstated]))

    def description(self, column: ScoreColumn) -> str:
        """In words, for a reader."""
        title = self.truths.title(column.truth) or column.truth
        subset = f" {column.subset}" if self.truths.has_subsets(column.truth) else ""
        place = f"{title}{subset} ({column.metric.heading})"
        return ", ".join(filter(None, [place, self.changes(column)]))

    def by_label(self, table: Mapping[str, Value], *keys: str) -> dict[str, Value]:
        """The table under the columns' full names, since one column has several spellings."""
        by_label = {}
        for text, value in table.items():
            with at(*keys, text):
                label = self.fact(text) or self.find(text).label
                if label in by_label:
                    raise InputError("Another key means the same column. Keep one.")
            by_label[label] = value
        return by_label


def detector_settings(settings: Settings) -> Settings:
    """Those that a result's title leaves out, since they are mostly one detector's own."""
    return {name: settings[name] for name in DETECTOR_SETTINGS if name in settings}


def _metric_of_any_protocol(name: str) -> Metric:
    for protocol in PROTOCOLS.values():
        for metric in protocol.metrics:
            if metric.heading.casefold() == name.casefold():
                return metric
    return Metric(UNKNOWN_METRIC, name, None)


def _metric_of(recipe: ColumnRecipe, base: ScoreColumn, protocol: Protocol) -> Metric:
    if not recipe.criteria and not recipe.metric:
        return base.metric
    if not recipe.criteria:
        return find_metric(recipe.metric, protocol, base.criteria)
    criterion = only_criterion(recipe.criteria, "A column")
    usual = "miss rate" if protocol.metric().lower_is_better else "recall"
    if criterion.kind == "best_f1":
        usual = "F1"
    metric = find_metric(recipe.metric or usual, protocol, [criterion])
    over_whole_curve = metric if recipe.score.count(":") < 2 else base.metric
    if over_whole_curve in protocol.metrics:
        raise InputError(
            f"{over_whole_curve.heading} is over the whole curve, so {criterion} has no effect. "
            'At a point, metric is "miss rate", "recall", "precision" or "F1".'
        )
    return metric


def _joined(settings: Settings, own: Settings) -> Settings:
    """A column's own value replaces that of its ground truth, but all the conditions hold."""
    selection, _ = Selection.split_from(own)
    others = {name: value for name, value in own.items() if name != "where"}
    return Slice(conditions=selection.conditions).narrow({**settings, **others})

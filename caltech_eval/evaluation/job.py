"""Several detectors on several subsets of one ground truth, from their paths."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from caltech_eval.benchmarks.registry import find_protocol
from caltech_eval.boxes import Decision, Detections, GroundTruth
from caltech_eval.engine.operating_points import Criterion
from caltech_eval.errors import InputError
from caltech_eval.evaluation.damage import refuse_damage
from caltech_eval.evaluation.evaluate import evaluate_with, protocol_for, sliced, subset_for
from caltech_eval.files.file import Path
from caltech_eval.files.source import distinct_names
from caltech_eval.loading.detections import read_detections
from caltech_eval.loading.options import Options, options_for, refuse_idle_options
from caltech_eval.loading.truth import read_truth
from caltech_eval.messages import listed, option
from caltech_eval.progress import steps
from caltech_eval.scoring.metrics import find_metric
from caltech_eval.scoring.protocol import Protocol
from caltech_eval.scoring.result import Result, Slices
from caltech_eval.scoring.rules import Settings


def say_nothing(*notes: str) -> None:
    pass


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Job:
    """The ground truth is loaded once, and one detector's boxes are in memory at a time."""

    truth_path: Path
    paths: Sequence[Path] = ()
    truth_options: Options = field(default_factory=Options)
    options: Options = field(default_factory=Options)  # for the detections
    shared: Options = field(default_factory=Options)  # for whichever input they apply to

    protocol_name: str | Protocol | None = None
    subset_names: Sequence[str] = ()
    all_subsets: bool = False
    settings: Settings = field(default_factory=dict)
    by: Sequence[str] = ()  # the attributes to slice by
    as_is: bool = False  # score results that look damaged
    metric: str | None = None
    criteria: tuple[Criterion, ...] = ()  # the operating points

    say: Callable[..., None] = say_nothing  # gets the notes on how each input was read

    # Of each detector that has been loaded; None for one without boxes.
    _decisions_of: dict[Path, Sequence[Decision] | None] = field(default_factory=dict, init=False)

    @cached_property
    def truth(self) -> GroundTruth:
        if self.protocol_name:
            find_protocol(self.protocol_name)  # a misspelt name is reported before the slow part
        own = self.truth_options
        for_detections = self.options.given()
        if not self.paths and own.variable is None:  # there is no other file that it could mean
            own = replace(own, variable=for_detections.pop("variable", None))
        truth = self._load_truth(self.truth_path, own)
        where = str(self.truth_path)
        refuse_idle_options(own, truth.decisions, where, of_truth=True)
        if not self.paths:
            refuse_idle_options(self.shared, truth.decisions, where)
            for name in for_detections:
                raise InputError(f"{option(name)} is for detections, and there are none.")
        if self.shared.unannotated == "empty" and len(self.paths) > 1:
            # All the detectors must be scored on the same images, whichever of them names one.
            for path in self.paths:
                truth = truth.for_images_of(read_detections(path, truth, self.detection_options))
        return truth

    def load_other_truth(self, path: Path) -> GroundTruth:
        """Another version of the annotations, for the same images."""
        given = self.truth_options.given()
        same_images = {name: given[name] for name in options_for("truth") if name in given}
        return self._load_truth(path, Options(**same_images))

    def _load_truth(self, path: Path, own: Options) -> GroundTruth:
        # A column's number is the detections', since the two files seldom have the same columns.
        by_heading: dict[str, list[str]] = {}
        for role, column in self.shared.column_choices:
            if not column.isdecimal():
                by_heading.setdefault(role, []).append(column)
        options = replace(
            own,
            shared_classes=self.shared.classes,
            columns={**by_heading, **(own.columns or {})},
            truncate=self.shared.truncate,
            unannotated=self.shared.unannotated,
        )
        truth = read_truth(path, options)
        self.say(*truth.notes)
        return truth

    @property
    def detection_options(self) -> Options:
        return replace(self.options, **self.shared.given())

    def load(self, path: Path) -> Detections:
        detections = read_detections(path, self.truth, self.detection_options)
        self._decisions_of[path] = detections.decisions if len(detections) else None
        if self._decisions_of.keys() >= set(self.paths):
            self._refuse_idle_options()
        self.say(*detections.notes)
        return detections

    def _refuse_idle_options(self) -> None:
        """An option must act on at least one input. It cannot be blamed for an empty file."""
        if None in self._decisions_of.values():
            return
        decisions = [one for own in self._decisions_of.values() for one in own or ()]
        where = listed(self.paths, 2)
        refuse_idle_options(self.options, decisions, where)
        decisions += self.truth.decisions
        refuse_idle_options(self.shared, decisions, f"{self.truth_path} or {where}")

    @property
    def protocol(self) -> Protocol:
        return protocol_for(self.protocol_name, self.truth)

    @cached_property
    def subsets(self) -> list[str]:
        if self.all_subsets and self.subset_names:
            raise InputError(f"Give {option('subset')} or {option('all_subsets')}, not both.")
        if self.all_subsets and not self.truth.filtered_for:
            return list(self.protocol.subsets)
        names: Sequence[str | None] = self.subset_names or [None]
        self.protocol.refuse_mixed_names(names)
        if self.all_subsets:
            names = self.truth.subset_lists or names
        return list(dict.fromkeys(subset_for(name, self.protocol, self.truth) for name in names))

    @property
    def only_subset(self) -> str:
        self._need_one_subset()
        return self.subsets[0]

    def _need_one_subset(self) -> None:
        if len(self.subsets) > 1:
            raise InputError(
                f"This works on one subset at a time. Give a single {option('subset')}."
            )

    def scored(self, names: Sequence[str] = ()) -> Iterator[tuple[Detections, Result]]:
        """Each detector on each subset, and after each subset its slices."""
        if names and not len(names) == len(set(names)) == len(self.paths):
            raise InputError(
                f"Give one distinct {option('name')} for each of the {len(self.paths)} detectors, "
                "in their order."
            )
        # A misspelt name is reported before the slow part.
        find_metric(self.metric, self.protocol, self.criteria)
        names = names or distinct_names(self.paths)
        for path, name in zip(steps(self.paths, "Detector"), names, strict=True):
            detections = self.load(path)
            for subset in steps(self.subsets, "Subset"):
                result = evaluate_with(self.truth, detections, self.protocol, subset, self.settings)
                # It is renamed only now: a name can set the height factor, and a legend must not.
                result = replace(result, detector=name, criteria=self.criteria)
                if subset == self.subsets[0] and not self.as_is:
                    refuse_damage(result)
                yield detections, result
                for one in sliced(result, self.truth, detections, self.settings, self.by):
                    yield detections, one
                del result  # so that two results' boxes are never in memory together

    def results(self, names: Sequence[str] = ()) -> list[Result]:
        """Each holds its slices."""
        groups: list[list[Result]] = []
        for _, result in self.scored(names):
            if not result.slice:
                groups.append([])
            groups[-1].append(result)
        return [replace(whole, slices=Slices(slices)) for whole, *slices in groups]

    def results_on_only_subset(self, names: Sequence[str] = ()) -> list[Result]:
        self._need_one_subset()
        return self.results(names)

"""dbEval.m: data-USA/annotations and data-USA/res/* in, results/UsaTestRocReasonable.txt out."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from math import isnan
from pathlib import Path

from caltech_eval.analysis.panels import Axes, Panel, Subject
from caltech_eval.analysis.plot_lines import PlotLine, RunCurves, best_first, class_line
from caltech_eval.benchmarks.caltech import CLASSICS
from caltech_eval.boxes.images import VIDEOS_PER_SET
from caltech_eval.errors import InputError
from caltech_eval.evaluation.damage import missing_files
from caltech_eval.evaluation.evaluate import evaluate
from caltech_eval.files.input_log import log_input
from caltech_eval.files.writing import Written
from caltech_eval.formats.common.frame_names import known_frames
from caltech_eval.loading.detections import load_detections
from caltech_eval.loading.truth import load_ground_truth
from caltech_eval.loading.videos import find_dataset
from caltech_eval.messages import choose, option
from caltech_eval.output.figure_options import FigureOptions
from caltech_eval.output.figures import render
from caltech_eval.output.plots import figure_of
from caltech_eval.scoring.result import Result

_KIT_FPPI = (2e-4, 50)
_KIT_WIDTH = 5  # in inches


@dataclass(frozen=True, kw_only=True)
class DbEval:
    """The settings that users edit at the top of dbEval.m."""

    root: Path
    experiments: Sequence[str]
    algorithms: Sequence[str] = ()
    precision_recall: bool = False
    per_algorithm: bool = False
    curves: int = 15
    plot_formats: Sequence[str] = ("pdf",)
    bug_for_bug: bool = False
    say: Callable[[str], None]

    def files(self, dataset_name: str) -> Iterator[Written]:
        """plotExps: a text file of scores and a plot, for each experiment or each algorithm."""
        lines_of_plot: dict[str, list[PlotLine]] = {}
        for result in self._results(dataset_name):
            metric = Subject(precision_recall=self.precision_recall).metric_of(result)
            name = result.subset if self.per_algorithm else result.detector
            line = class_line(name, [RunCurves.of(result, metric, with_f1=False)], 0, metric)
            plot_name = result.detector if self.per_algorithm else result.subset
            lines_of_plot.setdefault(plot_name, []).append(line)

        kit_name = find_dataset(dataset_name).name
        part = dataset_name[len(kit_name) :]  # as in UsaTest02
        kind = "Pr" if self.precision_recall else "Roc"
        axes: Axes = "precision-recall" if self.precision_recall else "fppi"
        options = FigureOptions(
            width=_KIT_WIDTH, xlim=None if self.precision_recall else _KIT_FPPI, decimals=0
        )
        for plot_name, lines in lines_of_plot.items():
            stem = f"{kit_name}{part}{kind}{plot_name}"
            yield f"{stem}.txt", "".join(map(_score_line, lines))
            figure = figure_of([Panel("", self.shown(lines), axes)], options)
            for suffix in dict.fromkeys(self.plot_formats):
                yield f"{stem}.{suffix}", render(figure, suffix)

    def shown(self, lines: list[PlotLine]) -> list[PlotLine]:
        """VJ and HOG, the best, and then the next best up to the number of curves."""
        ranked = [line.name for line in best_first(lines, not self.precision_recall)]
        pinned = [name for name in ranked if name in CLASSICS]
        others = [name for name in ranked if name not in pinned]
        room = max(self.curves - len(pinned), 0)
        names = {*pinned, *others[:room], ranked[0]}
        return [line for line in lines if line.name in names]

    def _results(self, dataset_name: str) -> Iterator[Result]:
        folder = self.root / find_dataset(dataset_name).folder
        if not (folder / "annotations").exists() or not (folder / "res").is_dir():
            raise InputError(
                f"{folder} lacks annotations or res. Run this where {folder.name} is, "
                f"or give {option('root')}."
            )
        truth = load_ground_truth(folder / "annotations", dataset=dataset_name)
        first_set = known_frames(truth.images).video[0] // VIDEOS_PER_SET
        for name, path in self._detectors(folder / "res", f"set{first_set:02}").items():
            detections = replace(load_detections(path, truth), name=name)
            self.say(detections.notes[0])
            for finding in missing_files(detections):
                raise InputError(f"{path}: {finding.message}")
            for experiment in dict.fromkeys(self.experiments):
                result = evaluate(
                    truth,
                    detections,
                    "caltech",
                    experiment,
                    bug_for_bug=self.bug_for_bug,
                    as_is=True,
                )
                for note in result.notes:
                    self.say(note)
                yield result

    def _detectors(self, folder: Path, first_set: str) -> dict[str, Path]:
        log_input(folder)
        visible = [path for path in sorted(folder.iterdir()) if not path.name.startswith(".")]
        paths = {path.stem: path for path in visible if path.suffix == ".zip"}
        paths |= {path.name: path for path in visible if path.is_dir() and path.name[0] != "_"}
        if self.algorithms:
            names = [choose(name, paths, "algorithm") for name in self.algorithms]
            return {name: paths[name] for name in names}

        found = {}
        for name, path in sorted(paths.items()):
            sets = (part.name.lower() for part in path.rglob("[sS]*[0-9]"))
            if path.is_file() or first_set in sets:
                found[name] = path
            else:
                self.say(f"{name} is left out: it has no {first_set} folder.")
        if not found:
            raise InputError(
                f"{folder} has no detector with a {first_set} folder. "
                f"Add one, as res/Name/{first_set}."
            )
        return found


def _score_line(line: PlotLine) -> str:
    value = "NaN" if isnan(line.value) else f"{line.value:.6f}"
    return f"{line.name} {value}\n"

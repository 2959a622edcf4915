"""dbEval.m: data-USA/annotations and data-USA/res/* in, results/UsaTestRocReasonable.txt and its plot out."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from caltech_eval.analysis.lines import Line, Panel, panel, worst_first
from caltech_eval.errors import InputError, choose
from caltech_eval.formats.caltech_datasets import find_dataset
from caltech_eval.formats.loading import load_detections, load_ground_truth
from caltech_eval.formats.writing import Written
from caltech_eval.output.figures import render
from caltech_eval.output.plots import figure_of
from caltech_eval.protocols.evaluation import evaluate

_ALWAYS_SHOWN = ("VJ", "HOG")


@dataclass(frozen=True, kw_only=True)
class Run:
    """The settings that users edit at the top of dbEval.m."""

    root: Path
    experiments: Sequence[str]
    algorithms: Sequence[str] = ()
    precision_recall: bool = False
    per_algorithm: bool = False
    curves: int = 15
    plot_formats: Sequence[str] = ("pdf",)
    bug_for_bug: bool = False

    def files(self, dataset_name: str, say: Callable[[str], None]) -> Iterator[Written]:
        groups: dict[str, list[Line]] = {}
        for algorithm, experiment, line in self._lines(dataset_name, say):
            group, name = (algorithm, experiment) if self.per_algorithm else (experiment, algorithm)
            groups.setdefault(group, []).append(line._replace(name=name))
        kit_name = find_dataset(dataset_name).name
        for group, lines in groups.items():
            stem = f"{kit_name}{dataset_name[len(kit_name) :]}{'Pr' if self.precision_recall else 'Roc'}{group}"
            yield f"{stem}.txt", "".join(f"{line.name} {f'{line.value:.6f}'.replace('nan', 'NaN')}\n" for line in lines)
            figure = figure_of(
                [Panel("", self.shown(lines), "precision-recall" if self.precision_recall else "fppi")], decimals=0
            )
            yield from ((f"{stem}.{kind}", render(figure, kind)) for kind in self.plot_formats)

    def shown(self, lines: list[Line]) -> list[Line]:
        """VJ and HOG, the best, and then the next best up to the number of curves."""
        best_first = worst_first(lines, self.precision_recall)[::-1]
        pinned = [line.name for line in lines if line.name in _ALWAYS_SHOWN]
        names = list(dict.fromkeys(pinned + [line.name for line in best_first]))[: max(self.curves, len(pinned))]
        return [line for line in lines if line.name in (*names, best_first[0].name)]

    def _lines(self, dataset_name: str, say: Callable[[str], None]) -> Iterator[tuple[str, str, Line]]:
        dataset = find_dataset(dataset_name)
        folder = self.root / dataset.folder
        if not (folder / "annotations").exists() or not (folder / "res").is_dir():
            raise InputError(f"{folder} lacks annotations or res. Run this where {dataset.folder} is, or give --root.")
        truth = load_ground_truth(folder / "annotations", dataset=dataset_name)
        assert truth.images.frames is not None
        first_set = f"set{truth.images.frames.video[0] // 1000:02}"
        found = {path.stem: path for path in sorted((folder / "res").glob("*.zip")) if path.name[0] != "."}
        found |= {path.name: path for path in (folder / "res").iterdir() if path.is_dir() and path.name[0] not in "._"}
        names = [name if name in found else choose(name, found, "algorithm") for name in self.algorithms]
        for name in () if names else sorted(found):
            if found[name].is_file() or any(part.name.lower() == first_set for part in found[name].rglob("[sS]*[0-9]")):
                names.append(name)
            else:
                say(f"{name} is left out: it has no {first_set} folder.")
        if not names:
            raise InputError(
                f"{folder / 'res'} has no detector with a {first_set} folder. Add one, as res/Name/{first_set}."
            )
        for name in dict.fromkeys(names):
            detections = replace(load_detections(found[name], truth), name=name)
            say(detections.notes[0])
            for experiment in self.experiments:
                result = evaluate(truth, detections, "caltech", experiment, bug_for_bug=self.bug_for_bug)
                for note in result.notes:
                    say(note)
                yield name, result.subset, panel([result], self.precision_recall).lines[0]

"""A paper file's frames with their boxes."""

from collections.abc import Sequence
from dataclasses import replace

from caltech_eval.analysis.runs import badness
from caltech_eval.errors import InputError
from caltech_eval.output.drawing import CaptionedFigure, drawing_of
from caltech_eval.output.figure_options import FigureOptions
from caltech_eval.paper.contents import DrawingRecipe
from caltech_eval.paper.detector_runs import Run
from caltech_eval.paper.keys import at
from caltech_eval.paper.score_columns import ScoreColumn
from caltech_eval.paper.scorebook import Scorebook


def drawing(
    name: str, recipe: DrawingRecipe, options: FigureOptions, book: Scorebook
) -> CaptionedFigure:
    with at("figure", name, "panels"):
        if len(recipe.panels) > 1:
            raise InputError("Frames are drawn on one subset. Give a single panel.")
        column = book.columns.find(recipe.panels[0])
        column.refuse_difference()
    results = []
    changes = book.columns.changes(column)
    remarks = [f"Scored with {changes}."] if changes else []
    with at("figure", name, "rows"):
        having = [row for row, one in book.paper.detectors.items() if column.truth in one.files]
        for row in (row for group in book.names(recipe.rows or having) for row in group):
            if row not in having:
                raise InputError(f"{row} has no files on {column.truth}, so it has no boxes.")
            runs = book.score(row, column).runs
            run = _middle(runs, column)
            if len(runs) > 1:
                remarks.append(f"{row} is the middle one of {len(runs)} runs.")
            files = book.files(row, column.truth)
            results.append(replace(files.result(run, files.detections(run), column), detector=row))
    images = [recipe.image] if isinstance(recipe.image, str) else recipe.image
    with at("figure", name):
        pictures = book.truths.whole_path(recipe.pictures)
        figure, caption = drawing_of(
            results, pictures, options, images, recipe.frames, recipe.criteria
        )
    return CaptionedFigure(figure, " ".join([caption, *remarks]))


def _middle(runs: Sequence[Run], column: ScoreColumn) -> Run:
    """By score, so that no lucky run stands for the method. Of two, the worse."""
    metric = column.metric

    def score(run: Run) -> float:
        return badness(run.summaries[str(column)].metrics[metric.key], metric.lower_is_better)

    return sorted(runs, key=score)[len(runs) // 2]

import click

from caltech_eval.analysis.scoreboard import Extras, scoreboard
from caltech_eval.cli import options
from caltech_eval.cli.console import say, show, show_json
from caltech_eval.cli.inputs import box_command
from caltech_eval.evaluation.job import Job
from caltech_eval.output.scores import class_table, flat_table, score_table


@box_command()
@options.json_option
@options.table_option
@options.name_option
@options.baseline_options
@click.option("--per-class", is_flag=True, help="A table of the classes, with the best F1.")
@click.option("--score", type=float, help="Also give precision, recall and F1 at this threshold.")
@click.option("--interval", "with_interval", is_flag=True, help="Add a 95% bootstrap interval.")
@options.resampling_options
def command(
    job: Job,
    as_json: bool,
    style: str,
    names: tuple[str, ...],
    baselines: bool,
    baseline: tuple[str, ...],
    per_class: bool,
    score: float | None,
    with_interval: bool,
    resamples: int,
    seed: int,
) -> None:
    """Give the benchmark's score for each detector.

    TRUTH and each of DETECTIONS may be a file, a folder or an archive, in any known format.

    \b
    Example:
      caltech-eval evaluate data-USA/annotations data-USA/res/* --subset Reasonable --subset All
    """
    if not with_interval:
        options.refuse_given(["resamples", "seed"], "without --interval")
    if as_json:
        options.refuse_given(["style"], "with --json")
    elif style == "csv":
        options.refuse_given(["per_class", "score"], "with --table csv. Use --json")
    extras = Extras(
        baselines=options.wanted_baselines(baselines, baseline),
        per_class=per_class,
        best_f1=as_json,
        score=score,
        with_interval=with_interval,
        resamples=resamples,
        seed=seed,
    )
    board = scoreboard(job, names, extras)

    if as_json:
        say(*board.notes)
        show_json({"results": board.summaries})
    elif style == "csv":
        say(*board.notes)
        show([flat_table(board.summaries)], style)
    else:
        classes = [class_table(one, board.metrics) for one in board.own if board.shows_classes]
        scores = score_table(board.summaries, board.metrics, upright=style == "text")
        show([*classes, scores], style)

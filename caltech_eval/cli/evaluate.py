import sys
from typing import Any, get_args

import click

from caltech_eval.analysis.requirements import Requirement, judge
from caltech_eval.analysis.scoreboard import Extras, Order, Scoreboard, scoreboard
from caltech_eval.cli import options
from caltech_eval.cli.console import say, show, show_json
from caltech_eval.cli.inputs import box_command
from caltech_eval.evaluation.job import Job
from caltech_eval.output.scores import requirement_lines, score_table
from caltech_eval.output.spreadsheets import flat_class_table, flat_table
from caltech_eval.output.tables import Table
from caltech_eval.output.thresholds import class_table, threshold_table


@box_command(main=("subset", "protocol", "baselines", "style", "as_json", "per_class"))
@options.json_option
@options.table_option
@options.name_option
@options.baseline_options
@options.decimals_option
@click.option(
    "--sort",
    "order",
    type=click.Choice(get_args(Order), case_sensitive=False),
    help="By default as given, with epoch2 before epoch10; by score if there are baselines.",
)
@click.option("--summary", "of_runs", is_flag=True, help="Add the best, the mean and the sd.")
@click.option("--per-class", is_flag=True, help="A table of the classes, with the best F1.")
@click.option("--score", type=float, help="Also give TP, FP, FN and F1 at this threshold.")
@click.option(
    "--precision",
    type=click.FloatRange(0, 1),
    metavar="FRACTION",
    help="Also give the threshold with the best recall at this precision.",
)
@click.option(
    "--require",
    multiple=True,
    metavar="CONDITION",
    help="Exit with 1 unless it holds, in %: 'MR-2<=10', 'car:AP>=50', or '*:AP>=20' for all.",
)
@click.option("--interval", "with_interval", is_flag=True, help="Add a 95% bootstrap interval.")
@options.resampling_options
def command(
    job: Job,
    as_json: bool,
    style: str,
    names: tuple[str, ...],
    baselines: bool,
    baseline: tuple[str, ...],
    decimals: int,
    order: Order | None,
    require: tuple[str, ...],
    **wanted: Any,
) -> None:
    """Give the benchmark's score for each detector.

    TRUTH and each of DETECTIONS may be a file, a folder or an archive, in any known format.

    \b
    Example:
      caltech-eval evaluate data-USA/annotations data-USA/res/* --subset Reasonable --subset All
    """
    rivals = options.wanted_baselines(baselines, baseline)
    extras = Extras(baselines=rivals, best_f1=as_json, **wanted)
    _refuse_idle_options(extras, as_json, style)
    requirements = [
        Requirement.parse(text, job.protocol, extras.score is not None) for text in require
    ]
    board = scoreboard(job, names, extras)
    verdicts = judge(requirements, board.own)

    if as_json or style == "csv":
        say(*board.notes)
    if as_json:
        more = {"summary": board.runs, "requirements": verdicts}
        show_json({"results": board.summaries(order)} | {k: v for k, v in more.items() if v})
    elif style == "csv" and extras.per_class:
        show([flat_class_table(board.summaries(order))], style)
    elif style == "csv":
        show([flat_table(board.summaries(order), board.runs)], style)
    else:
        show(_tables(board, extras, order, decimals, upright=style == "text"), style)
    say(*requirement_lines(verdicts))
    if not all(verdict.met for verdict in verdicts):
        sys.exit(1)


def _refuse_idle_options(extras: Extras, as_json: bool, style: str) -> None:
    if not extras.with_interval:
        options.refuse_given(["resamples", "seed"], "without --interval")
    if as_json:
        options.refuse_given(["style", "decimals"], "with --json")
    elif style == "csv":
        options.refuse_given(["decimals"], "with --table csv, which has every digit")
        if extras.per_class:
            idle = ["baselines", "baseline", "of_runs", "with_interval"]
            options.refuse_given(idle, "on a CSV table of the classes")


def _tables(
    board: Scoreboard, extras: Extras, order: Order | None, decimals: int, upright: bool
) -> list[Table]:
    summaries = board.summaries(order or ("score" if board.baselines else None))
    has_threshold = extras.score is not None or extras.precision is not None
    tables = []
    for summary in summaries:
        if board.shows_classes and not summary.baseline:
            tables.append(class_table(summary, board.metrics, decimals))
        if (has_threshold or extras.per_class) and not summary.baseline:
            tables.append(threshold_table(summary, decimals))
    return [*tables, score_table(summaries, board.metrics, decimals, board.runs, upright)]

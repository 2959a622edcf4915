import sys
from collections.abc import Iterator
from typing import Any, get_args

import click

from caltech_eval.analysis.requirements import Requirement
from caltech_eval.analysis.scoreboard import Extras, RowOrder, Scoreboard, scoreboard
from caltech_eval.analysis.summary import Summary
from caltech_eval.cli import shared_options
from caltech_eval.cli.console import say, show, show_json
from caltech_eval.cli.inputs import box_command
from caltech_eval.evaluation.job import Job
from caltech_eval.output.scores import requirement_lines, score_table
from caltech_eval.output.slice_table import slice_tables
from caltech_eval.output.spreadsheets import flat_class_table, flat_table
from caltech_eval.output.tables import PrintedTable
from caltech_eval.output.thresholds import class_table, threshold_table


@box_command(
    main=("subset", "protocol", "baselines", "style", "as_json", "per_class"), at_point=True
)
@shared_options.json_option
@shared_options.table_option
@shared_options.name_option
@shared_options.baseline_options
@shared_options.decimals_option
@click.option(
    "--sort",
    "order",
    type=click.Choice(get_args(RowOrder), case_sensitive=False),
    help="By default as given, with epoch2 before epoch10; by score if there are baselines.",
)
@click.option("--summary", "of_runs", is_flag=True, help="Add the best, the mean and the sd.")
@click.option("--per-class", is_flag=True, help="A table of the classes, with the best F1.")
@click.option(
    "--require",
    multiple=True,
    metavar="CONDITION",
    help='Exit with 1 unless it holds, in %: "MR-2<=10", "car:AP>=50", or "*:AP>=20" for all.',
)
@click.option("--interval", "with_interval", is_flag=True, help="Add a 95% bootstrap interval.")
@shared_options.resampling_options
def command(
    job: Job,
    as_json: bool,
    style: str,
    names: tuple[str, ...],
    baselines: bool,
    baseline: tuple[str, ...],
    decimals: int,
    order: RowOrder | None,
    require: tuple[str, ...],
    **wanted: Any,
) -> None:
    """Give the benchmark's score for each detector.

    TRUTH and each of DETECTIONS may be a file, a folder or an archive, in any known format.

    \b
    Example:
      caltech-eval evaluate data-USA/annotations data-USA/res/* --subset Reasonable --subset All
    """
    baseline_names = shared_options.wanted_baselines(baselines, baseline)
    requirements = [Requirement.parse(text, job.protocol, job.criteria) for text in require]
    extras = Extras(baseline_names, best_f1_beside_ap=as_json, requirements=requirements, **wanted)
    _refuse_idle_options(extras, as_json, style)
    board = scoreboard(job, names, extras)

    if as_json or style == "csv":
        say(*board.notes)
    if as_json:
        more = {"summary": board.runs, "requirements": board.gate.verdicts}
        results = [summary.as_json() for summary in board.summaries(order)]
        show_json({"results": results} | {k: v for k, v in more.items() if v})
    elif style == "csv" and extras.per_class:
        show([flat_class_table(board.summaries(order))], style)
    elif style == "csv":
        show([flat_table(board.summaries(order), board.runs)], style)
    else:
        summaries = board.summaries(order or ("score" if board.baselines else None))
        detailed = [one for one in summaries if extras.per_class or not one.slice]
        shows_thresholds = bool(job.criteria) or extras.per_class
        wholes = [one for one in summaries if not one.slice]
        tables = [
            *_details(board, detailed, shows_thresholds, decimals),
            score_table(wholes, board.metrics, decimals, board.runs, upright=style == "text"),
            *slice_tables(summaries, board.metrics, decimals, board.runs),
        ]
        show(tables, style)
    say(*requirement_lines(board.gate))
    if not board.gate.met:
        sys.exit(1)


def _refuse_idle_options(extras: Extras, as_json: bool, style: str) -> None:
    if not extras.with_interval:
        shared_options.refuse_given(["resamples", "seed"], "without --interval")
    if as_json:
        shared_options.refuse_given(["style", "decimals"], "with --json")
    elif style == "csv":
        shared_options.refuse_given(["decimals"], "with --table csv, which has every digit")
        if extras.per_class:
            idle = ["baselines", "baseline", "of_runs", "with_interval"]
            shared_options.refuse_given(idle, "on a CSV table of the classes")


def _details(
    board: Scoreboard, summaries: list[Summary], shows_thresholds: bool, decimals: int
) -> Iterator[PrintedTable]:
    for summary in summaries:
        if board.shows_classes and not summary.baseline:
            yield class_table(summary, board.metrics, decimals)
        if shows_thresholds and not summary.baseline:
            yield threshold_table(summary, decimals)

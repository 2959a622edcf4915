import sys

import click

from caltech_eval.analysis.bootstrap import MARGIN, compare
from caltech_eval.cli.console import echo, show_json
from caltech_eval.cli.inputs import box_command
from caltech_eval.cli.shared_options import (
    json_option,
    name_option,
    refuse_given,
    resampling_options,
)
from caltech_eval.evaluation.job import Job
from caltech_eval.output.verdicts import comparison_json, comparison_text, slice_comparison_text


@box_command(main=("subset", "metric", "fail_if_worse", "as_json"), detectors=2, at_point=True)
@json_option
@name_option
@click.option(
    "--fail-if-worse",
    is_flag=True,
    help="Exit with 1 if A is worse than B, and no part of the interval is better.",
)
@click.option(
    "--margin",
    default=MARGIN,
    metavar="POINTS",
    help=f"Also fail on a larger loss, whatever the interval says; {MARGIN:g} by default.",
)
@resampling_options
def command(
    job: Job,
    as_json: bool,
    names: tuple[str, ...],
    fail_if_worse: bool,
    margin: float,
    resamples: int,
    seed: int,
) -> None:
    """Say whether two detectors really differ: A minus B, with an interval and a p-value.

    The paired bootstrap draws videos where there are videos, and otherwise images. It measures
    test-set sampling, not the noise between training runs. It also shows who finds whom.

    \b
    Example:
      caltech-eval compare data-USA/annotations data-USA/res/RPN+BF data-USA/res/SDS-RCNN
    """
    if not fail_if_worse:
        refuse_given(["margin"], "without --fail-if-worse")
    first, second = job.results_on_only_subset(names)
    pairs = list(zip(first.with_slices, second.with_slices, strict=True))
    whole, *of_slices = [
        compare(one, other, job.metric, resamples, seed, margin=margin) for one, other in pairs
    ]
    if as_json:
        slices = [
            comparison_json(*both)
            for both in zip(of_slices, first.slices, second.slices, strict=True)
        ]
        show_json(comparison_json(whole, first, second) | ({"slices": slices} if slices else {}))
    else:
        echo(comparison_text(whole, first, second))
        if of_slices:
            echo("\n" + slice_comparison_text(of_slices, first, second))
    if fail_if_worse and any(one.fails for one in (whole, *of_slices)):
        sys.exit(1)

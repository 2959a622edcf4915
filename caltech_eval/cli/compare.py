import sys
from math import isnan

import click

from caltech_eval.analysis.bootstrap import compare
from caltech_eval.cli.console import show_json
from caltech_eval.cli.inputs import box_command
from caltech_eval.cli.options import json_option, name_option, resampling_options
from caltech_eval.evaluation.job import Job
from caltech_eval.output.verdicts import comparison_json, comparison_text


@box_command(main=("subset", "metric", "fail_if_worse", "as_json"), detectors=2)
@json_option
@name_option
@click.option(
    "--fail-if-worse", is_flag=True, help="Exit with 1 if A is worse than B, beyond the interval."
)
@resampling_options
def command(
    job: Job, as_json: bool, names: tuple[str, ...], fail_if_worse: bool, resamples: int, seed: int
) -> None:
    """Say whether two detectors really differ: A minus B, with an interval and a p-value.

    The paired bootstrap draws videos where there are videos, and otherwise images. It measures
    test-set sampling, not the noise between training runs. It also shows who finds whom.

    \b
    Example:
      caltech-eval compare data-USA/annotations data-USA/res/RPN+BF data-USA/res/SDS-RCNN
    """
    first, second = job.results_on_only_subset(names)
    comparison = compare(first, second, job.metric, resamples, seed)
    if as_json:
        show_json(comparison_json(comparison, first, second))
    else:
        click.echo(comparison_text(comparison, first, second))
    # A gate that cannot tell must not let a detector through.
    may_be_worse = comparison.better == "second" or isnan(comparison.difference)
    if fail_if_worse and may_be_worse:
        sys.exit(1)

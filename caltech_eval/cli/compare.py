from dataclasses import asdict

import click

from caltech_eval.analysis.bootstrap import compare
from caltech_eval.analysis.summary import summarise
from caltech_eval.cli.console import json_option, show_json
from caltech_eval.cli.inputs import Inputs, box_command
from caltech_eval.cli.options import name_option, resampling_options
from caltech_eval.output.verdicts import comparison_text


@box_command(detectors=2)
@json_option
@name_option
@resampling_options
def command(inputs: Inputs, as_json: bool, names: tuple[str, ...], resamples: int, seed: int) -> None:
    """Say whether two detectors really differ: A minus B, with a paired bootstrap interval and a p-value.

    Videos are resampled where there are videos, and otherwise images. This measures test-set sampling, not the noise
    between training runs.

    \b
    Example:
      caltech-eval compare data-USA/annotations data-USA/res/RPN+BF data-USA/res/SDS-RCNN
    """
    inputs.require_one_subset()
    first, second = inputs.results(names)
    found = compare(first, second, inputs.metric, resamples, seed)
    if as_json:
        more = {"seed": seed, "notes": [str(found.resampling)], "results": [summarise(first), summarise(second)]}
        show_json(asdict(found) | more)
    else:
        click.echo(comparison_text(found, first, second))

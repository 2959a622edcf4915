import sys
import textwrap
from dataclasses import replace

import click

from caltech_eval.analysis.diagnosis import check
from caltech_eval.cli.console import json_option, show_json
from caltech_eval.cli.inputs import Inputs, box_command
from caltech_eval.output.tables import printable


@box_command(detectors=1)
@json_option
def command(inputs: Inputs, as_json: bool) -> None:
    """Look for the usual mistakes, and give the figure that mending each would bring. Exits with 1 if it finds any.

    It tries frames that are one off, corners or centres for sizes, another scale, missing suppression, missing images
    and cut-off scores. Your files are not changed.

    \b
    Example:
      caltech-eval check data-USA/annotations data-USA/res/Mine
    """
    lead = inputs.protocol.metric(inputs.metric)
    protocol = replace(inputs.protocol, metrics=(lead,))
    found = check(
        inputs.truth, inputs.paths[0], protocol, inputs.require_one_subset(), reading=inputs.options, **inputs.settings
    )
    if as_json:
        show_json(found)
    else:
        figure = "cannot be scored" if found.computed is None else f"{lead.heading} {found.computed:.2%}"
        click.echo(f"{inputs.protocol.name}, {inputs.require_one_subset()}, as it is: {figure}.")
        for finding in found.findings:
            click.echo(f"\n{finding.kind}\n" + textwrap.indent(printable(finding.message), "  "))
        click.echo("" if found.findings else "None of the usual mistakes was found.\n", nl=False)
    sys.exit(1 if found.findings else 0)

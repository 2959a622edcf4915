import sys

import click

from caltech_eval.analysis.verification import verify
from caltech_eval.cli.console import json_option, say, show_json
from caltech_eval.cli.inputs import Inputs, box_command
from caltech_eval.formats.loading import load_ground_truth
from caltech_eval.output.verdicts import verification_text


@box_command(detectors=1)
@click.option("--claim", required=True, metavar="PERCENT", help="As printed, such as 9.58; or a name from `published`.")
@click.option("--also-truth", multiple=True, metavar="PATH", help="Another version of the annotations to try.")
@click.option("--effects", is_flag=True, help="Print what every variant gives.")
@json_option
def command(inputs: Inputs, claim: str, also_truth: tuple[str, ...], effects: bool, as_json: bool) -> None:
    """Check a paper's figure, to the digits that it prints. Exits with 0 if it is reproduced and 1 if not.

    If not, it tries other annotations, subsets, protocols and single rules, and lists those that give the claim.

    \b
    Example:
      caltech-eval verify data-USA/annotations data-USA/res/RPN+BF --claim 9.58
    """
    shared = {name: inputs.given[name] for name in ("dataset", "step", "images", "image_size")}
    detections, others = inputs.load(inputs.paths[0]), [load_ground_truth(path, **shared) for path in also_truth]
    say(*(other.notes[0] for other in others))
    trying = {"also_truth": others, "metric": inputs.metric, "always_try": effects, **inputs.settings}
    verdict = verify(inputs.truth, detections, claim, inputs.protocol, inputs.require_one_subset(), **trying)
    if as_json:
        show_json(verdict)
    else:
        click.echo(verification_text(verdict, effects))
    sys.exit(0 if verdict.reproduced else 1)

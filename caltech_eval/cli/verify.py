import sys

import click

from caltech_eval.analysis.verification import verify
from caltech_eval.cli.console import show_json
from caltech_eval.cli.inputs import box_command
from caltech_eval.cli.options import json_option
from caltech_eval.evaluation.job import Job
from caltech_eval.output.verdicts import verification_text


@box_command(main=("claim", "subset", "also_truth", "effects"), detectors=1)
@click.option(
    "--claim",
    required=True,
    metavar="PERCENT",
    help="As printed, such as 9.58, or a name from `published`.",
)
@click.option(
    "--also-truth", multiple=True, metavar="PATH", help="Another version of the annotations to try."
)
@click.option(
    "--tolerance", default=0.0, metavar="POINTS", help="A claim this near is reproduced too."
)
@click.option("--effects", is_flag=True, help="Print what every variant gives.")
@json_option
def command(
    job: Job,
    claim: str,
    also_truth: tuple[str, ...],
    tolerance: float,
    effects: bool,
    as_json: bool,
) -> None:
    """Check a paper's score to the digits that it prints. Exits with 1 if it is not reproduced.

    It then tries other annotations, subsets, protocols and single settings, and lists those that
    give the claim.

    \b
    Example:
      caltech-eval verify data-USA/annotations data-USA/res/RPN+BF --claim 9.58
    """
    verdict = verify(
        job.truth,
        job.load(job.paths[0]),
        claim,
        job.protocol,
        job.only_subset,
        also_truth=[job.load_other_truth(path) for path in also_truth],
        metric=job.metric,
        always_try=effects,
        tolerance=tolerance,
        by=job.by,
        as_is=job.as_is,
        **job.settings,
    )
    if as_json:
        show_json(verdict)
    else:
        click.echo(verification_text(verdict, effects))
    sys.exit(0 if verdict.reproduced else 1)

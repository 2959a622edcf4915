import sys

import click

from caltech_eval.analysis.kit_verification import verify_against
from caltech_eval.analysis.verification import verify
from caltech_eval.cli.console import echo, show_json
from caltech_eval.cli.inputs import box_command
from caltech_eval.cli.shared_options import json_option, refuse_given
from caltech_eval.errors import InputError
from caltech_eval.evaluation.job import Job
from caltech_eval.output.verdicts import kit_verification_text, verification_text

_ONLY_FOR_CLAIMS = ("claim", "also_truth", "tolerance", "effects", "metric", "by")


@box_command(main=("claim", "against", "subset", "also_truth", "effects"), detectors=1)
@click.option(
    "--claim", metavar="PERCENT", help="As printed, such as 9.58, or a name from `published`."
)
@click.option(
    "--against", metavar="PATH", help="An ev-*.mat file of the MATLAB kit, or a folder of them."
)
@click.option("--name", metavar="NAME", help="With --against: the detector's name in the kit.")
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
    claim: str | None,
    against: str | None,
    name: str | None,
    also_truth: tuple[str, ...],
    tolerance: float,
    effects: bool,
    as_json: bool,
) -> None:
    """Check a paper's score, or your own run of the MATLAB kit. Exits with 1 if it differs.

    A claim is checked to the digits that it prints. If it differs, other annotations, subsets,
    protocols and single settings are tried, and those that give it are listed.

    The kit's files are compared box by box, and the first frames that differ are shown.

    \b
    Example:
      caltech-eval verify data-USA/annotations data-USA/res/RPN+BF --claim 9.58
      caltech-eval verify data-USA/annotations data-USA/res/RPN+BF --against results/UsaTest
    """
    if against is not None:
        refuse_given(_ONLY_FOR_CLAIMS, "with --against")
        sys.exit(0 if _equals_kit(job, against, name, as_json) else 1)
    if claim is None:
        raise InputError("Give a score with --claim, or the kit's ev files with --against.")
    refuse_given(["name"], "without --against")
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
        echo(verification_text(verdict, effects))
    sys.exit(0 if verdict.reproduced else 1)


def _equals_kit(job: Job, against: str, name: str | None, as_json: bool) -> bool:
    subsets = job.subsets if job.subset_names or job.all_subsets else ()
    detections = job.load(job.paths[0])
    verdict = verify_against(
        job.truth, detections, against, job.protocol, subsets, name=name, **job.settings
    )
    if as_json:
        show_json(verdict)
    else:
        echo(kit_verification_text(verdict))
    return verdict.equal

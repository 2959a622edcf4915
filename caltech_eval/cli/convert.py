import click

from caltech_eval.cli.console import say
from caltech_eval.cli.inputs import box_command
from caltech_eval.cli.shared_options import force_option, refuse_given
from caltech_eval.conversion.convert import converted
from caltech_eval.errors import InputError
from caltech_eval.evaluation.job import Job
from caltech_eval.files.writing import check_outputs, refuse_overwrite
from caltech_eval.formats.registry import TARGETS
from caltech_eval.scoring.selection import Selection


@box_command(main=("to", "output", "force"), scoring=False)
@click.option(
    "--to",
    required=True,
    type=click.Choice(list(TARGETS), case_sensitive=False),
    help="The format to write.",
)
@click.option(
    "-o",
    "--output",
    required=True,
    metavar="PATH",
    help="A folder, or a file where the format is one file.",
)
@click.option("--class", "only_class", metavar="NAME", help="Write only this class.")
@click.option("--where", multiple=True, metavar="CONDITION", help="Write only one run: model=a.")
@force_option
def command(
    job: Job, to: str, output: str, only_class: str | None, where: tuple[str, ...], force: bool
) -> None:
    """Write DETECTIONS in another format or, if none are given, write TRUTH.

    TRUTH says which images there are. Without annotations, give a folder of the images and
    --truth-format images.

    \b
    Example:
      caltech-eval convert data-USA/annotations results.json --to caltech -o data-USA/res/Mine
    """
    if len(job.paths) > 1:
        raise InputError("Convert one detector at a time.")
    truth = job.truth
    detections = job.load(job.paths[0]) if job.paths else None
    if detections is None:
        refuse_given(["where"], "without detections")
    else:
        detections = Selection.of(where).only_run(detections)
    check_outputs(output)
    if not force:
        refuse_overwrite(output)
    conversion = converted(truth, detections, to, only_class)
    conversion.save(output)
    say(*conversion.notes, f"Wrote {output}.")

import click

from caltech_eval.cli.console import say
from caltech_eval.cli.shared_options import SectionedCommand, force_option
from caltech_eval.conversion.extract import USUAL_DATASET, USUAL_FORMAT, extract
from caltech_eval.files.writing import refuse_overwrite
from caltech_eval.formats.registry import TARGETS


@click.command(cls=SectionedCommand, main=("output", "annotations", "step"))
@click.argument("videos")
@click.option(
    "-o", "--output", required=True, metavar="FOLDER", help="Gets images/ and annotations/."
)
@click.option("--annotations", metavar="PATH", help="The vbb files, unless they are within VIDEOS.")
@click.option("--dataset", metavar="NAME", help=f"Their data set; {USUAL_DATASET} by default.")
@click.option(
    "--step",
    type=click.IntRange(1),
    default=30,
    metavar="N",
    help="Take every Nth frame; 30 by default.",
)
@click.option(
    "--to",
    type=click.Choice(list(TARGETS), case_sensitive=False),
    help=f"The format of the annotations; {USUAL_FORMAT} by default.",
)
@force_option
def command(
    videos: str,
    output: str,
    annotations: str | None,
    dataset: str | None,
    step: int,
    to: str | None,
    force: bool,
) -> None:
    """Write the sampled frames of .seq videos under the kit's names, with their annotations.

    VIDEOS is a .seq file, a folder or a tar. The images are copied out byte for byte.

    \b
    Example:
      caltech-eval extract data-USA/videos --annotations data-USA/annotations --step 3 -o train10x
    """
    if not force:
        refuse_overwrite(output)
    say(*extract(videos, output, step, annotations, dataset, to))

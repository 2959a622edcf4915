import click

from caltech_eval.cli.console import say
from caltech_eval.formats.conversion import TARGETS, extracted
from caltech_eval.formats.loading import load_ground_truth
from caltech_eval.formats.source import open_source
from caltech_eval.formats.writing import protect, refuse_overwrite, write_folder


@click.command()
@click.argument("videos")
@click.option("-o", "--output", required=True, metavar="FOLDER", help="Gets images/ and annotations/.")
@click.option("--annotations", metavar="PATH", help="The vbb files, unless they are within VIDEOS.")
@click.option("--dataset", default="Usa", metavar="NAME", help="Which data set they are of; Usa by default.")
@click.option("--step", type=click.IntRange(1), default=30, metavar="N", help="Take every Nth frame; 30 by default.")
@click.option(
    "--to",
    type=click.Choice(list(TARGETS), case_sensitive=False),
    default="bbgt",
    help="The annotations' format; bbgt by default.",
)
@click.option("--force", is_flag=True, help="Overwrite files of the same name.")
def command(videos: str, output: str, annotations: str | None, dataset: str, step: int, to: str, force: bool) -> None:
    """Write the sampled frames of .seq videos under the kit's names, with their annotations.

    VIDEOS is a .seq file, a folder or a tar. The pictures are copied out byte for byte.

    \b
    Example:
      caltech-eval extract data-USA/videos --annotations data-USA/annotations --step 3 -o train10x
    """
    protect([videos, annotations], output)
    if not force:
        refuse_overwrite(output)
    source, notes = open_source(videos), list[str]()
    annotations = annotations or (videos if source.having(".vbb") else None)
    truth = load_ground_truth(annotations, dataset=dataset, step=step) if annotations else None
    count = write_folder(output, extracted(source, step, truth, to, notes))
    say(*notes, f"Wrote {count:,} files in {output}.")

import shlex
import sys
from pathlib import Path

import click

from caltech_eval.cli.console import say
from caltech_eval.cli.options import refuse_given
from caltech_eval.messages import counted
from caltech_eval.output.publications import catalogue_text
from caltech_eval.published import downloads


@click.command()
@click.argument("name", required=False)
@click.option(
    "-o",
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    default="data",
    metavar="FOLDER",
    help="The files go into FOLDER/NAME; data by default.",
)
@click.option("--mirror", metavar="URL", help="In place of https://raw.githubusercontent.com.")
def command(name: str | None, output: Path, mirror: str | None) -> None:
    """List the benchmarks, or download the annotations of one.

    Every file's SHA-256 is checked. Files that are there already are not fetched again.

    \b
    Example:
      caltech-eval data caltech
    """
    if name is None:
        refuse_given(["output", "mirror"], "without a benchmark's name")
        click.echo(catalogue_text(downloads.catalogue()))
        return
    download = downloads.find_download(name)
    address_of = downloads.address_maker(mirror)
    folder = output / download.name
    say(f"{download.title}: {download.home_page}")
    say(f"Terms: {download.terms}", f"Source: {download.source}")

    missing = downloads.missing_files(download, folder)
    size = sum(file.size for file in missing)
    label = f"Downloading {size / 1e6:.1f} MB"
    with click.progressbar(length=size, label=label, file=sys.stderr, hidden=not missing) as bar:
        for file in missing:
            downloads.fetch(file, folder, address_of)
            bar.update(file.size)
    say(f"{folder} has {counted(len(download.files), 'file')}, {len(missing)} of them new. Next:")
    truth = shlex.quote(str(folder / download.truth))
    click.echo(f"caltech-eval evaluate {truth} YOUR_DETECTIONS")

from pathlib import Path

import click

from caltech_eval.cli.console import echo, say
from caltech_eval.cli.shared_options import refuse_given
from caltech_eval.files.writing import write_file
from caltech_eval.messages import command_text, counted
from caltech_eval.output.publications import catalogue_text
from caltech_eval.published import downloader, downloads

_CREDIT_FILE = "CREDIT.md"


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
@click.option(
    "--detections", is_flag=True, help="Also the published detectors' results, into NAME/res."
)
@click.option("--mirror", metavar="URL", help=f"In place of {downloader.GITHUB}.")
def command(name: str | None, output: Path, detections: bool, mirror: str | None) -> None:
    """List the benchmarks, or download the annotations of one.

    Every file's SHA-256 is checked. Files that are there already are not fetched again.

    \b
    Example:
      caltech-eval data caltech --detections
    """
    if name is None:
        refuse_given(["output", "detections", "mirror"], "without a benchmark's name")
        echo(catalogue_text(downloads.catalogue()))
        return
    download = downloads.find_download(name)
    detectors = downloads.detectors_for(download) if detections else ()
    folder = output / download.name
    credit = [
        f"{download.title}: {download.home_page}",
        f"Terms: {download.terms}",
        f"Source: {download.source}",
        *(detector.credit for detector in detectors),
    ]
    say(*credit)

    files = download.saved_in(folder)
    for detector in detectors:
        files |= detector.saved_in(folder)
    if detectors and not (folder / _CREDIT_FILE).exists():
        write_file(folder / _CREDIT_FILE, "\n\n".join(credit) + "\n")
    new = downloader.download(files, mirror)
    say(f"{folder} has {counted(len(files), 'file')}, {new:,} of them new. Next:")
    results = detectors[0].path_in(folder) if detectors else "YOUR_DETECTIONS"
    echo(command_text("evaluate", folder / download.truth, results))

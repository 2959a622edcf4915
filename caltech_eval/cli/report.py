from dataclasses import replace

import click

from caltech_eval.cli.console import say
from caltech_eval.cli.inputs import box_command
from caltech_eval.cli.shared_options import name_option, resampling_options
from caltech_eval.errors import InputError
from caltech_eval.evaluation.job import Job, say_nothing
from caltech_eval.files.pictures import PICTURES
from caltech_eval.files.source import open_source
from caltech_eval.files.writing import write_file
from caltech_eval.output.answers import Bootstrap
from caltech_eval.output.report import report_page


@box_command(main=("output", "pictures", "subset", "protocol"), at_point=True)
@click.option("-o", "--output", required=True, metavar="FILE.html", help="The page to write.")
@name_option
@resampling_options
def command(job: Job, output: str, names: tuple[str, ...], resamples: int, seed: int) -> None:
    """Write one HTML page for a co-author: who is better, scores, curves, and the errors.

    With --pictures, which may also hold .seq videos, it shows the top false positives and misses.

    \b
    Example:
      caltech-eval report annotations res/Mine --pictures videos -o report.html
    """
    if not output.lower().endswith((".html", ".htm")):
        raise InputError(f"The report is a web page, so {output} should end in .html.")
    pictures = job.truth_options.pictures or _pictures_among_images(job)
    results = (result for _, result in job.scored(names))
    page = report_page(results, pictures, job.metric, Bootstrap(resamples, seed))
    write_file(output, page)
    say(f"Wrote {output}.")


def _pictures_among_images(job: Job) -> str | None:
    """A folder that was given for its pictures must not change the score."""
    folder = job.truth_options.images
    if not isinstance(folder, str) or not open_source(folder).having(*PICTURES, ".seq"):
        return None
    for_drawing = replace(job.truth_options, images=None, pictures=folder)
    usual = replace(job, truth_options=for_drawing, say=say_nothing).truth.images
    if set(usual.names) != set(job.truth.images.names):
        raise InputError(
            f"--images {folder} changes the images that are scored, from {len(usual):,} to "
            f"{len(job.truth.images):,}. If it is only for drawing, give it as --pictures. To "
            "score its images and draw them too, give it for both options."
        )
    return folder

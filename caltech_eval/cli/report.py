import click

from caltech_eval.cli.console import say
from caltech_eval.cli.inputs import box_command
from caltech_eval.cli.options import name_option, resampling_options
from caltech_eval.errors import InputError
from caltech_eval.evaluation.job import Job
from caltech_eval.files.writing import write_file
from caltech_eval.output.report import report


@box_command(main=("output", "images", "subset", "protocol"), at_point=True)
@click.option("-o", "--output", required=True, metavar="FILE.html", help="The page to write.")
@name_option
@resampling_options
def command(job: Job, output: str, names: tuple[str, ...], resamples: int, seed: int) -> None:
    """Write one HTML page for a co-author: scores with intervals, curves, and the errors.

    With --images, which may also hold .seq videos, it shows the top false positives and misses.

    \b
    Example:
      caltech-eval report data-USA/annotations data-USA/res/Mine --images data-USA/videos -o a.html
    """
    if not output.lower().endswith((".html", ".htm")):
        raise InputError(f"The report is a web page, so {output} should end in .html.")
    page = report(job.results(names), job.truth_options.images, job.metric, resamples, seed)
    write_file(output, page)
    say(f"Wrote {output}.")

import click

from caltech_eval.cli.console import say
from caltech_eval.cli.inputs import Inputs, box_command
from caltech_eval.cli.options import name_option, resampling_options
from caltech_eval.errors import InputError
from caltech_eval.formats.writing import write_file
from caltech_eval.output.report import report


@box_command()
@click.option("-o", "--output", required=True, metavar="FILE.html", help="The page to write.")
@name_option
@resampling_options
def command(inputs: Inputs, output: str, names: tuple[str, ...], resamples: int, seed: int) -> None:
    """Write one HTML page to send to a co-author: scores with intervals, curves among the baselines, and the errors.

    With --images, which may also hold .seq videos, the page shows the top false positives and the misses.

    \b
    Example:
      caltech-eval report data-USA/annotations data-USA/res/Mine --images data-USA/videos -o mine.html
    """
    if not output.lower().endswith((".html", ".htm")):
        raise InputError(f"The report is a web page, so {output} should end in .html.")
    inputs.protect(output)
    write_file(output, report(inputs.results(names), inputs.given["images"], inputs.metric, resamples, seed))
    say(f"Wrote {output}.")

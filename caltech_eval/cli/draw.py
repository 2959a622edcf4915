from typing import Any

import click

from caltech_eval.cli import shared_options
from caltech_eval.cli.console import echo, say
from caltech_eval.cli.inputs import box_command
from caltech_eval.errors import InputError
from caltech_eval.evaluation.job import Job
from caltech_eval.files.writing import check_outputs
from caltech_eval.output.drawing import FRAMES, drawing_of
from caltech_eval.output.figure_options import FigureOptions
from caltech_eval.output.figures import plot_format, save_plot


@box_command(
    main=("output", "pictures", "image", "frames", "fppi", "subset", "width", "names"),
    at_point=True,
)
@click.option("-o", "--output", required=True, metavar="FILE", help="A .png, .pdf or .svg file.")
@click.option("--image", multiple=True, metavar="NAME", help="Draw this image; repeatable.")
@click.option(
    "--frames",
    type=click.IntRange(1),
    metavar="N",
    help=f"How many to choose; {FRAMES} by default.",
)
@shared_options.name_option
@shared_options.size_options
@shared_options.font_options
def command(
    job: Job,
    output: str,
    image: tuple[str, ...],
    frames: int | None,
    names: tuple[str, ...],
    figure_height: float | None,
    **style: Any,
) -> None:
    """Draw frames with their boxes: a row for each frame, and a column for each detector.

    It chooses the frames where the detectors differ most, or one detector's worst. Each detector
    is at its own threshold for 0.1 FPPI or, where the protocol's score is a precision, the best F1.

    \b
    Example:
      caltech-eval draw annotations res/Baseline res/Mine --pictures videos -o examples.pdf
    """
    plot_format(output)  # a wrong extension is reported before the slow part
    shared_options.refuse_given(["by", "metric"], "on a drawing")
    pictures = job.truth_options.pictures
    if not pictures:
        raise InputError("Give --pictures a folder of images or .seq videos to draw on.")
    figure_options = FigureOptions.of({**style, "height": figure_height})
    results = job.results_on_only_subset(names)
    say(*dict.fromkeys(note for result in results for note in result.notes))
    check_outputs(output)
    figure, caption = drawing_of(results, pictures, figure_options, image, frames)
    save_plot(figure, output)
    echo(caption)
    say(f"Wrote {output}.")

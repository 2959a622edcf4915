import argparse
from itertools import chain
from pathlib import Path

import click

from caltech_eval.cli.console import say
from caltech_eval.dropins import cartucho
from caltech_eval.errors import InputError
from caltech_eval.formats.writing import protect, write_folder

# The original's flags take any number of words, which argparse allows and Click does not.
PARSER = argparse.ArgumentParser(
    "caltech-eval map",
    description="Stand in for Cartucho/mAP: score input/detection-results against input/ground-truth.",
    epilog="Example:\n  caltech-eval map -na --set-class-iou person 0.75",
    formatter_class=argparse.RawDescriptionHelpFormatter,
)
PARSER.add_argument("-na", "--no-animation", action="store_true", help="do not draw on input/images-optional")
PARSER.add_argument("-np", "--no-plot", action="store_true", help="write no plots")
PARSER.add_argument("-q", "--quiet", action="store_true", help="print only the mAP")
PARSER.add_argument("-i", "--ignore", nargs="+", default=[], metavar="CLASS", help="leave these classes out")
PARSER.add_argument("--set-class-iou", nargs="+", default=[], metavar="CLASS IOU", help="a class's own threshold")
PARSER.add_argument("--input", type=Path, default="input", help="in place of the folder input")
PARSER.add_argument("--output", type=Path, default="output", help="in place of the folder output")
PARSER.add_argument("--bug-for-bug", action="store_true", help="give the original's wrong miss rate in lamr.png")


@click.command(add_help_option=False, context_settings={"ignore_unknown_options": True})
@click.argument("words", nargs=-1, type=click.UNPROCESSED)
def command(words: tuple[str, ...]) -> None:
    given = PARSER.parse_args(words)
    try:
        overlaps = list(zip(given.set_class_iou[::2], map(float, given.set_class_iou[1::2]), strict=True))
        if not all(0 < overlap < 1 for _, overlap in overlaps):
            raise ValueError
    except ValueError:
        raise InputError("--set-class-iou takes pairs of a class and a number between 0 and 1: person 0.75.") from None
    protect([given.input / name for name in ("ground-truth", "detection-results", "images-optional")], given.output)
    result = cartucho.score(given.input, given.ignore, overlaps, given.bug_for_bug)
    plots = () if given.no_plot else cartucho.plots(result)
    pictures = () if given.no_animation else cartucho.pictures(result, given.input)
    write_folder(given.output, chain([("output.txt", cartucho.output_text(result))], plots, pictures))
    click.echo("\n".join(cartucho.console_lines(result)[-1 if given.quiet else 0 :]))
    say(*(() if given.quiet else result.notes))

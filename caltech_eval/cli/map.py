import argparse
from pathlib import Path

import click

from caltech_eval.cli.console import echo, say
from caltech_eval.dropins import cartucho
from caltech_eval.errors import InputError
from caltech_eval.files.writing import write_folder

# The original's flags take any number of words, which argparse allows and Click does not.
PARSER = argparse.ArgumentParser(
    "caltech-eval map",
    description="Replace Cartucho/mAP: score input/detection-results against input/ground-truth.",
    epilog="Example:\n  caltech-eval map -na --set-class-iou person 0.75",
    formatter_class=argparse.RawDescriptionHelpFormatter,
)
for _flags, _text in {
    ("-na", "--no-animation"): "do not draw on input/images-optional",
    ("-np", "--no-plot"): "write no plots",
    ("-q", "--quiet"): "print only the mAP",
    ("--bug-for-bug",): "give the original's wrong miss rate in lamr.png",
}.items():
    PARSER.add_argument(*_flags, action="store_true", help=_text)
for _flags, _metavar, _text in [
    (("-i", "--ignore"), "CLASS", "leave these classes out"),
    (("--set-class-iou",), "CLASS IOU", "a class's own threshold"),
]:
    PARSER.add_argument(
        *_flags, nargs="+", action="extend", default=[], metavar=_metavar, help=_text
    )
for _name in ("input", "output"):
    PARSER.add_argument(f"--{_name}", action="append", help=f"in place of the folder {_name}")


@click.command(add_help_option=False, context_settings={"ignore_unknown_options": True})
@click.argument("words", nargs=-1, type=click.UNPROCESSED)
def command(words: tuple[str, ...]) -> None:
    given = PARSER.parse_args(words)
    folder = _folder(given.input, "input")
    output = _folder(given.output, "output")
    result = cartucho.score(
        folder, given.ignore, _class_ious(given.set_class_iou), given.bug_for_bug
    )
    files = cartucho.output_files(result, folder, not given.no_plot, not given.no_animation)
    write_folder(output, files)
    if given.quiet:
        echo(cartucho.mean_line(result))
    else:
        echo("\n".join(cartucho.console_lines(result)))
        say(*result.notes)


def _folder(given: list[str] | None, name: str) -> Path:
    if given and len(given) > 1:
        raise InputError(f"--{name} is given more than once. Give it once.")
    return Path(given[0] if given else name)


def _class_ious(words: list[str]) -> list[tuple[str, float]]:
    usage = InputError(
        "--set-class-iou takes pairs of a class and a number between 0 and 1: person 0.75. "
        "Name each class once."
    )
    try:
        ious = dict(zip(words[::2], map(float, words[1::2]), strict=True))
    except ValueError:
        raise usage from None
    if 2 * len(ious) < len(words) or not all(0 < iou < 1 for iou in ious.values()):
        raise usage
    return list(ious.items())

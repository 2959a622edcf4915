"""The command line: one short file per command, imported only when that command runs."""

import gc
import os
import signal
import sys
import warnings
from importlib import import_module
from typing import Any

import click

from caltech_eval.cli import endings
from caltech_eval.cli.progress_line import showing_progress
from caltech_eval.errors import InputError
from caltech_eval.files.input_log import logging_inputs
from caltech_eval.messages import command_line
from caltech_eval.progress import paused
from caltech_eval.version import __version__

COMMANDS = {
    "Score boxes": {
        "demo": "Try it on a small synthetic data set.",
        "evaluate": "Give the benchmark's score for each detector.",
        "plot": "Draw the miss-rate or precision-recall plot.",
        "draw": "Draw frames with their true, false and missed boxes.",
        "check": "Look for the usual mistakes behind a bad score.",
        "verify": "Check a paper's score, and explain a difference.",
        "compare": "Say whether two detectors really differ.",
        "report": "Write an HTML page with scores, curves and errors.",
        "errors": "Write what happened to every box, and why.",
        "paper": "Build a paper's tables and figures, and check its claims.",
        "published": "Look up published scores and their sources.",
    },
    "Score labels": {
        "classify": "Accuracy, top-k error and curves of a classifier.",
        "segment": "IoU and accuracy of segmentation masks.",
    },
    "Prepare data": {
        "data": "List the benchmarks, or download the annotations of one.",
        "convert": "Write ground truth or detections in another format.",
        "extract": "Write the sampled frames of .seq videos, with their annotations.",
        "protocols": "List the protocols, their subsets and settings, and the formats.",
    },
    "Replace other tools": {
        "dbeval": "Caltech's dbEval.m.",
        "map": "Cartucho/mAP.",
        "tfod": "TensorFlow's offline_eval_map_corloc.",
    },
}
_NAMES = [name for section in COMMANDS.values() for name in section]
_OBJECTS_BETWEEN_COLLECTIONS = 200_000
_LETTERS_SHOWN = 30  # on each side of one that cannot be written


class BadInput(click.ClickException):
    exit_code = endings.BAD_INPUT


class Program(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return _NAMES

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _NAMES:
            return None
        return import_module(f"{__name__}.{cmd_name}").command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, words = super().resolve_command(ctx, args)
        if command is not None and not ctx.resilient_parsing:
            _refuse_repeated_options(command, click.Context(command, ctx, name), words)
        return name, command, words

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, _NAMES))
        for title, section in COMMANDS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(width), text) for name, text in section.items()])

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with endings.reporting_broken_pipe():  # this prints --help and --version
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with (
                command_line(),
                logging_inputs(),
                endings.reporting_broken_pipe(),
                showing_progress(),
            ):
                return super().invoke(ctx)
        except InputError as error:
            raise BadInput(str(error)) from None
        except UnicodeEncodeError as error:
            around = error.object[max(error.start - _LETTERS_SHOWN, 0) : error.end + _LETTERS_SHOWN]
            raise BadInput(f"A name is not UTF-8, in {around!r}. Rename that file.") from None
        except MemoryError:
            raise BadInput(
                "The input does not fit in memory. "
                "Use a larger machine or, of detections, drop those with low scores."
            ) from None


def _refuse_repeated_options(command: click.Command, ctx: click.Context, words: list[str]) -> None:
    """Click would keep the last value, and drop the others without a word."""
    ctx.resilient_parsing = True  # the real parse reports any other mistake
    _, _, given = command.make_parser(ctx).parse_args(list(words))
    for parameter in given:
        is_repeatable = parameter.multiple or isinstance(parameter, click.Argument)
        if not is_repeatable and given.count(parameter) > 1:
            flags = "/".join(parameter.opts + parameter.secondary_opts)
            raise BadInput(f"{flags} is given more than once. Give it once.")


@click.group(
    cls=Program, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110}
)
@click.version_option(__version__, prog_name="caltech-eval")
def program() -> None:
    """Miss rate, mAP and confusion-matrix metrics, equal to each benchmark's own program.

    \b
    Example:
      caltech-eval evaluate data-USA/annotations data-USA/res/*
    """


def _run() -> int | None:
    if sys.stderr is None:  # it was closed, so the notes are not wanted
        sys.stderr = open(os.devnull, "w")  # noqa: SIM115
    if sys.stdout is None:
        raise BadInput("The output cannot be written (it is closed).")
    for stream in (sys.stdout, sys.stderr):
        # The same bytes on every system. Windows would use a code page, and CRLF.
        stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")  # type: ignore[union-attr]
    return program(prog_name="caltech-eval", standalone_mode=False)


def _show_warning(message: object, *where: object, **more: object) -> None:
    with paused():
        click.echo(message, err=True)


def main() -> None:
    # Nothing here multiplies large matrices or makes reference cycles. Both would slow the start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    signal.signal(signal.SIGINT, endings.exit_on_signal)
    signal.signal(signal.SIGTERM, endings.exit_on_signal)
    if hasattr(signal, "SIGPIPE"):
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    warnings.showwarning = _show_warning
    try:
        endings.run_and_exit(_run)
    finally:
        gc.freeze()  # Python would search every module for cycles as it exits, which is slow

"""The command line: one short file per command, imported only when that command runs."""

import gc
import os
import signal
import sys
from importlib import import_module
from typing import Any

import click

from caltech_eval.errors import InputError
from caltech_eval.version import __version__

COMMANDS = {
    "Score boxes": {
        "demo": "Try it on a small synthetic data set.",
        "evaluate": "Give the benchmark's figure for each detector.",
        "plot": "Draw the miss-rate or precision-recall plot.",
        "check": "Look for the usual mistakes behind a bad score.",
        "verify": "Check a paper's figure, and explain a difference.",
        "compare": "Say whether two detectors really differ.",
        "report": "Write an HTML page with scores, curves and errors.",
        "published": "Look up published figures and their sources.",
    },
    "Score labels": {
        "classify": "Accuracy, top-k error and curves of a classifier.",
        "segment": "IoU and accuracy of segmentation masks.",
    },
    "Prepare data": {
        "convert": "Write ground truth or detections in another format.",
        "extract": "Write the sampled frames of .seq videos, with their annotations.",
        "protocols": "List the protocols, their subsets and rules, and the formats.",
    },
    "Stand in for other tools": {
        "dbeval": "Caltech's dbEval.m.",
        "map": "Cartucho/mAP.",
        "tfod": "TensorFlow's offline_eval_map_corloc.",
    },
}


class BadInput(click.ClickException):
    exit_code = 2


class Program(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for section in COMMANDS.values() for name in section]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"{__name__}.{cmd_name}").command if cmd_name in self.list_commands(ctx) else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, section in COMMANDS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(9), summary) for name, summary in section.items()])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            raise BadInput(str(error)) from None
        except MemoryError:
            raise BadInput(
                "The input does not fit in memory. Drop low-scoring detections, or use a larger machine."
            ) from None


@click.group(cls=Program, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, prog_name="caltech-eval")
def program() -> None:
    """Miss rate, mAP and confusion-matrix metrics, equal to each benchmark's own program.

    \b
    Example:
      caltech-eval evaluate data-USA/annotations data-USA/res/*
    """


def main() -> None:
    # Nothing here multiplies large matrices or makes reference cycles, and both would slow the start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(200_000)
    # Exiting unwinds the stack, which removes any half-written file. The codes are the shell's.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda number, frame: sys.exit(128 + number))
    if hasattr(signal, "SIGPIPE"):
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    program(prog_name="caltech-eval")

from functools import cache
from pathlib import Path
from typing import Any

import click

from caltech_eval.benchmarks.caltech import EXPERIMENTS
from caltech_eval.cli.console import echo, say
from caltech_eval.cli.shared_options import SectionedCommand, refuse_given
from caltech_eval.dropins.dbeval import DbEval
from caltech_eval.files.writing import write_folder

_NAMES: dict[str, Any] = {"multiple": True, "metavar": "NAME"}


@click.command(cls=SectionedCommand, main=("datasets", "experiments", "algorithms", "root"))
@click.option("--dataset", "datasets", default=["UsaTest"], help="UsaTest by default.", **_NAMES)
@click.option(
    "--experiment", "experiments", default=["Reasonable"], help="Reasonable by default.", **_NAMES
)
@click.option("--all-experiments", is_flag=True, help="All 18.")
@click.option("--algorithm", "algorithms", help="A folder of res. All by default.", **_NAMES)
@click.option("--pr", "precision_recall", is_flag=True, help="Precision and recall, not miss rate.")
@click.option(
    "--plot-per-algorithm",
    "per_algorithm",
    is_flag=True,
    help="One plot per algorithm, not per experiment.",
)
@click.option(
    "--curves",
    type=click.IntRange(1),
    default=15,
    metavar="N",
    help="At most this many in a plot; 15 by default.",
)
@click.option(
    "--plot-format",
    "plot_formats",
    multiple=True,
    default=["pdf"],
    type=click.Choice(["pdf", "png", "svg"]),
)
@click.option("--root", type=Path, default=".", help="The folder that holds data-USA.")
@click.option("--results", type=Path, help="Where to write; by default, results under the root.")
@click.option("--bug-for-bug", is_flag=True, help="Reproduce the kit's wrong scores too.")
def command(
    datasets: tuple[str, ...], all_experiments: bool, results: Path | None, **settings: Any
) -> None:
    """Replace dbEval.m: score data-USA/res/*, and write results/UsaTestRocReasonable.txt and .pdf.

    Options that name something can be repeated.

    \b
    Example:
      caltech-eval dbeval --experiment Reasonable --experiment Occ=heavy
    """
    if all_experiments:
        refuse_given(["experiments"], "with --all-experiments")
        settings["experiments"] = list(EXPERIMENTS)
    say_once = cache(say)
    run = DbEval(say=say_once, **settings)
    folder = results or run.root / "results"
    files = dict(file for name in datasets for file in run.files(name))
    write_folder(folder, files.items())
    for name, content in files.items():
        echo(folder / name)
        if isinstance(content, str):
            echo(content, nl=False)

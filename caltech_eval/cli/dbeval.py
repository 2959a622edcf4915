from functools import cache
from pathlib import Path
from typing import Any

import click

from caltech_eval.cli.console import say
from caltech_eval.dropins.dbeval import Run
from caltech_eval.formats.caltech_datasets import find_dataset
from caltech_eval.formats.writing import protect, write_folder
from caltech_eval.protocols.caltech import EXPERIMENTS


@click.command()
@click.option("--dataset", "datasets", multiple=True, default=["UsaTest"], metavar="NAME", help="UsaTest by default.")
@click.option(
    "--experiment", "experiments", multiple=True, default=["Reasonable"], metavar="NAME", help="Reasonable by default."
)
@click.option("--all-experiments", is_flag=True, help="All 18.")
@click.option(
    "--algorithm", "algorithms", multiple=True, metavar="NAME", help="A folder of res. All of them by default."
)
@click.option("--pr", "precision_recall", is_flag=True, help="Precision and recall in place of the miss rate.")
@click.option("--plot-per-algorithm", "per_algorithm", is_flag=True, help="One plot per algorithm, not per experiment.")
@click.option(
    "--curves", type=click.IntRange(1), default=15, metavar="N", help="At most this many in a plot; 15 by default."
)
@click.option("--plot-format", "plot_formats", multiple=True, default=["pdf"], type=click.Choice(["pdf", "png", "svg"]))
@click.option("--root", type=Path, default=".", help="The folder that holds data-USA.")
@click.option("--results", type=Path, help="Where to write; results, under the root, by default.")
@click.option("--bug-for-bug", is_flag=True, help="Round per-frame result files to five digits, as the kit does.")
def command(datasets: tuple[str, ...], all_experiments: bool, results: Path | None, **settings: Any) -> None:
    """Stand in for dbEval.m: score data-USA/res/* and write results/UsaTestRocReasonable.txt with its plot.

    Options that name something can be repeated.

    \b
    Example:
      caltech-eval dbeval --experiment Reasonable --experiment Occ=heavy
    """
    if all_experiments:
        settings["experiments"] = list(EXPERIMENTS)
    run = Run(**settings)
    results = results or run.root / "results"
    protect(
        [run.root / find_dataset(name).folder / part for name in datasets for part in ("annotations", "res")], results
    )
    say_once = cache(say)
    files = dict(file for name in datasets for file in run.files(name, say_once))
    write_folder(results, files.items())
    for name, content in files.items():
        click.echo(f"{results / name}\n{content if isinstance(content, str) else ''}", nl=False)

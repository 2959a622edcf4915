from pathlib import Path

import click

from caltech_eval.analysis.panels import Subject, panels_by_subset
from caltech_eval.analysis.summary import summarise
from caltech_eval.cli.console import echo, show
from caltech_eval.cli.shared_options import refuse_given
from caltech_eval.errors import InputError
from caltech_eval.evaluation.job import Job
from caltech_eval.files.source import open_source
from caltech_eval.files.writing import write_folder
from caltech_eval.loading.options import Options
from caltech_eval.messages import command_text
from caltech_eval.output.figure_options import FigureOptions
from caltech_eval.output.figures import save_plot
from caltech_eval.output.plots import figure_of
from caltech_eval.output.scores import score_table

DATA = Path(__file__).parent.parent / "data" / "demo"
ONLY_VIDEO = "UsaTest01001"


@click.command()
@click.option(
    "-o",
    "--output",
    default="caltech-eval-demo.png",
    metavar="FILE",
    show_default=True,
    help="The plot.",
)
@click.option("--project", metavar="FOLDER", help="Instead, write the data with a paper file.")
def command(output: str, project: str | None) -> None:
    """Score three made-up detectors on a small synthetic data set, and plot them.

    \b
    Example:
      caltech-eval demo -o demo.pdf
    """
    if project:
        refuse_given(["output"], "with --project")
        _write_project(project)
        return
    results = Job(
        truth_path=DATA / "annotations",
        paths=sorted((DATA / "res").iterdir()),
        truth_options=Options(dataset=ONLY_VIDEO),
    ).results()
    panels, _ = panels_by_subset([(one.detector, one) for one in results], Subject(), None)
    save_plot(figure_of(panels, FigureOptions(titles=("Reasonable (synthetic data)",))), output)
    echo("This data is synthetic: neither the people nor the detectors are real.\n")
    show([score_table(list(map(summarise, results)), results[0].shown_metrics())])
    echo(f"\nThe plot is in {output}. For real data:")
    echo("  caltech-eval evaluate data-USA/annotations data-USA/res/*")


def _write_project(folder: str) -> None:
    if Path(folder).is_dir() and any(Path(folder).iterdir()):
        raise InputError(f"{folder} is not empty. Choose another folder.")
    write_folder(folder, ((file.name, file.read()) for file in open_source(DATA).files))
    echo(f"{folder} holds synthetic data, a paper file and an article. Next:")
    echo("  " + command_text("paper", Path(folder, "paper.toml"), "-o", Path(folder, "out")))

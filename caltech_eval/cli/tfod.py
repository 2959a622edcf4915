import os

import click

from caltech_eval.cli.console import echo, say
from caltech_eval.dropins.tfod import run
from caltech_eval.files.writing import write_file


@click.command()
@click.option("--eval_dir", required=True, metavar="FOLDER", help="Where metrics.csv goes.")
@click.option(
    "--eval_config_path",
    required=True,
    metavar="FILE",
    help="Names the metrics_set; PASCAL if it has none.",
)
@click.option(
    "--input_config_path",
    required=True,
    metavar="FILE",
    help="Names the label map and the TFRecord files.",
)
def command(eval_dir: str, eval_config_path: str, input_config_path: str) -> None:
    """Replace TensorFlow's offline_eval_map_corloc, without TensorFlow.

    \b
    Example:
      caltech-eval tfod --eval_dir out --eval_config_path eval.pbtxt --input_config_path input.pbtxt
    """
    result, table = run(eval_config_path, input_config_path)
    path = os.path.join(eval_dir, "metrics.csv")
    write_file(path, table)
    echo(table.replace("\r\n", "\n"), nl=False)
    say(*result.notes, f"Wrote {path}.")

import click

from caltech_eval.cli.console import say
from caltech_eval.cli.inputs import Inputs, box_command
from caltech_eval.errors import InputError
from caltech_eval.formats.conversion import TARGETS, converted, save
from caltech_eval.formats.writing import refuse_overwrite
from caltech_eval.protocols.caltech import WINDOW_DETECTORS


@box_command(scoring=False)
@click.option(
    "--to", required=True, type=click.Choice(list(TARGETS), case_sensitive=False), help="The format to write."
)
@click.option("-o", "--output", required=True, metavar="PATH", help="A folder, or a file where the format is one file.")
@click.option("--class", "only_class", metavar="NAME", help="Write only this class.")
@click.option("--force", is_flag=True, help="Overwrite files of the same name.")
def command(inputs: Inputs, to: str, output: str, only_class: str | None, force: bool) -> None:
    """Write DETECTIONS in another format or, if none are given, write TRUTH.

    TRUTH says which images there are. Without annotations, give a folder of pictures and --truth-format images.

    \b
    Example:
      caltech-eval convert data-USA/annotations results.json --to caltech -o data-USA/res/Mine
    """
    if len(inputs.paths) > 1:
        raise InputError("Convert one detector at a time.")
    inputs.protect(output)
    if not force:
        refuse_overwrite(output)
    detections = inputs.load(inputs.paths[0]) if inputs.paths else None
    content, notes = converted(inputs.truth, detections, to, only_class)
    if detections is not None and detections.name in WINDOW_DETECTORS:
        notes.append(f"Caltech scales {detections.name} by its name. Keep the name, or give --height-factor 0.78125.")
    save(output, content)
    say(*notes, f"Wrote {output}.")

from typing import Any

import click

from caltech_eval.cli.confusion import output_options, present
from caltech_eval.formats.writing import protect
from caltech_eval.protocols.segmentation import PROTOCOLS, segment

_READING = ("protocol", "ignore", "classes", "colours", "images", "bug_for_bug")


@click.command()
@click.argument("truth_masks")
@click.argument("predicted_masks")
@output_options
@click.option(
    "--protocol", type=click.Choice(list(PROTOCOLS), case_sensitive=False), help="plain, unless the colours tell."
)
@click.option(
    "--ignore", type=click.IntRange(0, 65535), metavar="LABEL", help="Leave out this true label; 255 in plain."
)
@click.option("--classes", metavar="FILE", help="The classes' names.")
@click.option(
    "--colours", "--colors", metavar="FILE", help="For colour masks: a name, red, green and blue on each line."
)
@click.option("--images", metavar="FILE", help="A list of the masks to score.")
@click.option("--bug-for-bug", is_flag=True, help="Score a class without ground truth as 0, as the VOC 2007 kit does.")
def command(truth_masks: str, predicted_masks: str, **given: Any) -> None:
    """Score folders of segmentation masks: accuracy, kappa, and each class's IoU, precision, recall and F1.

    \b
    Example:
      caltech-eval segment VOC2012/SegmentationClass predictions --protocol voc2012 --images val.txt
    """
    reading = {key: given.pop(key) for key in _READING}
    protect([truth_masks, predicted_masks], given["plot"], of_pictures=True)
    present(segment(truth_masks, predicted_masks, **reading), predicted_masks, **given)

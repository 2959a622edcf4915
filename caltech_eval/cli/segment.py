import click

from caltech_eval.cli.label_output import check_output_options, output_options, present
from caltech_eval.cli.shared_options import SectionedCommand
from caltech_eval.segmentation.mask_protocols import PROTOCOLS
from caltech_eval.segmentation.pixel_labels import Palette
from caltech_eval.segmentation.segment import segment


@click.command(cls=SectionedCommand, main=("protocol", "classes", "ignore", "plot", "as_json"))
@click.argument("truth_masks")
@click.argument("predicted_masks")
@output_options
@click.option(
    "--protocol",
    type=click.Choice(list(PROTOCOLS), case_sensitive=False),
    help="plain, unless the values in the masks tell.",
)
@click.option(
    "--ignore",
    type=click.IntRange(-32768, 65535),
    metavar="LABEL",
    help="Leave out this true label; 255 in plain.",
)
@click.option("--classes", metavar="FILE", help="The names of the classes.")
@click.option(
    "--colours",
    "--colors",
    metavar="FILE",
    help="For colour masks: a name, red, green and blue on each line.",
)
@click.option(
    "--palette",
    type=click.Choice(["index", "colours"]),
    help="What to compare in palette masks whose palettes conflict.",
)
@click.option(
    "--threshold",
    type=float,
    metavar="LEVEL",
    help="For grey masks and probability maps: the lowest foreground level, such as 128.",
)
@click.option("--images", metavar="FILE", help="A list of the masks to score.")
@click.option(
    "--bug-for-bug",
    is_flag=True,
    help="Score a class without ground truth as 0, as the VOC 2007 kit does.",
)
def command(
    truth_masks: str,
    predicted_masks: str,
    as_json: bool,
    style: str,
    per_class: bool,
    plot: str | None,
    protocol: str | None,
    ignore: int | None,
    classes: str | None,
    colours: str | None,
    palette: Palette | None,
    threshold: float | None,
    images: str | None,
    bug_for_bug: bool,
) -> None:
    """Score segmentation masks: accuracy, kappa, and each class's IoU, precision, recall and F1.

    \b
    Example:
      caltech-eval segment VOC2012/SegmentationClass predictions --protocol voc2012 --images val.txt
    """
    check_output_options(as_json, plot)
    result = segment(
        truth_masks,
        predicted_masks,
        protocol,
        ignore=ignore,
        classes=classes,
        colours=colours,
        palette=palette,
        threshold=threshold,
        images=images,
        bug_for_bug=bug_for_bug,
    )
    present(result, predicted_masks, as_json, style, per_class, plot)

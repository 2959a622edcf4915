"""Folders of masks, added into one confusion matrix."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from caltech_eval.engine.confusion import Confusion
from caltech_eval.errors import InputError, choose
from caltech_eval.formats.class_lists import ClassList, class_names
from caltech_eval.formats.masks import Colour, MaskReader, colours_in, mask_pairs, open_mask, read_colours
from caltech_eval.formats.options import Path
from caltech_eval.formats.source import File
from caltech_eval.protocols.confusion import ConfusionResult


@dataclass(frozen=True)
class MaskProtocol:
    name: str
    headline: str
    ignore: int | None
    classes: Mapping[int, str] = field(default_factory=dict)  # any number is a class if this is empty
    colours: Mapping[Colour, int] = field(default_factory=lambda: {(grey, grey, grey): grey for grey in range(256)})
    white_is_one: bool = False
    absent_is_zero: bool = False  # a fault of the reference


def _voc_colour(label: int) -> Colour:
    red, green, blue = (
        sum((label >> (3 * bit + channel) & 1) << (7 - bit) for bit in range(3)) for channel in range(3)
    )
    return red, green, blue


_VOC_CLASSES = (
    "background aeroplane bicycle bird boat bottle bus car cat chair cow diningtable dog horse motorbike person "
    "pottedplant sheep sofa train tvmonitor"
)
_ISPRS = {
    "impervious surface": (255, 255, 255),
    "building": (0, 0, 255),
    "low vegetation": (0, 255, 255),
    "tree": (0, 255, 0),
    "car": (255, 255, 0),
    "clutter": (255, 0, 0),
}
_VOC = MaskProtocol(
    "voc2012", "mean_iou", 255, dict(enumerate(_VOC_CLASSES.split())), {_voc_colour(n): n for n in (*range(21), 255)}
)
PROTOCOLS = {
    protocol.name: protocol
    for protocol in [
        MaskProtocol("plain", "mean_iou", 255),
        MaskProtocol("binary", "mean_iou", None, {0: "background", 1: "foreground"}, white_is_one=True),
        _VOC,
        replace(_VOC, name="voc2007", headline="mean_recall", absent_is_zero=True),
        MaskProtocol(
            "isprs",
            "overall_accuracy",
            0,
            dict(enumerate(_ISPRS, 1)),
            {c: n for n, c in enumerate([(0, 0, 0), *_ISPRS.values()])},
        ),
    ]
}


def _guess(masks: Iterable[File]) -> MaskProtocol:
    """From the first mask that is not blank. A palette tells nothing, since VOC's serves other data sets too."""
    for picture in map(open_mask, masks):
        if picture.mode == "P" or not (seen := colours_in(picture)):
            break
        if seen == {(0, 0, 0), (255, 255, 255)} and not picture.mode.startswith("I"):
            return PROTOCOLS["binary"]
        if len(seen) > 1 or max(map(max, seen)) != min(map(min, seen)):
            return next((p for p in PROTOCOLS.values() if seen <= p.colours.keys()), PROTOCOLS["plain"])
    return PROTOCOLS["plain"]


def _count(matrix: Confusion, reader: MaskReader, files: Sequence[File], rules: MaskProtocol) -> None:
    pictures = [open_mask(file) for file in files]
    if pictures[0].size != pictures[1].size:
        sizes = (
            f"{file.where} is {picture.width} by {picture.height}"
            for file, picture in zip(files, pictures, strict=True)
        )
        raise InputError(
            f"The masks differ in size: {' and '.join(sizes)}. Resize the prediction by nearest neighbour."
        )
    low, high = min(rules.classes, default=0), max(rules.classes, default=4095)
    for truth, predicted in zip(
        *(reader.strips(p, file.where) for p, file in zip(pictures, files, strict=True)), strict=True
    ):
        if rules.white_is_one:
            truth, predicted = (np.where(labels == 255, 1, labels) for labels in (truth, predicted))
        ignored = truth == rules.ignore
        for file, labels in zip(files, (truth, predicted), strict=True):
            wrong = ((labels < low) | (labels > high) | (labels == rules.ignore)) & ~(
                ignored & (labels == rules.ignore)
            )
            if wrong.any():
                raise InputError(
                    f"{file.where} has the label {labels[wrong][0]}, but {rules.name} has {low} to {high}, "
                    f"and leaves out {rules.ignore} in the ground truth. Check --protocol and --ignore."
                )
        matrix.add(truth, predicted)


def segment(
    truth: Path,
    predicted: Path,
    protocol: str | None = None,
    *,
    ignore: int | None = None,
    classes: ClassList = None,
    colours: Path | None = None,
    images: Path | None = None,
    bug_for_bug: bool = False,
) -> ConfusionResult:
    """Score a folder of masks. docs/classification.md has the protocols and options."""
    pairs = mask_pairs(truth, predicted, images)
    rules = PROTOCOLS[choose(protocol, PROTOCOLS, "protocol")] if protocol else _guess(mask for mask, _ in pairs[:50])
    if rules.white_is_one and not protocol and (ignore is not None or classes):
        rules = PROTOCOLS["plain"]
    if colours and protocol and rules.name != "plain":
        raise InputError(f"The protocol {rules.name} has its own colours. Leave out --colours or --protocol.")
    if colours:
        table = read_colours(colours)
        own = {colour: label for label, colour in enumerate(table.values())}
        rules = MaskProtocol("plain", "mean_iou", max(len(table), 255), dict(enumerate(table)), own)
    if classes:
        rules = replace(
            rules, classes={int(key): name for key, name in class_names(classes).items() if key.isdecimal()}
        )
    if ignore is not None and ignore != rules.ignore:
        rules = replace(rules, ignore=ignore, name=f"{rules.name}|ignore={ignore}")
    matrix, reader = Confusion(max(rules.classes, default=-1) + 1 or None, rules.ignore), MaskReader(rules.colours)
    for pair in pairs:
        _count(matrix, reader, pair, rules)

    present = np.flatnonzero(matrix.counts.sum(axis=0) + matrix.counts.sum(axis=1)).tolist()
    labels = sorted(label for label in {*rules.classes, *present} if label != rules.ignore)
    names = [rules.classes.get(label, str(label)) for label in labels]
    notes = [f"{len(pairs):,} masks." + f" The true label {rules.ignore} is left out." * (rules.ignore is not None)]
    result = ConfusionResult.of(matrix.counts[np.ix_(labels, labels)], names, rules.name, notes)
    metrics = {rules.headline: result.metrics[rules.headline]} | result.metrics
    recalls = np.nan_to_num([figures["recall"] for figures in result.per_class.values()])
    if not rules.absent_is_zero or result.matrix.sum(axis=1).all():
        return replace(result, metrics=metrics)
    if not bug_for_bug:
        note = f"The reference program gives {recalls.mean():.2%}, because it scores a class without ground truth as 0."
        return replace(result, metrics=metrics, notes=(*result.notes, f"{note} --bug-for-bug reproduces that."))
    per_class = {
        name: result.per_class[name] | {"recall": recall} for name, recall in zip(names, recalls.tolist(), strict=True)
    }
    metrics["mean_recall"] = float(recalls.mean())
    return replace(result, metrics=metrics, per_class=per_class, protocol=f"{rules.name}|bug_for_bug=true")

"""Folders of masks, added into one confusion matrix."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from caltech_eval.boxes import ClassList, Decision, Ints
from caltech_eval.boxes.classes import loose_name
from caltech_eval.boxes.decisions import asked
from caltech_eval.errors import InputError
from caltech_eval.evaluation.confusion_matrix import ConfusionResult
from caltech_eval.files.file import Path
from caltech_eval.formats.common.class_lists import Classes, read_class_list
from caltech_eval.messages import choose, counted, listed, option
from caltech_eval.segmentation import pixel_labels
from caltech_eval.segmentation.mask_protocols import (
    BINARY,
    GREYS,
    PLAIN,
    PROTOCOLS,
    VOID,
    MaskProtocol,
    protocol_from_colours,
)
from caltech_eval.segmentation.masks import MAX_CLASSES
from caltech_eval.segmentation.pairs import mask_pairs
from caltech_eval.segmentation.pixel_counts import MaskContents, PixelCounts, count_pixels
from caltech_eval.segmentation.pixel_labels import Palette

_VOID_NAMES = ("void", "ignore", "ignored", "unlabeled", "unlabelled", "border", "boundary")


def segment(
    truth: Path,
    predicted: Path,
    protocol: str | None = None,
    *,
    ignore: int | None = None,
    classes: Classes | None = None,
    colours: Path | None = None,
    palette: Palette | None = None,
    threshold: float | None = None,
    images: Path | None = None,
    bug_for_bug: bool = False,
) -> ConfusionResult:
    """Score segmentation masks.

    Parameters
    ----------
    truth, predicted : path
        Two folders or archives of masks, which are paired by name, or two single masks.
        A mask is a PNG, TIFF, BMP or .npy file.
    protocol : {"plain", "binary", "voc2012", "voc2007", "isprs"}, optional
        By default it follows from the values in all the masks.
    ignore : int, optional
        The true label to leave out, in place of the protocol's.
    classes : path, list of str or dict of int to str, optional
        The names of the classes.
    colours : path, optional
        For colour masks: a file with a name, red, green and blue on each line.
    palette : {"index", "colours"}, optional
        What to compare in palette masks. By default the index, unless the palettes conflict.
    threshold : float, optional
        For grey masks and probability maps: the lowest level, up to 255, that is foreground.
    images : path, optional
        A list of the masks to score.
    bug_for_bug : bool, default False
        Under "voc2007", score a class without ground truth as 0, as its kit does.

    Returns
    -------
    ConfusionResult

    Raises
    ------
    InputError
        If a mask is missing or damaged, or the masks can be read in two ways.

    Examples
    --------
    >>> import tempfile
    >>> import numpy as np
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     np.save(f"{folder}/truth.npy", [[0, 1], [1, 255]])
    ...     np.save(f"{folder}/mine.npy", [[0, 1], [0, 1]])
    ...     scored = ce.segment(f"{folder}/truth.npy", f"{folder}/mine.npy")
    >>> scored.metrics["mean_iou"]
    0.5
    """
    rules = _chosen_protocol(protocol, colours)
    class_list = None if classes is None else read_class_list(classes)
    if palette not in (None, "index", "colours"):
        raise InputError(f"{option('palette')} must be index or colours, not {palette!r}.")
    pairs, other_notes = mask_pairs(truth, predicted, images)
    counts = count_pixels(pairs)

    decisions = [decision for one in (rules, class_list) if one for decision in one.decisions]
    if threshold is not None:
        _check_threshold(threshold, rules, ignore)
        rules = BINARY
        counts = pixel_labels.with_threshold(counts, threshold)
        value = f"levels of {threshold:g} or more as foreground"
        decisions.append(asked(value, "threshold"))
    elif rules is BINARY or (rules in (None, PLAIN) and ignore is None and class_list is None):
        pixel_labels.refuse_grey_masks(counts)
    if rules is None:
        may_be_binary = ignore is None and (class_list is None or len(class_list) == 2)
        rules, reason = pixel_labels.guess_protocol(counts, pairs, palette, may_be_binary)
        decisions.append(Decision(f"the masks under the protocol {rules.name}", reason, "protocol"))
    if class_list is not None:
        named = _with_classes(rules, class_list)
        if colours is not None:
            _refuse_two_orders(rules.classes, named.classes)
        rules = named
    if ignore is None:
        _refuse_ignoring_a_class(rules, counts.truth)
    elif ignore != rules.ignore:
        rules = replace(rules, ignore=ignore, name=f"{rules.name}|ignore={ignore}")
    rules, palette_decisions = _settle_palettes(rules, counts, palette)

    labels, matrix = _confusion_matrix(counts, rules, palette)
    if protocol is None and rules is PLAIN and palette is None:
        pixel_labels.refuse_other_numbering(counts)
    summary = f"{counted(len(pairs), 'mask')}."
    if rules.ignore is not None:
        summary += f" The true label {rules.ignore} is left out."
    names = [rules.classes.get(label, str(label)) for label in labels]
    result = ConfusionResult.of(matrix, names, rules.name, [summary, *other_notes])
    metrics = {rules.headline: result.metrics[rules.headline]} | result.metrics
    result = replace(result, metrics=metrics, decisions=(*decisions, *palette_decisions))
    return _with_fault(result, rules, bug_for_bug)


def _chosen_protocol(name: str | None, colours: Path | None) -> MaskProtocol | None:
    protocol = None if name is None else PROTOCOLS[choose(name, PROTOCOLS, "protocol")]
    if colours is None:
        return protocol
    if protocol is not None and protocol is not PLAIN:
        raise InputError(
            f"The protocol {protocol.name} has its own colours. "
            f"Leave out {option('colours')} or {option('protocol')}."
        )
    return protocol_from_colours(colours)


def _check_threshold(threshold: float, rules: MaskProtocol | None, ignore: int | None) -> None:
    if rules not in (None, BINARY) or ignore is not None:
        raise InputError(f"{option('threshold')} makes binary masks, in which nothing is left out.")
    if not 1 <= threshold <= VOID:
        raise InputError(f"{option('threshold')} is a grey level from 1 to 255. Half is 128.")


def _with_classes(rules: MaskProtocol, class_list: ClassList) -> MaskProtocol:
    names = {number: class_list.names[place] for number, place in class_list.place_of_id.items()}
    if class_list.numbering == "index" and len(class_list) == len(rules.classes):
        names = dict(zip(rules.classes, class_list.names, strict=True))  # ISPRS counts from 1
    elif rules.white_is_one and VOID in names:
        names[1] = names.pop(VOID)
    if not names or len(names) > MAX_CLASSES:
        raise InputError(f"{option('classes')} must list from 1 to {MAX_CLASSES:,} classes.")
    return replace(rules, classes=names)


def _refuse_two_orders(of_colours: Mapping[int, str], of_list: Mapping[int, str]) -> None:
    label_of_name = {loose_name(name): label for label, name in of_list.items()}
    for label, name in of_colours.items():
        other = label_of_name.get(loose_name(name), label)
        if other != label and not name.isdecimal():
            raise InputError(
                f"{name!r} is class {label} in {option('colours')}, and class {other} in "
                f"{option('classes')}. Number the classes alike in both, as the masks do."
            )


def _refuse_ignoring_a_class(rules: MaskProtocol, truth: MaskContents) -> None:
    numbers = {pixel.number for pixel in truth.pixels}
    if rules.colours is not GREYS:
        numbers |= {rules.colours.get(pixel.colour) for pixel in truth.pixels if pixel.colour}
    if rules.ignore != VOID or VOID not in numbers:
        return
    is_listed = rules.classes.get(VOID, "void").casefold() not in _VOID_NAMES
    if is_listed or {VOID - 1, VOID + 1} <= numbers:
        raise InputError(
            f"The true label {VOID} may be a class. To leave it out, give "
            f"{option('ignore', VOID)}. To score it, give {option('ignore', -1)}."
        )


def _settle_palettes(
    rules: MaskProtocol, counts: PixelCounts, palette: Palette | None
) -> tuple[MaskProtocol, list[Decision]]:
    pixels = [*counts.truth.pixels, *counts.predicted.pixels]
    if not any(pixel.form == "palette" for pixel in pixels):
        if palette is not None:
            raise InputError(f"No mask has a palette. Leave out {option('palette')}.")
        return rules, []
    if palette is None:
        pixel_labels.refuse_conflicting_palettes(counts, rules)
        return rules, [Decision("palette masks by index", "no two palettes conflict", "palette")]
    if palette == "colours" and rules.colours is GREYS and not rules.white_is_one:
        rules = pixel_labels.with_palette_colours(rules, counts)
    return rules, [asked(f"palette masks by {palette}", "palette")]


def _confusion_matrix(
    counts: PixelCounts, rules: MaskProtocol, palette: Palette | None
) -> tuple[list[int], Ints]:
    """The labels of the classes, and their matrix."""
    true_labels = np.array(pixel_labels.labels_of(counts.truth, rules, palette))
    predicted_labels = np.array(pixel_labels.labels_of(counts.predicted, rules, palette))
    is_kept = true_labels != rules.ignore
    if not is_kept.any():
        raise InputError(
            f"Every true pixel has the label {rules.ignore}, which is left out. "
            f"Check {option('protocol')} and {option('ignore')}."
        )
    kept = counts.counts[is_kept]
    is_predicted = kept.any(axis=0)  # what is predicted on ignored pixels does not count
    _refuse_unknown_labels(counts.truth, true_labels.tolist(), is_kept.tolist(), rules)
    is_checked = is_predicted | (predicted_labels != rules.ignore)
    _refuse_unknown_labels(counts.predicted, predicted_labels.tolist(), is_checked.tolist(), rules)

    true_labels = true_labels[is_kept]
    predicted_labels = predicted_labels[is_predicted]
    present = {*rules.classes, *true_labels.tolist(), *predicted_labels.tolist()}
    labels = sorted(label for label in present if label != rules.ignore)
    matrix = np.zeros((len(labels), len(labels)), dtype=np.int64)
    cells = np.ix_(np.searchsorted(labels, true_labels), np.searchsorted(labels, predicted_labels))
    np.add.at(matrix, cells, kept[:, is_predicted])
    return labels, matrix


def _refuse_unknown_labels(
    side: MaskContents, labels: Sequence[int], is_checked: Sequence[bool], rules: MaskProtocol
) -> None:
    known = rules.classes or range(MAX_CLASSES)
    for pixel, label, checked in zip(side.pixels, labels, is_checked, strict=True):
        if not checked or (label in known and label != rules.ignore):
            continue
        where = side.first_file[pixel].where
        fix = f"Check {option('protocol')}, {option('classes')} and {option('ignore')}."
        if label == rules.ignore:
            raise InputError(
                f"A predicted mask has the label {label} where the ground truth has a class, but "
                f"{rules.name} leaves that label out. It first occurs in {where}. {fix}"
            )
        classes = listed(known)
        if len(known) == max(known) - min(known) + 1:
            classes = f"{min(known)} to {max(known)}"
        raise InputError(f"{where} has the label {label}, but the classes are {classes}. {fix}")


def _with_fault(result: ConfusionResult, rules: MaskProtocol, bug_for_bug: bool) -> ConfusionResult:
    """The VOC 2007 kit gives a recall of 0 to a class without ground truth."""
    flag = option("bug_for_bug", True)
    if bug_for_bug and not rules.absent_is_zero:
        note = f"{flag} changes nothing under {rules.name}."
        return replace(result, notes=(*result.notes, note))
    if not rules.absent_is_zero or result.matrix.sum(axis=1).all():
        return result
    recalls = np.nan_to_num([values["recall"] for values in result.per_class.values()])
    if not bug_for_bug:
        note = (
            f"The reference program gives {recalls.mean():.2%}, because it scores a class without "
            f"ground truth as 0. {flag} reproduces that."
        )
        return replace(result, notes=(*result.notes, note))
    per_class = {}
    for name, recall in zip(result.classes, recalls.tolist(), strict=True):
        per_class[name] = result.per_class[name] | {"recall": recall}
    return replace(
        result,
        metrics=result.metrics | {"mean_recall": float(recalls.mean())},
        per_class=per_class,
        protocol=f"{rules.name}|bug_for_bug=true",
    )

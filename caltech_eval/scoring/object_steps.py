"""The steps of the protocols that score every class alike."""

from dataclasses import replace

import numpy as np

from caltech_eval.boxes import B, ClassList, Detections, GroundTruth, encode
from caltech_eval.boxes.classes import NO_CLASS, PERSON_NAMES, is_unnamed
from caltech_eval.errors import InputError
from caltech_eval.messages import choose, listed, setting
from caltech_eval.scoring.rules import need_pixels

Both = tuple[GroundTruth, Detections]


def need_pixels_to_add(truth: GroundTruth, detections: Detections, *, pixel: int) -> Both:
    return need_pixels(truth, detections) if pixel else (truth, detections)


def regions_as_flags(truth: GroundTruth) -> GroundTruth:
    """A pedestrian data set for tools that know only classes.

    There, an ignore region absorbs only its own class, so regions become ignored persons.
    """
    labels = truth.people_labels
    if labels is None or not truth.labelled(labels.regions + labels.removed).any():
        return truth
    truth = truth.take(~truth.labelled(labels.removed))
    is_region = truth.labelled(labels.regions)
    names = np.where(is_region, "person", np.array(truth.label_names, dtype=object))
    label, classes = encode(names.tolist())
    ignored = truth.flag("ignore") | is_region
    return replace(truth, label=label, class_list=ClassList.named(classes), ignore=ignored)


def share_classes(truth: GroundTruth, detections: Detections, *, only_class: str | None) -> Both:
    """Both over one list of classes: the ground truth's, then those of the detector alone.

    Where the ground truth declares its classes, nobody looked for objects of any other. So the
    detections of such a class are neither true nor false, and are left out.
    """
    listing = truth.class_list
    truth = regions_as_flags(truth)
    titles = list(detections.classes)
    used = detections.used_classes
    if detections.unjoined_classes or NO_CLASS in titles:
        titles = _name_lone_class(truth, detections, only_class) or titles
    known = set(truth.classes)
    # A class that has neither a name nor a box is no class.
    is_used = detections.boxes_per_class > 0
    kept = [
        title
        for title, has_boxes in zip(titles, is_used, strict=True)
        if has_boxes or not is_unnamed(title)
    ]
    further = [title for title in dict.fromkeys(kept) if title not in known]
    if listing.declared and len(listing):
        unlisted = set(further) - set(listing.titles)
        further = [title for title in further if title not in unlisted]
        left_out = tuple(title for title in used if title in unlisted)
        detections = replace(detections, unlisted_classes=left_out)
    class_list = truth.class_list.extended(further)
    if not len(class_list) and not used:
        class_list = ClassList.named(["object"])
    place_of_title = {title: place for place, title in enumerate(class_list.titles)}
    new_place = np.array([place_of_title.get(title, -1) for title in titles], dtype=np.int64)
    return replace(truth, class_list=class_list), detections.relabelled(class_list, new_place)


def _name_lone_class(
    truth: GroundTruth, detections: Detections, only_class: str | None
) -> list[str]:
    """A detector whose one class has no name finds the only class that there is to find."""
    used = detections.used_classes
    annotated = truth.used_classes or list(truth.classes)
    both_lack_classes = used == [NO_CLASS] and NO_CLASS in truth.classes
    if not used or not annotated or both_lack_classes:
        return []
    if only_class and used == [NO_CLASS]:
        annotated = [choose(only_class, truth.classes, "class")]
    elif truth.people_labels is not None and len(annotated) > 1:
        annotated = [name for name in annotated if name.casefold() in PERSON_NAMES]
    if len(used) == 1 and len(annotated) == 1:
        return annotated * len(detections.classes)
    raise InputError(
        detections.unjoined_classes
        or f"{detections.name or 'The detector'} has no classes, and the ground truth has "
        f"{listed(truth.used_classes)}. Label every box, or name the class with "
        f"{setting('only_class')}."
    )


def drop_blacklisted(truth: GroundTruth, detections: Detections) -> Both:
    if not truth.blacklist:
        return truth, detections
    image_place = {name: place for place, name in enumerate(truth.images.names)}
    class_place = {name: place for place, name in enumerate(truth.classes)}
    class_count = len(class_place)
    groups = [
        image_place[image] * class_count + class_place[name]
        for image, name in truth.blacklist
        if image in image_place
    ]

    def allowed(boxes: B) -> B:
        return boxes.take(~np.isin(boxes.image * class_count + boxes.label, groups))

    return allowed(truth), allowed(detections)


def keep_one_class(truth: GroundTruth, detections: Detections, *, only_class: str | None) -> Both:
    if not only_class:
        return truth, detections
    place = truth.classes.index(choose(only_class, truth.classes, "class"))
    return truth.of_classes([place]), detections.of_classes([place])

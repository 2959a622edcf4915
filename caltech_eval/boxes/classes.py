"""Which of the ground truth's classes each class of the detections is."""

from dataclasses import replace

import numpy as np

from caltech_eval.boxes.columns import B, Detections, GroundTruth, encode
from caltech_eval.errors import InputError, listed

PERSON = ("person", "pedestrian", "pedestrain", "persons", "pedestrians", "human", "ped")  # Pedestron's spelling too
REGION_LABELS = ("people", "person?", "ignore")


def is_unnamed(name: str) -> bool:
    """A class that has only a number, or not even that."""
    return name.isdecimal() or not name


def regions_as_flags(truth: GroundTruth) -> GroundTruth:
    """Caltech's and KAIST's labels for tools that know only classes, where a region shelters just its own class."""
    region = truth.labelled((*REGION_LABELS, "cyclist") if truth.protocol == "kaist" else REGION_LABELS)
    if truth.protocol not in ("caltech", "caltech-csp", "kaist") or not (region | truth.labelled(["person-fa"])).any():
        return truth
    truth = replace(truth, fields={**truth.fields, "ignore": truth.flag("ignore") | region})
    kept = ~truth.labelled(["person-fa"])  # the benchmark removes these
    label, classes = encode(np.where(region, "person", np.array(truth.label_names, dtype=object))[kept].tolist())
    return replace(truth.take(kept), label=label, classes=classes, class_ids=())


def keep_class(boxes: B, name: str) -> B:
    kept = boxes.take(boxes.label == boxes.classes.index(name))
    return replace(kept, label=np.zeros_like(kept.label), classes=(name,))


def join_classes(truth: GroundTruth, detections: Detections) -> tuple[GroundTruth, Detections]:
    """Both over one list of classes: the ground truth's, then those that only the detector knows."""
    known = {name.casefold(): name for name in truth.classes}
    people = [name for name in truth.classes if name.casefold() in PERSON]
    if len(people) == 1:
        known = dict.fromkeys(PERSON, people[0]) | known
    names = [name if name in truth.classes else known.get(name.casefold(), name) for name in detections.classes]
    used, annotated = detections.used_classes, truth.used_classes or list(truth.classes)
    if used and annotated and not any(names[detections.classes.index(name)] in truth.classes for name in used):
        only = annotated if len(annotated) == 1 else people if truth.dataset or truth.images.frames else []
        if len(used) == 1 and len(only) == 1 and (is_unnamed(used[0]) or is_unnamed(only[0])):
            names = only * len(names)
        elif any(map(is_unnamed, used + annotated)):
            raise InputError(
                f"{detections.name or 'The detector'} has the classes {listed(used) or '(none)'}, and the ground truth "
                f"has {listed(annotated) or '(none)'}. Label every box, and name class numbers with --classes."
            )
    kept = [name for name, own in zip(names, detections.classes, strict=True) if own in used or not is_unnamed(own)]
    classes = encode(kept, truth.classes)[1] or ("object",)
    recoded = np.array([classes.index(name) if name in classes else -1 for name in names], dtype=np.int64)
    return replace(truth, classes=classes), replace(detections, classes=classes, label=recoded[detections.label])

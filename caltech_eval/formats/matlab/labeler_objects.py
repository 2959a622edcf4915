"""The objects that hold ground truth: the labelers' groundTruth, and datastores.

mat-io gives an object as its class name and its properties. Most of these classes save all
that they hold as one record, in the property "any".
"""

import posixpath
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from caltech_eval.boxes import GroundTruth, Images
from caltech_eval.errors import InputError
from caltech_eval.formats.matlab.matlab_tables import columns_of
from caltech_eval.formats.memory.per_image import truth_by_class, truth_by_image
from caltech_eval.formats.memory.tensors import as_boxes, label_text
from caltech_eval.messages import listed

_BOX_STORE = "boxLabelDatastore"
_IMAGE_STORE = "matlab.io.datastore.ImageDatastore"
_COMBINED_STORE = "matlab.io.datastore.CombinedDatastore"
_TRANSFORMED_STORE = "matlab.io.datastore.TransformedDatastore"
_BOX_TYPE = "Rectangle"
_FRAME_DIGITS = 6

_TRANSFORMED = (
    "it is a TransformedDatastore, or holds one. Its functions may resize the boxes, and only "
    "MATLAB can run them. Save the boxes that it gives, as in data = readall(ds); "
    "labels = data(:, 2:3), or the boxLabelDatastore from before the transform."
)
_MULTISIGNAL = (
    "it is a groundTruthMultisignal object. Save a table of one signal's boxes, as in "
    "labels = timetable2table(gTruth.ROILabelData.<signal>)."
)


def object_truth(value: Any) -> GroundTruth | None:
    """None, if the value is not an object of these kinds."""
    classname = getattr(value, "classname", "")
    if classname == "groundTruthMultisignal":
        raise InputError(_MULTISIGNAL)
    try:
        if classname == "groundTruth":
            return _labeler_truth(_content(value))
        if classname in (_BOX_STORE, _COMBINED_STORE, _TRANSFORMED_STORE):
            return _datastore_truth(list(_stores_in(value)))
    except InputError:
        raise
    except (AttributeError, LookupError, TypeError, ValueError):
        raise InputError(
            f"it is a {classname} in a layout that is not known. Save its LabelData."
        ) from None
    return None


def _content(value: Any) -> Any:
    return value.properties["any"][0, 0]


# ---- groundTruth


def _labeler_truth(content: Any) -> GroundTruth:
    definitions = columns_of(content["LabelDefinitions"])
    type_of_label = {
        label_text(name): label_type.ravel()[0].name
        for name, label_type in zip(definitions["Name"], definitions["Type"], strict=True)
    }
    # By type, because a cuboid's or a line's numbers can have the shape of boxes.
    classes = [name for name, kind in type_of_label.items() if kind == _BOX_TYPE]
    others = [f"{name} ({kind})" for name, kind in type_of_label.items() if kind != _BOX_TYPE]
    if not classes:
        raise InputError(
            f"it is a groundTruth object with no rectangle labels, only {listed(others)}. "
            "Label the objects with rectangles, or save a table of their boxes. For pixel labels, "
            "give the folder of label images to the command segment."
        )
    data = columns_of(content["LabelData"])
    truth = truth_by_class({name: list(map(_positions, data[name])) for name in classes})
    if others:
        truth = truth.with_caveat(f"Labels that are not rectangles are left out: {listed(others)}.")
    return _named(truth, _source_paths(content["DataSource"], len(truth.images)))


def _positions(entry: Any) -> Any:
    """A label with attributes or sublabels is a struct for each object, not a matrix."""
    if not entry.dtype.names:
        return entry
    positions = columns_of(entry)["Position"] if entry.size else []
    return np.vstack([np.zeros((0, 4)), *(as_boxes(one, "Position") for one in positions)])


def _source_paths(data_source: Any, image_count: int) -> list[str]:
    """None are known for a custom reader, or for a source that was missing when it was saved."""
    source = columns_of(data_source)
    if not source.get("SourceType") or not source.get("Source"):
        return []
    paths = _paths(source["Source"][0])
    source_type = label_text(source["SourceType"][0])
    if source_type == "VideoReader" and paths:
        video = posixpath.splitext(paths[0])[0]
        return [f"{video}_{frame:0{_FRAME_DIGITS}}" for frame in range(1, image_count + 1)]
    return paths if source_type in ("ImageDatastore", "ImageSequence") else []


# ---- Datastores


def _stores_in(store: Any) -> Iterator[Any]:
    if store.classname == _TRANSFORMED_STORE:
        raise InputError(_TRANSFORMED)
    if store.classname != _COMBINED_STORE:
        yield store
        return
    for part in _content(store)["UnderlyingDatastores"].ravel():
        yield from _stores_in(part)


def _datastore_truth(stores: list[Any]) -> GroundTruth:
    box_stores = [store for store in stores if store.classname == _BOX_STORE]
    if len(box_stores) != 1:
        raise InputError(
            f"it is a CombinedDatastore of {listed(store.classname for store in stores)}. "
            f"Save the one {_BOX_STORE} that is to be scored."
        )
    in_memory = _content(box_stores[0])["InMemoryDatastore"][0, 0]["InMemoryData"]
    boxes, labels = columns_of(in_memory).values()
    truth = truth_by_image(list(zip(boxes, labels, strict=True)))
    image_stores = [store for store in stores if store.classname == _IMAGE_STORE]
    return _named(truth, _paths(image_stores[0]) if image_stores else [])


# ---- The images' names


def _paths(source: Any) -> list[str]:
    """From a path, a cell of paths or an ImageDatastore, in the form of any system."""
    if getattr(source, "classname", "") == _IMAGE_STORE:
        source = source.properties["UnResolvedFiles"]
    return [label_text(path).replace("\\", "/") for path in np.ravel(source)]


def _named(truth: GroundTruth, paths: list[str]) -> GroundTruth:
    """By their paths below the folder that all share, which was on the author's machine.

    A datastore may list only a folder. Its images then keep their row numbers.
    """
    if len(paths) != len(truth.images):
        return truth
    shared_folder = posixpath.commonprefix(paths).rpartition("/")[0]
    names = [path.removeprefix(f"{shared_folder}/") for path in paths]
    return replace(truth, images=Images.named(names))

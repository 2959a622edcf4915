"""Python objects as the files that they would be saved to, so that the same readers serve both."""

import io
from collections.abc import Mapping
from functools import partial
from typing import Any

import msgspec

from caltech_eval.errors import InputError
from caltech_eval.files.file import File


def as_file(content: Any) -> File:
    """A COCO dictionary, a list of results, a `COCO` object, or a data frame."""
    if isinstance(getattr(content, "dataset", None), Mapping):
        return _json_file("the COCO object", _of_coco_object(content.dataset))
    if hasattr(content, "columns") and hasattr(content, "write_csv"):  # polars
        if "bbox" in content.columns:
            return _records_file(content.to_dicts())
        return _file("the data frame", ".csv", content.write_csv().encode())
    if hasattr(content, "columns") and hasattr(content, "to_csv"):  # pandas
        if any(content.index.names):
            content = content.reset_index()
        if "bbox" in content.columns:
            return _records_file(content.to_dict("records"))
        return _file("the data frame", ".csv", content.to_csv(index=False).encode())
    if isinstance(content, Mapping):
        return _json_file("the dictionary", dict(content))
    if isinstance(content, list | tuple) and all(map(_is_coco_result, content[:1])):
        return _json_file("the list", content)
    raise InputError(
        f"This {type(content).__name__} is not a path, COCO's annotations or results, or a data "
        "frame. For the arrays of each image, use Evaluator."
    )


def _records_file(records: list[dict[str, Any]]) -> File:
    if records and "score" not in records[0]:
        raise InputError(
            "The data frame has a column bbox and no score. COCO's annotations need their images "
            "and categories too, so give the whole dictionary."
        )
    return _json_file("the data frame", records)


def _is_coco_result(item: object) -> bool:
    return isinstance(item, Mapping) and "boxes" not in item


def _of_coco_object(dataset: Mapping[str, Any]) -> object:
    """Of the results from loadRes, the list that it was given. It has made up their polygons."""
    annotations = dataset.get("annotations", [])
    if not annotations or "score" not in annotations[0] or "bbox" not in annotations[0]:
        return dataset
    keys = ("image_id", "category_id", "bbox", "score")
    return [{key: one[key] for key in keys if key in one} for one in annotations]


def _plain(value: Any) -> Any:
    """NumPy's numbers and arrays, and tensors."""
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"it holds a {type(value).__name__}")


def _json_file(where: str, content: object) -> File:
    try:
        return _file(where, ".json", msgspec.json.encode(content, enc_hook=_plain))
    except (TypeError, OverflowError, RecursionError) as error:
        raise InputError(f"COCO's JSON cannot hold {where}: {error}.") from None


def _file(where: str, suffix: str, data: bytes) -> File:
    return File(where.removeprefix("the ") + suffix, where, partial(io.BytesIO, data))

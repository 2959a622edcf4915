"""Python objects as the files that they would be saved to, so that the same readers serve both."""

import io
from collections.abc import Collection, Mapping
from functools import partial
from typing import Any

import msgspec

from caltech_eval.errors import InputError, parsing
from caltech_eval.files.file import File


def as_file(content: Any) -> File:
    """A COCO dictionary, a list of results, a `COCO` object, or a data frame."""
    if isinstance(getattr(content, "dataset", None), Mapping):
        return _json_file("the COCO object", _of_coco_object(content.dataset))
    if hasattr(content, "columns") and "bbox" not in _headings(content):
        return frame_as_csv(content, "the data frame")
    if hasattr(content, "to_dicts"):  # polars
        return _records_file(content.to_dicts())
    if hasattr(content, "columns"):
        return _records_file(_flat(content).to_dict("records"))
    if isinstance(content, Mapping):
        return _json_file("the dictionary", dict(content))
    if isinstance(content, list | tuple) and all(map(_is_coco_result, content[:1])):
        return _json_file("the list", content)
    raise InputError(
        f"This {type(content).__name__} is not a path, COCO's annotations or results, or a data "
        "frame. For the arrays of each image, use Evaluator."
    )


def frame_as_csv(frame: Any, where: str) -> File:
    """Of pandas or polars."""
    with parsing(where, "a table with one value in each cell"):
        if hasattr(frame, "write_csv"):
            return _file(where, ".csv", frame.write_csv().encode())
        frame = _flat(frame)
        for name, cell in frame.head(1).to_dict("list").items():
            if cell and isinstance(cell[0], Collection) and not isinstance(cell[0], str):
                raise InputError(
                    f"In {where}, the column {name!r} holds several values in a cell. Give each "
                    "value a column, and each box or sample a row, or else drop that column."
                )
        return _file(where, ".csv", frame.to_csv(index=False, lineterminator="\n").encode())


def _headings(frame: Any) -> list[str]:
    """Nested columns, such as ("box", "x"), go by all their names."""
    parts = (name if isinstance(name, tuple) else (name,) for name in frame.columns)
    return ["_".join(filter(None, map(str, names))) for names in parts]


def _flat(frame: Any) -> Any:
    """With plain headings, and with a named index as columns, unless it repeats some."""
    frame = frame.set_axis(_headings(frame), axis=1)
    levels = [name for name in frame.index.names if name and name not in frame.columns]
    return frame.reset_index(levels) if levels else frame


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

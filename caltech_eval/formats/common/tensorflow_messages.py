"""The parts of TensorFlow's protocol buffers that evaluation needs, without TensorFlow."""

from functools import cache
from typing import Any

from caltech_eval.errors import InputError, needs_extra, parsing
from caltech_eval.files.file import File

# Each message's fields, as name, number and type. A star marks a repeated field.
_MESSAGES = {
    "BytesList": [("value", 1, "*bytes")],
    "FloatList": [("value", 1, "*float")],
    "Int64List": [("value", 1, "*int64")],
    "Feature": [
        ("bytes_list", 1, "BytesList"),
        ("float_list", 2, "FloatList"),
        ("int64_list", 3, "Int64List"),
    ],
    "Entry": [("key", 1, "string"), ("value", 2, "Feature")],
    "Features": [("feature", 1, "*Entry")],
    "Example": [("features", 1, "Features")],
    "Item": [("name", 1, "string"), ("id", 2, "int32"), ("display_name", 3, "string")],
    "LabelMap": [("item", 1, "*Item")],
    "RecordReader": [("input_path", 1, "*string")],
    # The last field of each is for a part of a pipeline.config that keeps its wrapper.
    "InputConfig": [
        ("label_map_path", 1, "string"),
        ("tf_record_input_reader", 2, "RecordReader"),
        ("eval_input_reader", 3, "InputConfig"),
    ],
    "EvalConfig": [
        ("metrics_set", 1, "*string"),
        ("eval_config", 2, "EvalConfig"),
    ],
}
_BACKGROUND = 0


@cache
def message_classes() -> dict[str, Any]:
    with needs_extra("tfrecord", "Reading TensorFlow's files"):
        from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

    schema = descriptor_pb2.FileDescriptorProto(name="evaluation.proto")
    for message_name, fields in _MESSAGES.items():
        message = schema.message_type.add(name=message_name)
        for name, number, spelt_type in fields:
            field = message.field.add(name=name, number=number)
            field.label = field.LABEL_REPEATED if spelt_type[0] == "*" else field.LABEL_OPTIONAL
            type_name = spelt_type.lstrip("*")
            if type_name in _MESSAGES:
                field.type_name = f".{type_name}"
            else:
                field.type = getattr(field, f"TYPE_{type_name.upper()}")
    return message_factory.GetMessages([schema], descriptor_pool.DescriptorPool())


def parse_text(file: File, message: str) -> Any:
    """Fields that are not declared above are passed over."""
    empty = message_classes()[message]()
    from google.protobuf import text_format

    with parsing(file.where, "protobuf text"):
        return text_format.Merge(file.text(), empty, allow_unknown_field=True)


def read_label_map(file: File) -> dict[int, str]:
    """Of a repeated id the first entry stands, as in TensorFlow."""
    names: dict[int, str] = {}
    for item in parse_text(file, "LabelMap").item:
        names.setdefault(item.id, item.display_name or item.name)
    if names.pop(_BACKGROUND, "background") != "background" or not names or min(names) < 0:
        raise InputError(
            f'{file.where} needs items with ids from 1. The id 0 is only for "background".'
        )
    return names

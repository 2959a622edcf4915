"""The parts of TensorFlow's protocol buffers that evaluation needs, declared here so that TensorFlow is not."""

from functools import cache
from typing import Any

from caltech_eval.errors import needs_extra
from caltech_eval.formats.source import File, parsing

# message: its fields as (name, number, type), where a star marks a repeated one. Unknown fields are passed over.
_MESSAGES = {
    "BytesList": [("value", 1, "*bytes")],
    "FloatList": [("value", 1, "*float")],
    "Int64List": [("value", 1, "*int64")],
    "Feature": [("bytes_list", 1, "BytesList"), ("float_list", 2, "FloatList"), ("int64_list", 3, "Int64List")],
    "Entry": [("key", 1, "string"), ("value", 2, "Feature")],
    "Features": [("feature", 1, "*Entry")],
    "Example": [("features", 1, "Features")],
    "Item": [("name", 1, "string"), ("id", 2, "int32"), ("display_name", 3, "string")],
    "LabelMap": [("item", 1, "*Item")],
    "RecordReader": [("input_path", 1, "*string")],
    "InputConfig": [("label_map_path", 1, "string"), ("tf_record_input_reader", 2, "RecordReader")],
    "EvalConfig": [("metrics_set", 1, "*string")],
}


@cache
def message_classes() -> dict[str, Any]:
    with needs_extra("tfrecord", "Reading TensorFlow's files"):
        from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

    schema, field = descriptor_pb2.FileDescriptorProto(name="evaluation.proto"), descriptor_pb2.FieldDescriptorProto
    for message_name, fields in _MESSAGES.items():
        message = schema.message_type.add(name=message_name)
        for name, number, spelt in fields:
            label, kind = field.LABEL_REPEATED if spelt[0] == "*" else field.LABEL_OPTIONAL, spelt.lstrip("*")
            typed = {"type_name": f".{kind}"} if kind in _MESSAGES else {"type": getattr(field, f"TYPE_{kind.upper()}")}
            message.field.add(name=name, number=number, label=label, **typed)
    return message_factory.GetMessages([schema], descriptor_pool.DescriptorPool())


def parse_text(file: File, message: str) -> Any:
    empty = message_classes()[message]()
    from google.protobuf import text_format

    with parsing(file.where, "protobuf text"):
        return text_format.Merge(file.text(), empty, allow_unknown_field=True)


def label_map(file: File) -> dict[str, str]:
    """By rising id. Id 0 is the background, and of a repeated id the first entry stands."""
    names = {item.id: item.display_name or item.name for item in reversed(parse_text(file, "LabelMap").item)}
    with parsing(file.where, "a label map"):
        if not names or min(names) < 0 or names.get(0, "background") != "background":
            raise ValueError('it needs items with ids from 1; id 0 is only for "background"')
    return {str(number): names[number] for number in sorted(names) if number}

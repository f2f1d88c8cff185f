"""Protobuf's text format with Caffe's strings, which are bytes in any encoding.

A path that is not UTF-8 stays as it is, and protobuf then gives that field as bytes. So whatever
uses a path from a prototxt passes it through `os.fsdecode`, or to something that takes bytes.
"""

from __future__ import annotations

import functools
from collections.abc import Iterable
from typing import Any, TypeVar

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory, text_format
from google.protobuf.descriptor import FileDescriptor
from google.protobuf.message import Message

M = TypeVar("M", bound=Message)

# These fields hold paths, or may. Any other string is a name, and so is made text.
_PATH_FIELDS = {
    "file_name",
    "mean_file",
    "meanfile",
    "net",
    "param_str",
    "root_folder",
    "snapshot_prefix",
    "source",
    "test_net",
    "train_net",
    "weights",
}


def parse(content: str, message: M) -> M:
    """Fill `message` from the text of a prototxt, and return it."""
    raw = _raw_twin(message)
    text_format.Parse(content, raw)
    if "\\" in content:  # Only an escape can give a byte that is not UTF-8.
        _make_names_text(raw)
    message.MergeFromString(raw.SerializePartialToString())
    return message


def assign(message: Message, field: str, value: Any) -> None:
    """Set a field of one value. Unlike `setattr`, this also takes a path that is not UTF-8."""
    if isinstance(value, bytes):
        raw = _raw_twin(message)
        setattr(raw, field, value)
        message.MergeFromString(raw.SerializePartialToString())
    else:
        setattr(message, field, value)


def as_name(value: str | bytes) -> str:
    r"""Return a name as text, with an escape such as \xc8 for each byte that is not UTF-8."""
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else value


def _make_names_text(raw: Message) -> None:
    for field, value in raw.ListFields():
        if field.message_type:
            for part in [value] if isinstance(value, Message) else value:
                _make_names_text(part)
        elif field.type == field.TYPE_BYTES and field.name not in _PATH_FIELDS:
            if isinstance(value, bytes):
                setattr(raw, field.name, as_name(value).encode())
            else:
                value[:] = [as_name(item).encode() for item in value]


def _raw_twin(message: Message) -> Message:
    """Return an empty message of the same kind, except that its strings are bytes."""
    kind = message.DESCRIPTOR
    twin = _raw_schema(kind.file).FindMessageTypeByName(kind.full_name)
    return message_factory.GetMessageClass(twin)()


@functools.cache
def _raw_schema(file: FileDescriptor) -> descriptor_pool.DescriptorPool:
    schema = descriptor_pb2.FileDescriptorProto.FromString(file.serialized_pb)
    for kind in schema.message_type:
        _strings_to_bytes(kind.field)
    pool = descriptor_pool.DescriptorPool()
    pool.Add(schema)
    return pool


def _strings_to_bytes(fields: Iterable[descriptor_pb2.FieldDescriptorProto]) -> None:
    for field in fields:
        if field.type == field.TYPE_STRING:
            field.type = field.TYPE_BYTES

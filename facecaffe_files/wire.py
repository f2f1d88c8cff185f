"""Protobuf's wire format, for the few messages that we write without their schemas."""

from __future__ import annotations

import struct

_VARINT = 0
_EIGHT_BYTES = 1
_WITH_LENGTH = 2
_FOUR_BYTES = 5
_LARGEST_FLOAT = 3.4e38


def varint(number: int) -> bytes:
    """Encode a number as protobuf does: seven bits a byte, lowest first.

    The high bit of a byte says that more follow.
    """
    digits = bytearray()
    while number > 0x7F:
        digits.append((number & 0x7F) | 0x80)
        number >>= 7
    digits.append(number)
    return bytes(digits)


def count_field(field: int, value: int) -> bytes:
    """Encode an integer that is not negative, or an enum."""
    return _key(field, _VARINT) + varint(value)


def float_field(field: int, value: float) -> bytes:
    """Encode a float. A value beyond its range becomes the nearest that is within."""
    within_range = max(-_LARGEST_FLOAT, min(value, _LARGEST_FLOAT))
    return _key(field, _FOUR_BYTES) + struct.pack("<f", within_range)


def double_field(field: int, value: float) -> bytes:
    return _key(field, _EIGHT_BYTES) + struct.pack("<d", value)


def bytes_field(field: int, content: bytes) -> bytes:
    """Encode a text, some bytes or an inner message."""
    return _key(field, _WITH_LENGTH) + varint(len(content)) + content


def _key(field: int, wire_type: int) -> bytes:
    return varint(field << 3 | wire_type)

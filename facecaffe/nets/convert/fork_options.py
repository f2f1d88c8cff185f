"""Reading the options of a fork's layer, for which our schema has no fields."""

from __future__ import annotations

from typing import Any, Callable, Sequence

from google.protobuf import text_format

from caffe.proto import caffe_pb2
from face_io.errors import InputError
from facecaffe.nets.outline import Field


def _read_bool(text: str) -> bool:
    if text in ("true", "True", "t", "1"):
        return True
    if text in ("false", "False", "f", "0"):
        return False
    raise ValueError(text)


_READERS: dict[type, Callable[[str], Any]] = {
    bool: _read_bool,
    float: text_format.ParseFloat,  # A prototxt may write 0.5f, as C does.
    int: int,
    str: str,
}


class ForkOptions:
    """One block of a layer's options, such as its `center_loss_param { }`.

    Reading an option takes it out of the block. One that nobody takes cannot be converted.
    """

    def __init__(self, block: Field) -> None:
        self._block = block

    @classmethod
    def taken_from(cls, parent: Field, name: str) -> ForkOptions:
        """Take the block of that name out of `parent`. If there is none, the options are empty."""
        return cls(parent.remove(name) or Field(name))

    def has(self, name: str) -> bool:
        return self._block.has(name)

    def take(self, name: str, default: Any, read: Callable[[str], Any] | None = None) -> Any:
        """The option's value. Without `read`, it has the type of `default`."""
        option = self._block.remove(name)
        if option is None:
            return default
        return self._value_of(option, read or _READERS[type(default)])

    def take_all(self, name: str, kind: type) -> list[Any]:
        """The values of an option that may be repeated."""
        values = [self._value_of(option, _READERS[kind]) for option in self._block.find_all(name)]
        self._block.remove(name)
        return values

    def take_choice(self, name: str, default: str, choices: Sequence[str], first: int = 0) -> str:
        """The name of an enum's value, which may be given by its number, counted from `first`."""
        by_number = {str(number): choice for number, choice in enumerate(choices, first)}
        given = self.take(name, default)
        choice = by_number.get(given, given)
        if choice not in choices:
            raise self._error(f"{name} cannot be {given!r}")
        return choice

    def take_sides(self, both: str, height: str, width: str, kind: type) -> list[Any]:
        """A height and a width, given as one option or as two. It is empty if none is given."""
        given = self.take_given(**dict.fromkeys([both, height, width], kind))
        if list(given) == [both]:
            return [given[both], given[both]]
        if given and list(given) != [height, width]:
            raise self._error(f"{', '.join(given)}: give both {height} and {width}, and no other")
        return list(given.values())

    def take_given(self, **types: type) -> dict[str, Any]:
        """The values of those of these options that the block has."""
        given = [name for name in types if self.has(name)]
        return {name: self.take(name, None, _READERS[types[name]]) for name in given}

    def take_block(self, name: str) -> ForkOptions:
        """The options of an inner block, such as a filler."""
        return ForkOptions.taken_from(self._block, name)

    def require(self, **usual_values: Any) -> None:
        """Take options for which we support only one value, and raise if one has another."""
        for name, usual in usual_values.items():
            found = self.take(name, usual)
            if found != usual:
                raise self._error(f"{name}: {found} has no counterpart here")

    def require_all_taken(self) -> None:
        left = list(dict.fromkeys(option.name for option in self._block.children))
        if left:
            verb = "has" if len(left) == 1 else "have"
            raise self._error(f"{', '.join(left)} {verb} no counterpart here")

    def _value_of(self, option: Field, read: Callable[[str], Any]) -> Any:
        try:
            return read(option.unquoted())
        except ValueError:
            raise self._error(f"{option.name} cannot be {option.unquoted()!r}") from None

    def _error(self, problem: str) -> InputError:
        return InputError(f"{self._block.name}'s {problem}")


def parsable(text: str) -> str:
    """The text with a stand-in for each byte that was not UTF-8, which protobuf would refuse."""
    return text.encode(errors="replace").decode()


def parse_layer(layer: Field) -> caffe_pb2.LayerParameter:
    """Parse a layer, which by now must have only fields that stock Caffe knows."""
    try:
        return text_format.Parse(parsable(layer.content()), caffe_pb2.LayerParameter())
    except text_format.ParseError as error:
        # Protobuf starts with a place in the one-line text above, which the user has never seen.
        after_place = str(error).rpartition(" : ")[2]
        after_quoted_line = after_place.rpartition("': ")[2]
        raise InputError(f"cannot be converted: {after_quoted_line}") from None

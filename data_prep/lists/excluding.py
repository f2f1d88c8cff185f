"""Finding the people of a test set among those of a training set."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Iterator, Mapping, Sequence

from data_prep.lists.mentions import names_in
from data_prep.lists.real_names import all_names, is_identifier
from face_io.calls import option
from face_io.errors import InputError, first_few
from face_io.people import person_key
from face_io.results import Result

_MOST_WORDS_OF_A_NAME = 5


@dataclass(frozen=True, repr=False)
class Exclusion(Result):
    """What one test set has in common with a training set.

    Attributes:
        source: The test set.
        read: What it seems to call its people.
        labels: The people whom it names, by their places among all who were compared.
        not_compared: The training set's identifiers that have no name.
    """

    source: Path
    read: list[str]
    labels: list[int] = field(repr=False)
    not_compared: list[str]
    notes: Sequence[str] = ()


def find_excluded(
    people: Sequence[str], source: Path, real_names: Mapping[str, list[str]]
) -> Exclusion:
    """Find which of `people` the test set `source` names. `real_names` is from `read_real_names`.

    Raises InputError if the two cannot be compared, since a leak would then go unseen.
    """
    read = names_in(source)
    trained = [all_names(person, real_names) for person in people]
    tested = [all_names(name, real_names) for name in read]
    tested_keys = {person_key(name) for names in tested for name in names}

    labels = []
    for label, names in enumerate(trained):
        if any(person_key(name) in tested_keys for name in names):
            labels.append(label)

    not_compared = _nameless(trained)
    if any(person_key(identifier) in tested_keys for identifier in not_compared):
        not_compared = []  # The test set uses the same identifiers.
    if len(not_compared) > len(people) / 2:
        raise InputError(
            f"the people have identifiers such as {not_compared[0]!r}, and {source} has none of "
            f"them, so they cannot be compared. {_ask_for_names()}"
        )
    if not labels:  # It may share nobody, but not for want of being understood.
        _require_names(source, tested, trained)
        _require_no_hidden_name(source, read, trained)
    return Exclusion(source, read, labels, not_compared, _notes(source, labels, not_compared))


def _nameless(people: Sequence[Sequence[str]]) -> list[str]:
    """Given all the names of each person, the identifiers of those who have nothing else."""
    return [names[0] for names in people if all(map(is_identifier, names))]


def _ask_for_names() -> str:
    return f"Give {option('names')}, a file with an identifier and a name on each line."


def _require_names(
    source: Path, tested: Sequence[Sequence[str]], trained: Sequence[Sequence[str]]
) -> None:
    """Raise if the test set has mostly identifiers, and the training set has none."""
    nameless = _nameless(tested)
    trains_on_identifiers = any(is_identifier(names[0]) for names in trained)
    if len(nameless) > len(tested) / 2 and not trains_on_identifiers:
        raise InputError(
            f"{source} has identifiers such as {nameless[0]!r}, but the people have names. "
            f"{_ask_for_names()}"
        )


def _require_no_hidden_name(
    source: Path, read: Sequence[str], trained: Sequence[Sequence[str]]
) -> None:
    """Raise if a trained person's name is part of a longer cell, as in `Ann Lee female`."""
    name_of_key = {person_key(name): name for names in trained for name in names}
    for cell in read:
        for phrase in _phrases(cell):
            person = name_of_key.get(person_key(phrase))
            if person:
                raise InputError(
                    f"{source} matches nobody, though {cell!r} may mean {person}. Part the names "
                    "from the rest with tabs, or join their words with _."
                )


def _phrases(text: str) -> Iterator[str]:
    """Each run of two or more words that is short enough to be a name."""
    words = re.findall(r"\w+", text)
    for start in range(len(words) - 1):
        longest = min(_MOST_WORDS_OF_A_NAME, len(words) - start)
        for length in range(2, longest + 1):
            yield " ".join(words[start : start + length])


def _notes(source: Path, labels: Sequence[int], not_compared: Sequence[str]) -> list[str]:
    notes = []
    if not labels:
        notes.append(f"{source} matches nobody, so nobody is dropped for it")
    if not_compared:
        notes.append(
            f"{len(not_compared):,} people have only an identifier, and could not be compared "
            f"with {source}: {first_few(not_compared, 3)}. Add them to {option('names')}."
        )
    return notes

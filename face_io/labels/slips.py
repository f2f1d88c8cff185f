"""Cells in a column of labels that would make a class by mistake."""

from __future__ import annotations

import itertools
import os
import re
from typing import Mapping

_SHORTEST_WORD = 4  # Shorter ones are a letter apart by chance, as "sad" and "mad" are.
_RARE = 4  # How many times as common the right spelling is, where the spelling alone is no proof.
_FEW_ROWS = 3
_VERY_RARE = 20  # How many times as common every other class is than a stray one.
_NUMBER = re.compile(r"-?[\d.]+(e[-+]\d+)?")
_RANGE = re.compile(r"[<>]=? ?[\d.]+|[\d.]+\+|\(?[\d.]+ ?[-,] ?[\d.]+\)?")
_SYNONYMS = [
    {"male", "man", "men", "masculine"},
    {"female", "woman", "women", "feminine"},
]


def find_slip(counts: Mapping[str, int]) -> tuple[str, str] | None:
    """A class and the commoner one that it stands for. `counts` has each class's rows."""
    common_first = sorted(counts, key=lambda name: (-counts[name], name))
    for usual, other in itertools.combinations(common_first, 2):
        is_rare = _RARE * counts[other] <= counts[usual]
        if _is_other_spelling(usual, other) or _is_typo(usual, other, is_rare):
            return other, usual
    return None


def word_among_numbers(counts: Mapping[str, int]) -> str | None:
    """A class such as `15deg` or `#div/0!`, with which the others would lose order and sign."""
    words = [name for name in counts if not _NUMBER.fullmatch(name) and not _RANGE.fullmatch(name)]
    are_few = 2 * sum(counts[word] for word in words) < sum(counts.values())
    has_several_numbers = len(counts) - len(words) >= 2
    return words[0] if words and are_few and has_several_numbers else None


def stray_class(counts: Mapping[str, int]) -> str | None:
    """A class that is like no other, as `W` or `1` is beside hundreds of male and female."""
    words = [name for name in counts if name.isalpha()]
    has_both_genders = all(group.intersection(words) for group in _SYNONYMS)
    if has_both_genders:
        for name in counts:
            if _NUMBER.fullmatch(name):
                return name
    usual = [name for name in counts if counts[name] > _FEW_ROWS]
    if len(usual) < 2 or not set(usual) <= set(words):
        return None
    fewest = min(counts[name] for name in usual)
    return next((name for name in counts if 0 < _VERY_RARE * counts[name] <= fewest), None)


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|[-+]?\d+", name)


def _is_other_spelling(first: str, second: str) -> bool:
    """Whether they are one, as `m`, `man` and `male` are, or `far_left` and `far left.`."""
    short, long = sorted([first, second], key=len)
    if len(short) == 1 and long.isalpha() and len(long) >= _SHORTEST_WORD:
        return long.startswith(short)
    if any({first, second} <= group for group in _SYNONYMS):
        return True
    return _letters(first) == _letters(second) and _letters(first).isalpha()


def _letters(name: str) -> str:
    return re.sub(r"[\s_.]+|(?<=\w)-(?=[^\W\d])", "", name)


def _is_typo(usual: str, other: str, is_rare: bool) -> bool:
    """Whether one word differs by a letter. Real pairs, such as `right` and `bright`, do too."""
    if len(_words(usual)) != len(_words(other)):
        return False
    differing = [pair for pair in zip(_words(usual), _words(other)) if pair[0] != pair[1]]
    if len(differing) != 1:
        return False
    short, long = sorted(differing[0], key=len)
    if len(long) < _SHORTEST_WORD or not (short + long).isalpha():
        return False
    at = len(os.path.commonprefix([short, long]))  # noqa: RUF071 (these are words)
    is_left_out = short[at:] == long[at + 1 :]
    is_swapped = short[at : at + 2] == long[at : at + 2][::-1] and short[at + 2 :] == long[at + 2 :]
    is_replaced = len(short) == len(long) and short[at + 1 :] == long[at + 1 :]
    if is_left_out or is_swapped:
        return is_rare or at > 0
    return is_replaced and is_rare

"""The notation of rule files.

    a|b, or a new line   either word           (a|b|)c   ac, bc or c
    <name>               a list from [words]   #         any digit
    a ~4 b               b follows a within four steps, in the same clause
    a ..4 b              the same, in the same sentence
    a + b                both, anywhere in the text

A gap never holds a negation: `chest ~4 hurts` does not match "chest never hurts".
"""

import re
from collections.abc import Callable, Iterator
from itertools import product

import msgspec

from medsift.stream_app.rules.plain import PAUSE, SENTENCE

Words = tuple[str, ...]

_ALTERNATIVE = re.compile(r"(?:[^|\n(]+|\([^)]*\))+")
_GAP = re.compile(r" (~|\.\.)(\d+) ")


class Slot(msgspec.Struct, frozen=True):
    """One of some words, at most `steps` after the slot before, across no break above `reach`."""

    choices: tuple[Words, ...]
    steps: int = 0
    reach: int = PAUSE


Phrase = tuple[Slot, ...]


def parse_phrase(text: str, word_list: Callable[[str], Words]) -> Phrase:
    """A pattern, or one side of its `+`. `word_list` gives the words of a `<name>`."""
    first, *rest = _GAP.split(text)
    slots = [Slot(_choices(first, word_list))]
    for mark, steps, words in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
        reach = PAUSE if mark == "~" else SENTENCE - 1
        slots.append(Slot(_choices(words, word_list), int(steps), reach))
    return tuple(slots)


def expand(text: str) -> Words:
    """Every word that the text spells, in plain form."""
    words: list[str] = []
    for alternative in _ALTERNATIVE.findall(text.replace(" ", "").replace("'", "")):
        if "(" in alternative:
            pieces = alternative.replace(")", "(").split("(")
            words += map("".join, product(*[piece.split("|") for piece in pieces]))
        else:
            words.append(alternative)
    return tuple(_with_digits(words) if "#" in text else words)


def _with_digits(words: list[str]) -> Iterator[str]:
    for word in words:
        if "#" in word:
            yield from _with_digits([word.replace("#", digit, 1) for digit in "0123456789"])
        else:
            yield word


def _choices(text: str, word_list: Callable[[str], Words]) -> tuple[Words, ...]:
    pieces = text.replace(">", "<").split("<")
    return (expand("|".join(pieces[::2])), *map(word_list, pieces[1::2]))

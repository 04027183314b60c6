"""Rules as they are written: a TOML file each, in a folder with their shared words and context."""

import tomllib
from functools import cache
from itertools import combinations
from pathlib import Path

import msgspec

from medsift.stream_app.rules.notation import Phrase, Words, expand, parse_phrase

_HOME = Path(__file__).parent

ENOUGH = 4  # the weight of signs at which a rule holds
_SIGN_REACH = 40  # steps, for a rule that gives no `within`


class SignEntry(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    weight: int
    match: list[str]
    leads: bool = False


class RuleFile(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A file's content.

    The rule holds on a pattern from `match`, or on `any_two` of that list together with `given`,
    or on `signs` that weigh enough together. `within` keeps the sides of a pattern, or the signs,
    within so many steps of the first. Lists under `disguised` also match in pinyin, homophones
    and look-alikes.
    """

    means: str = ""
    certain: bool = False
    match: list[str] = []
    any_two: list[str] = []
    given: str | None = None
    signs: dict[str, SignEntry] = {}
    within: int | None = None
    unless: list[str] = []
    words: dict[str, str] = {}
    disguised: dict[str, str] = {}
    context: dict[str, list[str]] = {}


class Sign(msgspec.Struct, frozen=True):
    """Evidence for a rule or, with a weight below zero, against it. It counts once."""

    weight: int
    leads: bool
    phrases: list[Phrase]


class Rule(msgspec.Struct, frozen=True):
    """A pattern holds if all its phrases occur, none of them overlapped by one from `unless`."""

    name: str
    means: str
    certain: bool
    patterns: list[list[Phrase]]
    unless: list[Phrase] = []
    within: int | None = None
    signs: list[Sign] = []

    @property
    def sign_reach(self) -> int:
        return self.within or _SIGN_REACH


Context = list[tuple[str, Phrase]]


@cache
def read_folder(folder: str) -> dict[str, RuleFile]:
    """The folder's files by name. Those that begin with `_` serve all of its rules."""
    return {
        path.stem: msgspec.convert(tomllib.loads(path.read_text("utf-8")), RuleFile)
        for path in sorted((_HOME / folder).glob("*.toml"))
    }


@cache
def load_folder(folder: str) -> tuple[list[Rule], Context]:
    files = read_folder(folder)
    common = [file for name, file in files.items() if name.startswith("_")]
    shared = {name: words for file in common for name, words in _word_lists(file).items()}
    context = [
        (name, parse_phrase(text, shared.__getitem__))
        for file in common
        for name, texts in file.context.items()
        for text in texts
    ]
    return [_rule(name, file, shared) for name, file in files.items() if name[0] != "_"], context


def disguises_of(word: str) -> Words:
    """The word, with each character disguised in turn, and with all of them spelled out."""
    table = _disguises()
    spelled = "".join([table.get(character, character)[0] for character in word])
    swapped = [
        word[:at] + other + word[at + 1 :]
        for at, character in enumerate(word)
        for other in table.get(character, ())
    ]
    return (word, spelled, *swapped)


def _rule(name: str, file: RuleFile, shared: dict[str, Words]) -> Rule:
    word_list = (shared | _word_lists(file)).__getitem__
    phrase = cache(lambda text: parse_phrase(text, word_list))
    patterns = [[phrase(side) for side in text.split(" + ")] for text in file.match]
    given = [phrase(file.given)] if file.given else []
    patterns += [[*given, *pair] for pair in combinations(map(phrase, file.any_two), 2)]
    return Rule(
        name,
        file.means,
        file.certain,
        patterns,
        [phrase(text) for text in file.unless],
        file.within,
        [
            Sign(sign.weight, sign.leads, [phrase(text) for text in sign.match])
            for sign in sorted(file.signs.values(), key=lambda sign: -sign.weight)
        ],
    )


def _word_lists(file: RuleFile) -> dict[str, Words]:
    lists = {name: expand(text) for name, text in file.words.items()}
    for name, text in file.disguised.items():
        disguised = [other for word in expand(text) for other in disguises_of(word)]
        lists[name] = (*lists.get(name, ()), *disguised)
    return lists


@cache
def _disguises() -> dict[str, list[str]]:
    table = tomllib.loads((_HOME / "disguises.toml").read_text("utf-8"))["table"]
    return {entry[0]: entry[2:].split("|") for entry in table.split()}

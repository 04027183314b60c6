import re
from pathlib import Path

import msgspec
import pytest

from medsift.featurizers.texts import Texts
from medsift.stream_app.rules import RULES
from medsift.stream_app.rules.plain import make_plain
from medsift.stream_app.rules.rule_file import load_folder, read_folder

FOLDERS = ["answers", "questions", "care"]


@pytest.mark.parametrize("folder", FOLDERS)
def test_every_word_is_written_so_that_it_can_match(folder):
    rules, context = load_folder(folder)
    phrases = [phrase for _, phrase in context]
    phrases += [side for rule in rules for sides in (*rule.patterns, rule.unless) for side in sides]
    phrases += [phrase for rule in rules for sign in rule.signs for phrase in sign.phrases]
    words = list(
        {word for phrase in phrases for slot in phrase for ws in slot.choices for word in ws}
    )
    plain = "".join(map(chr, make_plain(Texts(words)).codes)).split("\0")
    assert [
        word for word, seen in zip(words, plain, strict=False) if word != seen or not word
    ] == []


@pytest.mark.parametrize("folder", FOLDERS)
def test_every_word_list_is_used(folder):
    files = read_folder(folder)
    for name, file in files.items():
        users = repr(list(files.values()) if name.startswith("_") else file)
        assert [key for key in file.words | file.disguised if f"<{key}>" not in users] == [], name


def test_no_answer_rule_nests_brackets_which_the_notation_would_misread():
    assert re.findall(r"\([^()\n]*\(", "\n".join(texts_in(read_folder("answers")))) == []


def texts_in(value):
    plain = msgspec.to_builtins(value)
    if isinstance(plain, dict):
        plain = list(plain.values())
    return (
        [text for item in plain for text in texts_in(item)]
        if isinstance(plain, list)
        else [str(plain)]
    )


def test_the_manual_names_every_rule():
    manual = (Path(__file__).parents[2] / "docs" / "rules.md").read_text("utf-8")
    assert set(RULES) - set(re.findall(r"`([a-z-]+)`", manual)) == set()

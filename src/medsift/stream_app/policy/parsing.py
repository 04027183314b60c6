"""TOML to a policy, with every mistake reported at its line."""

import re
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from medsift.errors import ConfigError
from medsift.stream_app.policy.schema import Policy
from medsift.stream_app.settings.toml import explain_problem, read_toml_text

DEFAULT_FILE = Path(__file__).with_name("default.toml")

_KEY = re.compile(r"\s*(?:\[+(?P<table>[^\]]+)\]|(?P<key>[^=#]+)=)")


def load_policy(path: Path | None = None) -> Policy:
    """The policy in a file; by default the built-in one."""
    return parse_policy(read_toml_text(path), str(path)) if path else parse_policy("")


def parse_policy(text: str, name: str = "policy") -> Policy:
    """Lay `text` over the built-in policy."""
    try:
        given = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise ConfigError(f"{name} is not valid TOML: {error}") from None
    if "text" in given:
        raise ConfigError(f"{name}, line {_line_of(['text'], text)}: text: no such setting")
    merged: dict[str, Any] = tomllib.loads(read_toml_text(DEFAULT_FILE))
    for key, value in given.items():
        both_tables = isinstance(value, dict) and isinstance(merged.get(key), dict)
        merged[key] = merged[key] | value if both_tables else value
    try:
        return Policy(text=text, **merged)
    except ValidationError as error:
        problems = [
            f"{name}, line {_line_of(problem['loc'], text)}: {explain_problem(problem)}"
            for problem in error.errors()
        ]
        raise ConfigError("\n".join(problems)) from None


def _line_of(path: Sequence[str | int], text: str) -> int:
    """The line that names the most of `path`. tomllib keeps no positions."""
    table: list[str] = []
    best_depth, best_line = 0, 1
    for number, line in enumerate(text.split("\n"), 1):
        if match := _KEY.match(line):
            names = [name.strip(" \t\"'") for name in (match["table"] or match["key"]).split(".")]
            table, names = (names, names) if match["table"] else (table, table + names)
            depth = min(len(names), len(path))
            if depth > best_depth and names[:depth] == list(path[:depth]):
                best_depth, best_line = depth, number
    return best_line

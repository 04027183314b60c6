"""What the settings file and the policy file have in common."""

from pathlib import Path

from pydantic_core import ErrorDetails

from medsift.errors import ConfigError


def read_toml_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise ConfigError(f"{path} is not UTF-8. Save it as UTF-8, as TOML requires.") from None
    except OSError as error:
        raise ConfigError(f"Cannot read {path}: {error.strerror}") from None


def explain_problem(problem: ErrorDetails) -> str:
    """Name the setting and what is wrong with it, but not its value, which may be a secret."""
    place = ".".join(str(name) for name in problem["loc"] if name != "[key]")
    if problem["type"] == "extra_forbidden":
        return f"{place}: no such setting"
    message = problem["msg"].removeprefix("Value error, ").replace("valid tuple", "list")
    return f"{place}: {message.replace('Input should', 'should')}"

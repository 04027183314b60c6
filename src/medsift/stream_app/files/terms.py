"""A list of medical terms, for training."""

from pathlib import Path

from medsift.stream_app.files.row import QUIET
from medsift.stream_app.files.source import open_source


def read_terms(path: Path) -> dict[str, str]:
    """Each line's term, and the type that follows it after a tab, if any."""
    with open_source(path, None, QUIET) as source:
        lines = source.text().read().removeprefix("\ufeff").splitlines()
    entries = (line.partition("\t") for line in lines)
    return {term.strip(): kind.strip() for term, _, kind in entries if term.strip()}

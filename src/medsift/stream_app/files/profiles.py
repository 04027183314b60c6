"""Files of physicians' profiles."""

from collections.abc import Iterator
from pathlib import Path

from medsift.stream_app.files.row import QUIET, BadRow, Watcher
from medsift.stream_app.files.rows import read_rows
from medsift.stream_app.files.table import Schema
from medsift.stream_app.parsing import ParsedProfile, RecordParser, UnreadableRecord
from medsift.stream_app.settings.input import InputSettings

_NAMED_UNKNOWN_FIELDS = 100


def read_profiles(
    path: Path, settings: InputSettings, watcher: Watcher = QUIET
) -> Iterator[ParsedProfile | BadRow]:
    """Stream a file's profiles. The watcher hears of each unrecognized field once."""
    parser = RecordParser(settings)
    schema = Schema(parser.profile_fields, ("physician_id", "id"))
    reported: set[str] = set()
    for row in read_rows(path, settings, watcher, schema):
        try:
            parsed = parser.profile(row.record())
        except UnreadableRecord as error:
            yield BadRow.of(row, error)
            continue
        new = [name for name in parsed.unknown_fields if name not in reported]
        if new and len(reported) < _NAMED_UNKNOWN_FIELDS:
            reported.update(new)
            names = ", ".join(name[:40] for name in new[:_NAMED_UNKNOWN_FIELDS])
            watcher.note(f"ignored fields that are not profile values: {names}")
        yield parsed

"""Any supported file to rows. The content decides the format, since names often mislead."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from medsift.errors import InputError
from medsift.stream_app.files.delimited import delimited_rows
from medsift.stream_app.files.json_rows import document_rows, line_rows
from medsift.stream_app.files.row import QUIET, Row, Watcher
from medsift.stream_app.files.source import HEAD_BYTES, Source, name_of, open_source, read_lines
from medsift.stream_app.files.table import HEAD_ROWS, Schema
from medsift.stream_app.parsing.layout import FieldFinder
from medsift.stream_app.parsing.names import EVENT_FIELDS
from medsift.stream_app.settings.input import InputSettings

MAX_DOCUMENT_LENGTH = 200_000_000
"""Characters in a JSON document, which is read whole."""

_JSON_START = re.compile(r'\s*(?:\{\s*["}]|\[\s*[\[{\]])|.*\n\{".*\}\n')
_JSON_LINES = (".jsonl", ".ndjson")
_UNSUPPORTED = {
    b"\xd0\xcf\x11\xe0": "is an .xls workbook, or has a password: save it as plain .xlsx",
    b"\x1f\x8b": "is compressed: pipe it in, as in `gzip -dc FILE | medsift score -`",
    b"PAR1": "is Parquet: export it as JSON Lines or CSV",
    b"%PDF": "is a PDF: export the data as JSON Lines, CSV or xlsx",
}


def read_rows(
    path: Path, settings: InputSettings, watcher: Watcher = QUIET, schema: Schema | None = None
) -> Iterator[Row]:
    """Stream the rows of a file, or of standard input for `-`.

    A fault of the whole file raises `InputError`; a fault of one row is raised by its `record()`.
    A table's header must have a question column, unless `schema` asks for another.
    """
    schema = schema or Schema(FieldFinder(EVENT_FIELDS, settings.fields), ("question",))
    try:
        with open_source(path, settings.encoding, watcher) as source:
            for signature, advice in _UNSUPPORTED.items():
                if source.head.startswith(signature):
                    raise InputError(advice)
            if source.head.startswith(b"PK\x03\x04"):
                from medsift.stream_app.files.workbook import workbook_rows

                yield from workbook_rows(source, settings.sheet, schema, watcher)
            else:
                yield from _text_rows(source, path.suffix.lower(), schema, watcher)
    except UnicodeError:
        raise InputError(f"{name_of(path)}: is not in the encoding {settings.encoding}") from None
    except InputError as error:
        raise InputError(f"{name_of(path)}: {error}") from None


def _text_rows(source: Source, suffix: str, schema: Schema, watcher: Watcher) -> Iterator[Row]:
    start = source.head_text()
    complete = len(source.head) < HEAD_BYTES
    if complete and not start.strip():
        return iter(())
    if suffix not in (".json", *_JSON_LINES) and not _JSON_START.match(start):
        lines = read_lines(source.text(), "\n")
        head = [line.removeprefix("\ufeff") for line in islice(lines, HEAD_ROWS)]
        return delimited_rows(head, lines, schema)
    if not _is_document(start, complete, suffix):
        return line_rows(source.utf8_lines())
    document = source.text().read(MAX_DOCUMENT_LENGTH + 1)
    if len(document) > MAX_DOCUMENT_LENGTH:
        raise InputError("is too large for one JSON document: save it as JSON Lines")
    return document_rows(document.removeprefix("\ufeff"), schema.is_record, watcher)


def _is_document(start: str, complete: bool, suffix: str) -> bool:
    """Whether JSON is laid out freely, rather than as a record on each line."""
    lines = [line.rstrip() for line in start.split("\n") if line.strip()] or [""]
    whole = [line.startswith("{") and line.endswith("}") for line in lines]
    if suffix in _JSON_LINES:
        return not any(whole) and (lines[0] == "{" or lines[0].startswith("["))
    if len(lines) == 1:
        return suffix == ".json" or complete or lines[0].startswith("[")
    return not whole[0] and 2 * sum(whole) < len(lines)

"""CSV and TSV. One broken row is reported, and reading starts again at the next line."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from statistics import multimode

from medsift.errors import InputError
from medsift.stream_app.events import MAX_RECORD_BYTES
from medsift.stream_app.files.row import Row
from medsift.stream_app.files.source import UNDECODABLE
from medsift.stream_app.files.table import HEAD_ROWS, Cells, Header, Schema, table_rows
from medsift.stream_app.parsing import UnreadableRecord
from medsift.stream_app.parsing.decoding import too_large

_DELIMITERS = ",\t;|，"
_MAX_ROW_LINES = 1_000
_DIGITS = re.compile(r"\d+")

csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_BYTES))


def delimited_rows(head: list[str], rest: Iterator[str], schema: Schema) -> Iterator[Row]:
    """The delimiter is the one under which a row of `head` names most fields."""
    samples = {mark: list(islice(_Splitter(head, mark), HEAD_ROWS)) for mark in _DELIMITERS}
    headers = {mark: h for mark, rows in samples.items() if (h := schema.find_header(rows))}
    if not headers and any(UNDECODABLE in line for line in head):
        raise InputError("cannot be decoded: name its encoding, as in --encoding gb18030")
    if not headers:
        raise schema.no_header()
    delimiter = max(
        headers, key=lambda mark: (len(headers[mark].columns), len(headers[mark].names))
    )
    header = headers[delimiter]
    padded = all(name.startswith(" ") for name in samples[delimiter][header.number - 1].values[1:])
    # Some programs end each row, but not the header, with a delimiter.
    widths = [len(cells.values) for cells in samples[delimiter][header.number :] if cells.values]
    width = max(len(header.names), min(multimode(widths), default=0))
    splitter = _Splitter(chain(head, rest), delimiter, padded and len(header.names) > 1, header)
    return table_rows((_checked(cells, header, width) for cells in splitter), header, schema)


class _Splitter:
    """Splits lines into cells, and holds a row's lines until it is known to be whole."""

    def __init__(
        self,
        lines: Iterable[str],
        delimiter: str,
        padded: bool = False,
        header: Header | None = None,
    ) -> None:
        self._lines = iter(lines)
        self._delimiter = delimiter
        self._padded = padded
        self._header = header
        self._taken: list[str] = []
        self._returned: deque[str] = deque()

    def __iter__(self) -> Iterator[Cells]:
        number = line = 1
        reader = self._reader()
        while True:
            try:
                values = next(reader, None)
                if values is None:
                    return
                if len(self._taken) > 1 and self._swallowed_rows():
                    raise csv.Error
                cells = Cells(number, values, line)
            except csv.Error:
                self._returned.extendleft(reversed(self._taken[1:]))
                del self._taken[1:]
                cells = self._as_typed(number, line)
                reader = self._reader()
            number += 1
            line += len(self._taken)
            self._taken.clear()
            yield cells

    def _reader(self) -> Iterator[list[str]]:
        return csv.reader(
            self._feed(), delimiter=self._delimiter, skipinitialspace=self._padded, strict=True
        )

    def _feed(self) -> Iterator[str]:
        size = 0
        while line := self._returned.popleft() if self._returned else next(self._lines, None):
            size = len(line) + (size if self._taken else 0)
            self._taken.append(line)
            if size > MAX_RECORD_BYTES or len(self._taken) > _MAX_ROW_LINES:
                raise csv.Error
            yield line

    def _as_typed(self, number: int, line: int) -> Cells:
        """A line that is not valid CSV. Its quotes may just be text, as in `"三高"是什么`."""
        text = self._taken[0].removesuffix("\n")
        values = text.split(self._delimiter)
        if len(self._taken[0]) > MAX_RECORD_BYTES:
            return Cells(number, values, line, too_large())
        if any(value.count('"') % 2 for value in values):
            problem = UnreadableRecord("bad_row", 'a quote (") is not closed where its cell ends')
            return Cells(number, [value.strip('"') for value in values], line, problem)
        quoted = [len(value) > 1 and value[0] == value[-1] == '"' for value in values]
        values = [
            v[1:-1].replace('""', '"') if q else v for v, q in zip(values, quoted, strict=True)
        ]
        return Cells(number, values, line)

    def _swallowed_rows(self) -> bool:
        """Whether two stray quotes joined lines that are whole rows, each with a like id."""
        if not self._header:
            return False
        ids = [column for field, column in self._header.columns.items() if field.endswith("id")]
        rows = [line.split(self._delimiter) for line in self._taken if line.strip()]
        if not ids or any(len(row) < len(self._header.names) for row in rows):
            return False
        shapes = {_DIGITS.sub("0", row[min(ids)].strip()) for row in rows}
        return len(rows) > 1 and len(shapes) == 1 and "0" in shapes.pop()


def _checked(cells: Cells, header: Header, width: int) -> Cells:
    """Refuse a row whose cells may have shifted, or whose text may have been cut short."""
    values = cells.values
    whole = "".join(values)
    if cells.problem or not whole.strip():
        return cells
    if UNDECODABLE in whole:
        problem = UnreadableRecord("bad_encoding", "some bytes cannot be decoded")
    elif len(values) != len(header.names) and not _fits(values, header, width):
        problem = UnreadableRecord(
            "bad_row",
            f"the header has {len(header.names)} cells, but this row has {len(values)}: "
            "quote each cell that holds a delimiter or a line break",
        )
    else:
        return cells
    return Cells(cells.number, values, cells.line, problem)


def _fits(values: list[str], header: Header, width: int) -> bool:
    named = max(column for column, name in enumerate(header.names) if name) + 1
    if len(values) >= named:
        return len(values) <= width and not "".join(values[named:]).strip()
    return len(values) > max(header.text_columns, default=0) + 1

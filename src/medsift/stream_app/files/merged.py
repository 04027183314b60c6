"""Cells that are merged downward, as when one question stands beside its several answers."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import IO

from openpyxl.utils import column_index_from_string

from medsift.stream_app.files.table import Cells

_MERGE = re.compile(rb"""<(?:\w+:)?mergeCell\s+ref=["']([A-Z]+)(\d+):[A-Z]+(\d+)["']""")
_LONGEST_TAG = 100


def fill_merged(rows: Iterable[Cells], sheet_xml: IO[bytes]) -> Iterator[Cells]:
    """Give each row that has a value of its own the merged values that it shows."""
    starting = _merges(sheet_xml)
    covering: dict[int, tuple[int, str]] = {}  # a column's last merged row, and the value
    for row in rows:
        own = row.values
        covering = {column: merge for column, merge in covering.items() if merge[0] >= row.number}
        if covering and any(own):
            width = max(len(own), max(covering) + 1)
            cells = [*own, *[""] * (width - len(own))]
            for column, (_, value) in covering.items():
                cells[column] = value
            row = Cells(row.number, cells)
        for column, last_row in starting.pop(row.number, {}).items():
            covering[column] = last_row, own[column] if column < len(own) else ""
        yield row


def _merges(sheet_xml: IO[bytes]) -> dict[int, dict[int, int]]:
    """First row to column to last row. They follow all the cells, and a streaming openpyxl
    never reads them."""
    merges: dict[int, dict[int, int]] = defaultdict(dict)
    text = b""
    while chunk := sheet_xml.read(1 << 20):
        text = text[-_LONGEST_TAG:] + chunk
        for column, first, last in _MERGE.findall(text):
            merges[int(first)][column_index_from_string(column.decode()) - 1] = int(last)
    return merges

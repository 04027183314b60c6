"""Excel workbooks. Each cell is read as the text that the sheet shows for it."""

import io
import re
import warnings
import zlib
from collections.abc import Iterator
from datetime import date
from itertools import islice
from typing import Any
from zipfile import BadZipFile, ZipFile

import openpyxl
from openpyxl.utils.escape import unescape

from medsift.errors import InputError
from medsift.stream_app.files.merged import fill_merged
from medsift.stream_app.files.row import QUIET, Row, Watcher
from medsift.stream_app.files.source import Source
from medsift.stream_app.files.table import HEAD_ROWS, Cells, Schema, table_rows

MAX_UNPACKED_BYTES = 2_000_000_000

_DAMAGE = (BadZipFile, zlib.error, EOFError, LookupError, SyntaxError, TypeError, ValueError)
_SURROGATE = re.compile("[\ud800-\udfff]")

warnings.filterwarnings("ignore", module="openpyxl")  # of styles and extensions that it drops


def workbook_rows(
    source: Source, sheet_name: str | None, schema: Schema, watcher: Watcher
) -> Iterator[Row]:
    file: Any = source.file if source.size else io.BytesIO(source.readall())
    try:
        if sum(member.file_size for member in ZipFile(file).infolist()) > MAX_UNPACKED_BYTES:
            raise InputError("the workbook is over 2 GB unpacked: save it as CSV")
        book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
        heights = {sheet.title: sheet.max_row for sheet in book.worksheets}
        headers = {
            sheet.title: header
            for sheet in _sheets(book, sheet_name)
            if (header := schema.find_header(islice(_cells(sheet, None, QUIET), HEAD_ROWS)))
        }
        if not headers:
            raise schema.no_header()
        telling = [title for title, h in headers.items() if h.columns.keys() - set(schema.needs)]
        title, *others = telling or headers
        if others:
            raise InputError(f"choose a sheet with --sheet: {', '.join((title, *others))}")
        if len(heights) > 1 and not sheet_name:
            watcher.note(f"read only the sheet {title}")
        chosen: Any = book[title]
        with chosen._get_source() as xml:
            rows = fill_merged(_cells(chosen, heights[title], watcher), xml)
            yield from table_rows(rows, headers[title], schema)
    except (*_DAMAGE, OSError):
        raise InputError("not an xlsx workbook, or a damaged one: save it again") from None


def _sheets(book: openpyxl.Workbook, name: str | None) -> list[Any]:
    if name is None:
        return [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    if name not in book.sheetnames:
        raise InputError(f"has no sheet {name}, only {', '.join(book.sheetnames)}")
    return [book[name]]


def _cells(sheet: Any, height: int | None, watcher: Watcher) -> Iterator[Cells]:
    sheet.reset_dimensions()  # Some programs state too small a size, which would drop rows.
    for number, row in enumerate(sheet.iter_rows(), start=1):
        if height:
            watcher.progress(min(number / height, 1))
        yield Cells(number, [_shown(cell) for cell in row])


def _shown(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, str):
        return _SURROGATE.sub("\ufffd", unescape(value)).replace("\r\n", "\n")
    if isinstance(value, date):
        return value.isoformat()
    if type(value) not in (int, float):
        return str(value)
    style = cell.number_format or ""
    if "%" in style and not re.search(r'["\\]%', style):
        return f"{value * 100:.12G}%"
    digits = f"{value:.15G}"  # Excel keeps no more; a longer id shows as rounded, and is refused.
    return digits.zfill(len(style)) if set(style) == {"0"} else digits

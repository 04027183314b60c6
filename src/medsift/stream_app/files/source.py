"""A file or a pipe, as bytes and as lines of text."""

import codecs
import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any, TextIO

import chardet

from medsift.errors import InputError
from medsift.stream_app.events import MAX_RECORD_BYTES
from medsift.stream_app.files.row import Watcher

STDIN = Path("-")
UNDECODABLE = "\udcff"
"""Stands for bytes that could not be decoded. No decoded text holds a lone surrogate."""

# No single-byte encoding: any bytes are valid in one, so a damaged line would garble its file.
_ENCODINGS = ("utf-8", "utf-8-sig", "gb18030", "utf-16", "utf-16-le", "utf-16-be")
_LEAST_CONFIDENCE = 0.025  # Four Chinese characters score above this, and garbled UTF-8 below.
_HEAD_BYTES = 65_536

codecs.register_error("medsift.mark", lambda error: (UNDECODABLE, error.end))


class Source(io.RawIOBase):
    """Bytes that can be looked into (`head`) before they are read, even from a pipe."""

    def __init__(self, file: io.BufferedIOBase, watcher: Watcher) -> None:
        self.file = file
        self.size = _bytes_left(file) if file.seekable() else None
        self.head = file.read(_HEAD_BYTES)
        self._watcher = watcher
        self._replayed = io.BytesIO(self.head)
        self._position = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = self._replayed.readinto(buffer) or self.file.readinto1(buffer)
        self._position += count
        if self.size:
            self._watcher.progress(min(self._position / self.size, 1))
        return count

    def text(self, encoding: str | None) -> TextIO:
        encoding = encoding or self._detect()
        return io.TextIOWrapper(io.BufferedReader(self), encoding, errors="medsift.mark")

    def _detect(self) -> str:
        found = chardet.detect(
            self.head,
            include_encodings=_ENCODINGS,
            no_match_encoding="utf-8",
            compat_names=False,
        )
        encoding = found["encoding"] or "utf-8"
        if encoding != "utf-8" and found["confidence"] < _LEAST_CONFIDENCE:
            raise InputError("unclear encoding: give --encoding utf-8, gb18030, big5 or cp1252")
        return encoding


@contextmanager
def open_source(path: Path, watcher: Watcher) -> Iterator[Source]:
    try:
        opened: Any = nullcontext(sys.stdin.buffer) if path == STDIN else path.open("rb")
    except OSError as error:
        raise InputError(f"cannot be opened: {error.strerror}") from None
    with opened as file:
        yield Source(file, watcher)


def read_lines(start: str, text: TextIO) -> Iterator[str]:
    """The lines of `start`, which was read from `text`, and then of the rest.

    Of an overlong line, only enough is kept to show that it is one.
    """
    limit = MAX_RECORD_BYTES + 2
    *whole, begun = start.split("\n")
    yield from (line + "\n" for line in whole)
    line = begun + text.readline(limit)
    while line:
        yield line
        while line and line[-1] != "\n":
            line = text.readline(limit)
        line = text.readline(limit)


def _bytes_left(file: io.BufferedIOBase) -> int:
    start = file.tell()
    return file.seek(0, io.SEEK_END) - file.seek(start)


def name_of(path: Path) -> str:
    return "standard input" if path == STDIN else str(path)

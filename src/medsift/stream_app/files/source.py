"""A file or a pipe, as bytes and as lines of text."""

import codecs
import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import cached_property
from pathlib import Path
from typing import IO, Any, AnyStr, TextIO

import chardet

from medsift.errors import InputError
from medsift.stream_app.events import MAX_RECORD_BYTES
from medsift.stream_app.files.row import Watcher

STDIN = Path("-")
HEAD_BYTES = 65_536
UNDECODABLE = "\udcff"
"""Stands for bytes that could not be decoded. No decoded text holds a lone surrogate."""

# No single-byte encoding: any bytes are valid in one, so a damaged line would garble its file.
_ENCODINGS = ("utf-8", "utf-8-sig", "gb18030", "utf-16", "utf-16-le", "utf-16-be")
_LEAST_CONFIDENCE = 0.025  # A few Chinese words score above this, and garbled UTF-8 below.

codecs.register_error("medsift.mark", lambda error: (UNDECODABLE, error.end))


class Source(io.RawIOBase):
    """Bytes that can be looked into (`head`) before they are read, even from a pipe."""

    def __init__(self, file: io.BufferedIOBase, encoding: str | None, watcher: Watcher) -> None:
        self.file = file
        self.size = _bytes_left(file) if file.seekable() else None
        self.head = file.read(HEAD_BYTES)
        self._given_encoding = encoding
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

    @cached_property
    def encoding(self) -> str:
        if self._given_encoding:
            return codecs.lookup(self._given_encoding).name
        found = chardet.detect(
            self.head, include_encodings=_ENCODINGS, no_match_encoding="utf-8", compat_names=False
        )
        encoding = found["encoding"] or "utf-8"
        if encoding != "utf-8" and found["confidence"] < _LEAST_CONFIDENCE:
            raise InputError("unclear encoding: give --encoding utf-8, gb18030, big5 or cp1252")
        return encoding

    def head_text(self) -> str:
        return self._decoded(io.BytesIO(self.head)).read().removeprefix("\ufeff")

    def text(self) -> TextIO:
        return self._decoded(io.BufferedReader(self, HEAD_BYTES))

    def utf8_lines(self) -> Iterator[bytes]:
        """What cannot be decoded comes as invalid UTF-8."""
        if self.encoding.startswith("utf-8") and b"\n" in self.head:  # Transcoding is not cheap.
            return read_lines(io.BufferedReader(self, HEAD_BYTES), b"\n")
        return (line.encode(errors="surrogateescape") for line in read_lines(self.text(), "\n"))

    def _decoded(self, data: IO[bytes]) -> TextIO:
        return io.TextIOWrapper(data, self.encoding, errors="medsift.mark")


@contextmanager
def open_source(path: Path, encoding: str | None, watcher: Watcher) -> Iterator[Source]:
    try:
        opened: Any = nullcontext(sys.stdin.buffer) if path == STDIN else path.open("rb")
    except OSError as error:
        raise InputError(f"cannot be opened: {error.strerror}") from None
    with opened as file:
        yield Source(file, encoding, watcher)


def read_lines(stream: IO[AnyStr], newline: AnyStr) -> Iterator[AnyStr]:
    """Lines with their ends. Of an overlong line, only enough is kept to show that it is one."""
    limit = MAX_RECORD_BYTES + 16
    while line := stream.readline(limit):
        yield line
        while len(line) == limit and not line.endswith(newline):
            line = stream.readline(limit)


def name_of(path: Path) -> str:
    return "standard input" if path == STDIN else str(path)


def _bytes_left(file: io.BufferedIOBase) -> int:
    start = file.tell()
    return file.seek(0, io.SEEK_END) - file.seek(start)

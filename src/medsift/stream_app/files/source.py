"""A file or a pipe, as bytes and as lines of text."""

import codecs
import io
import os
import stat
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
_ENCODINGS = ("utf-8", "utf-8-sig", "gb18030", "big5hkscs", "utf-16", "utf-16-le", "utf-16-be")
_FILE_HEAD_BYTES = 4 << 20
_PIPE_HEAD_BYTES = 64 << 10

codecs.register_error("medsift.mark", lambda error: (UNDECODABLE, error.end))  # type: ignore[attr-defined]


class Source(io.RawIOBase):
    """Bytes that can be looked into (`head`) before they are read, even from a pipe."""

    def __init__(self, file: io.BufferedIOBase, watcher: Watcher) -> None:
        status = os.fstat(file.fileno())
        self.file = file
        self.size = status.st_size if stat.S_ISREG(status.st_mode) else None
        self.head = file.read(_FILE_HEAD_BYTES if self.size else _PIPE_HEAD_BYTES)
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
        detected = encoding or str(
            chardet.detect(
                self.head,
                max_bytes=_FILE_HEAD_BYTES,
                include_encodings=_ENCODINGS,
                no_match_encoding="utf-8",
                compat_names=False,
            )["encoding"]
        )
        if not encoding and not detected.startswith("utf"):
            self._watcher.note(f"read as {detected}")
        return io.TextIOWrapper(io.BufferedReader(self), detected, errors="medsift.mark")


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


def name_of(path: Path) -> str:
    return "standard input" if path == STDIN else str(path)

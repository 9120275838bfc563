"""The files that a step was granted, and scratch space."""

import io
from collections.abc import Buffer
from typing import IO, Any, BinaryIO, Literal, TextIO

from wit_world.imports import files

from .runtime import call
from .stream import BUFFER_BYTES, Stream

Mode = Literal["r", "w", "a"]

# Held here, because Python swallows a write's error when it collects a file that is still open.
_written: list[IO[Any]] = []


class _File(Stream):
    """Reads follow a cursor; writes add to the end."""

    def __init__(self, handle: files.File, *, reads: bool, writes: bool) -> None:
        super().__init__(handle, self._read_on if reads else None, handle.write if writes else None)
        self._file, self._cursor = handle, 0

    def _read_on(self, limit: int) -> bytes:
        data = self._file.read(self._cursor, limit)
        self._cursor += len(data)
        return data

    def write(self, buffer: Buffer) -> int:
        if self._cursor != self._file.size() and self.seekable():
            raise io.UnsupportedOperation("a file is written only at its end; seek there first")
        count = super().write(buffer)
        self._cursor += count
        return count

    def seekable(self) -> bool:
        return self._file.size() is not None

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        target = offset + (0, self._cursor, self._file.size() or 0)[whence]
        if target < 0:
            raise ValueError(f"negative seek position {target}")
        self._cursor = target
        return target


def _open(path: str, mode: Mode) -> io.BufferedReader[_File] | io.BufferedWriter:
    if mode == "r":
        return io.BufferedReader(_File(call(files.File.open, path), reads=True, writes=False), BUFFER_BYTES)
    if mode not in ("w", "a"):
        raise ValueError(f"the mode must be 'r', 'w' or 'a', not {mode!r}")
    file = _File(call(files.File.create, path, mode == "a"), reads=False, writes=True)
    file.seek(0, io.SEEK_END)
    return io.BufferedWriter(file, BUFFER_BYTES)


def _watch[F: IO[Any]](file: F) -> F:
    if file.writable():
        _written[:] = [*(other for other in _written if not other.closed), file]
    return file


def open_binary(path: str, mode: Mode = "r") -> BinaryIO:
    """A granted file. What is written takes the place of `path` when the run succeeds."""
    return _watch(_open(path, mode))


def open_text(path: str, mode: Mode = "r", *, encoding: str = "utf-8", newline: str | None = None) -> TextIO:
    """As `open_binary`, with `encoding` and `newline` as the built-in `open` has them."""
    return _watch(io.TextIOWrapper(_open(path, mode), encoding, newline=newline))


def scratch() -> BinaryIO:
    """A file to write and read back, which needs no grant and vanishes when closed."""
    return io.BufferedRandom(_File(call(files.File.scratch), reads=True, writes=True), BUFFER_BYTES)


def glob(pattern: str) -> list[str]:
    """The readable files that a path or pattern names, sorted. Naming none is an error."""
    return call(files.glob, pattern)


def flush_open_files() -> None:
    """Hands the host what is buffered, so that a file that nobody closed loses nothing."""
    for file in _written:
        if not file.closed:
            file.flush()

"""The host's files, responses and sockets as Python's raw streams."""

import io
from collections.abc import Buffer, Callable
from contextlib import AbstractContextManager

from .runtime import call

BUFFER_BYTES = 64 << 10
_MOST_BYTES = 4 << 20


class Stream(io.RawIOBase):
    def __init__(
        self,
        handle: AbstractContextManager[object],
        read: Callable[[int], bytes] | None,
        write: Callable[[bytes], None] | None,
    ) -> None:
        self._handle, self._read, self._write = handle, read, write

    def readable(self) -> bool:
        return self._read is not None

    def writable(self) -> bool:
        return self._write is not None

    def readinto(self, buffer: Buffer) -> int:
        if self._read is None:
            raise io.UnsupportedOperation("read")
        view = memoryview(buffer)
        data = call(self._read, min(len(view), _MOST_BYTES))
        view[: len(data)] = data
        return len(data)

    def write(self, buffer: Buffer) -> int:
        if self._write is None:
            raise io.UnsupportedOperation("write")
        data = bytes(memoryview(buffer)[:_MOST_BYTES])
        call(self._write, data)
        return len(data)

    def close(self) -> None:
        if not self.closed:
            super().close()
            self._handle.__exit__(None, None, None)

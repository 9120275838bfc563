"""HTTP and TCP to granted hosts."""

import io
from collections.abc import Mapping

from wit_world.imports import http, tcp

from .runtime import call
from .stream import BUFFER_BYTES, Stream


class Response(io.BufferedReader):
    """An HTTP response: a binary file of its body, read as it arrives."""

    def __init__(self, exchange: http.Exchange) -> None:
        super().__init__(Stream(exchange, exchange.read, None), BUFFER_BYTES)
        head = call(exchange.head)
        self.status = head.status
        self.headers = [(header.name, header.value) for header in head.headers]

    def header(self, name: str) -> str | None:
        """The first header of this name, in any letter case."""
        return next((value for known, value in self.headers if known.lower() == name.lower()), None)


def request(method: str, url: str, *, headers: Mapping[str, str] = {}, body: bytes = b"") -> Response:
    """Sends a request, and waits for the status and headers."""
    listed = [http.Header(name, value) for name, value in headers.items()]
    return Response(call(http.Exchange.start, http.Request(method, url, listed, body)))


class Socket(io.BufferedReader):
    """A TCP connection: a binary file to read from, that can also send."""

    def __init__(self, socket: tcp.Socket) -> None:
        self._stream = Stream(socket, socket.read, socket.write)
        super().__init__(self._stream, BUFFER_BYTES)

    def sendall(self, data: bytes) -> None:
        """Sends all of the data at once."""
        rest = memoryview(data)
        while rest:
            rest = rest[self._stream.write(rest) :]


def connect(host: str, port: int, *, tls: bool = False) -> Socket:
    """With `tls`, the host does the handshake and verifies the certificate."""
    return Socket(call(tcp.Socket.connect, host, port, tls))

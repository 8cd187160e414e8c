"""Bounds a request's headers, which uvicorn's parser would gather without end, and tells when a caller leaves."""

import asyncio
from collections.abc import Callable

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from heedful.server.guard import HEADERS, LINGER, ON_LOSS
from heedful.server.replies import error_reply

LARGEST_HEAD = 65_536  # bytes of the request line and the headers. The parser takes no longer an address


class Connection(HttpToolsProtocol):
    """Counts the bytes since the parser last handed something on, which bounds a chunked body's trailers too."""

    _held = 0
    _is_refused = False

    def data_received(self, data: bytes) -> None:
        while data and not self._is_refused and not self.transport.is_closing():
            room = LARGEST_HEAD - self._held
            piece, data = data[:room], data[room:]
            self._held += len(piece)
            super().data_received(piece)
            if self._held >= LARGEST_HEAD:
                self._refuse()

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        self._on_loss: list[Callable[[], object]] = []
        super().connection_made(transport)

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        for call in self._on_loss:
            call()

    def on_headers_complete(self) -> None:
        self._held = 0
        self.scope["state"][ON_LOSS] = self._on_loss
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._held = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._held = 0
        super().on_message_complete()
        if not self.pipeline:  # uvicorn stops reading after a large body, and would not see its caller leave
            self.flow.resume_reading()

    def _refuse(self) -> None:
        """What still arrives is thrown away for a while, so that the caller gets to read the reply."""
        self._is_refused = True
        if self.transport.is_closing() or (self.cycle and not self.cycle.response_complete):
            self.transport.close()  # another reply is under way
            return
        message = f"The address and headers are larger than the limit of {LARGEST_HEAD:,} bytes. Send text in the body"
        reply = error_reply(getattr(self, "url", b"").decode("latin-1"), 431, message)
        headers = [b"%s: %s\r\n" % header for header in [*reply.raw_headers, *HEADERS, (b"connection", b"close")]]
        self.transport.write(
            b"HTTP/1.1 431 Request Header Fields Too Large\r\n%s\r\n%s" % (b"".join(headers), reply.body)
        )
        self.transport.write_eof()
        self.loop.call_later(LINGER, self.transport.close)

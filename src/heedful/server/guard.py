"""Stands before every route: checks origin and size, notices a caller who leaves, and counts."""

import asyncio
import ipaddress
import time
from contextlib import suppress

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from heedful.server.replies import FAILED, error_reply, report
from heedful.server.service import Service
from heedful.server.settings import Refusal

Headers = dict[bytes, bytes]

PATIENCE = 30  # seconds for the next piece of a body
LINGER = 5  # seconds to go on reading a refused body: most clients listen only once they have sent it all
CALLER_LEFT = 499
ON_LOSS = "on_loss"  # in a request's state: a list of what to call if its connection is lost
OPEN_TO_THE_END = ("/download_file/", "/v2/document/", "/metrics")  # while the server is stopping
UPLOADS = ("/translate_file", "/v2/document")
HEADERS = [
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
    (b"cache-control", b"no-store"),
]


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")


class _Exchange:
    """One request and its reply."""

    def __init__(self, receive: Receive, send: Send) -> None:
        self._receive, self._send = receive, send
        self.status, self.is_read, self.is_answered, self.has_left = CALLER_LEFT, False, False, False

    async def send(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            self.status, message["headers"] = message["status"], [*message.get("headers", []), *HEADERS]
        else:
            self.is_answered = not message.get("more_body")
        await self._send(message)

    async def piece(self) -> bytes:
        message = await self._receive()
        if message["type"] == "http.disconnect":
            raise ConnectionError
        self.is_read = not message.get("more_body")
        return message.get("body", b"")

    async def refuse(self, path: str, status: int, message: str) -> None:
        reply = error_reply(path, status, message)
        headers = reply.raw_headers + [(b"connection", b"close")] * (not self.is_read)
        await self.send({"type": "http.response.start", "status": status, "headers": headers})
        await self.send({"type": "http.response.body", "body": reply.body, "more_body": True})
        with suppress(TimeoutError, ConnectionError):
            async with asyncio.timeout(LINGER):
                while not self.is_read:
                    await self.piece()
        await self.send({"type": "http.response.body"})

    async def run(self, app: ASGIApp, scope: Scope, body: bytes) -> None:
        """The route is cancelled if its caller leaves. A task to watch for that would cost more than the route."""
        task, on_loss, unread = asyncio.current_task(), scope["state"][ON_LOSS], [body]
        assert task is not None

        async def receive() -> Message:
            return {"type": "http.request", "body": unread.pop()} if unread else await self._receive()

        def leave() -> None:
            self.has_left = not self.is_answered and task.cancel()

        on_loss.append(leave)
        try:
            await app(scope, receive, self.send)
        except asyncio.CancelledError:
            if not self.has_left or task.uncancel():
                raise
        finally:
            on_loss.remove(leave)


class Guard:
    def __init__(self, app: ASGIApp, service: Service) -> None:
        self._app, self._service, self._settings = app, service, service.settings

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        exchange, start, headers = _Exchange(receive, send), time.perf_counter(), dict(scope["headers"])
        try:
            self._check_origin(headers)
            if self._service.is_stopping and not scope["path"].startswith(OPEN_TO_THE_END):
                raise Refusal(503, "The server is stopping")
            await exchange.run(self._app, scope, await self._body(exchange, headers, scope["path"]))
        except Refusal as refusal:
            await exchange.refuse(scope["path"], refusal.status, str(refusal))
        except ConnectionError:
            pass
        except Exception as error:
            report(error)
            if exchange.status == CALLER_LEFT:
                await exchange.refuse(scope["path"], 500, FAILED)
        route = getattr(scope.get("route"), "path", "other")
        self._service.metrics.count(route, exchange.status, time.perf_counter() - start)

    def _check_origin(self, headers: Headers) -> None:
        """A browser sends a form to any address, and hides only the reply. Extensions have their own permissions."""
        origin, allowed = headers.get(b"origin", b"").decode("latin-1").lower(), self._settings.origins
        scheme, _, place = origin.partition("://")
        if scheme not in ("http", "https", "null") or origin in allowed or "*" in allowed:
            return
        # Any site can point its own name at 127.0.0.1, and would then seem to be this server's page.
        is_own_name = not self._settings.is_loopback or is_loopback(place.rpartition(":")[0] or place)
        if place != headers.get(b"host", b"").decode("latin-1").lower() or not is_own_name:
            raise Refusal(403, "Pages of this origin may not call the server. Name it in --allow-origin")

    async def _body(self, exchange: _Exchange, headers: Headers, path: str) -> bytes:
        body, most = bytearray(), self._settings.max_file if path in UPLOADS else self._settings.max_body
        declared = int(headers.get(b"content-length", 0))
        while max(declared, len(body)) <= most:
            if exchange.is_read:
                return bytes(body)
            try:
                async with asyncio.timeout(PATIENCE):
                    body += await exchange.piece()
            except TimeoutError:
                raise Refusal(408, "The rest of the request did not arrive") from None
        raise Refusal(413, f"The request is larger than the limit of {most:,} bytes. Split it")

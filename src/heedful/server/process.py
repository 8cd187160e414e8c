"""The server's life: listening, and stopping without dropping what it accepted."""

import gc
import logging
import socket
import sys
from types import FrameType

import uvicorn

from heedful.core.errors import HeedfulError
from heedful.server.app import build_app
from heedful.server.connection import Connection
from heedful.server.service import Service

DOWNLOAD_GRACE = 7  # seconds in which a file that was just translated can still be fetched. DeepL's client sleeps for 5
REPLY_GRACE = 5
LITTER_WHEN_IDLE, MOST_LITTER = 1_000_000, 100_000_000  # bytes

log = logging.getLogger(__name__)


def bind(host: str, port: int) -> socket.socket:
    """It does not listen yet, so nobody waits on a server that is still loading."""
    try:
        family, kind, protocol, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        bound = socket.socket(family, kind, protocol)
        if sys.platform != "win32":  # there it would let two servers share the port
            bound.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        bound.bind(address)
    except (OSError, UnicodeError) as error:
        reason = getattr(error, "strerror", "not a host name")
        raise HeedfulError(f"cannot listen on {host}, port {port}: {reason}. Choose another --host or --port") from None
    return bound


class _Server(uvicorn.Server):
    def __init__(self, service: Service) -> None:
        # The access log would hold users' text, which some clients put in the query string.
        app = build_app(service)
        config = uvicorn.Config(app, http=Connection, log_config=None, access_log=False, lifespan="off", ws="none")
        config.timeout_graceful_shutdown = REPLY_GRACE  # or a caller who stops reading would keep the server up
        super().__init__(config)
        self._service = service

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        for host, port, *_ in (each.getsockname() for each in sockets or []):
            log.info("Listening on http://%s:%d", f"[{host}]" if ":" in host else host, port)

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        if self._service.is_stopping:
            self.should_exit = self.force_exit = True
        elif accepted := self._service.accepted + self._service.parcels.under_way:
            log.info("Stopping after the %d accepted requests. Signal again to stop now", accepted)
        self._service.is_stopping = True

    async def on_tick(self, counter: int) -> bool:
        service = self._service
        service.parcels.sweep()
        if counter % 50 == 0:  # every five seconds
            service.routes.forget()
        # A document refers to itself, and Python's collector counts objects, not bytes, so it would come far too late.
        is_idle = counter % 50 == 0 and not (service.accepted or service.parcels.under_way)
        if service.litter > (LITTER_WHEN_IDLE if is_idle else MOST_LITTER):
            service.litter = 0
            gc.collect()
        is_done = service.is_stopping and not service.accepted and not service.parcels.are_awaited(DOWNLOAD_GRACE)
        return await super().on_tick(counter) or is_done


def run(service: Service, bound: socket.socket) -> bool:
    """Gives whether all that was accepted was finished."""
    sys.setswitchinterval(0.0002)  # the batch gives up the GIL in every kernel, and must get it back at once
    for library in ("python_multipart", "uvicorn"):  # they would quote callers, and complain of each bad one
        logging.getLogger(library).setLevel(logging.CRITICAL)
    server = _Server(service)
    gc.freeze()  # or a full collection would visit all that was imported, while every caller waits
    try:
        server.run([bound])
    finally:
        service.close()
    return not server.force_exit

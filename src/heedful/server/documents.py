"""Documents that are translated while their callers are away. They wait their turn unread, which bounds the memory."""

import asyncio
from functools import partial
from weakref import WeakValueDictionary

from heedful.core.errors import HeedfulError
from heedful.server.files import unzipped
from heedful.server.parcels import Parcel
from heedful.server.replies import FAILED, report
from heedful.server.service import SMALL, Order, Service
from heedful.server.settings import Refusal

AT_ONCE, AT_ONCE_FOR_A_KEY = 4, 2


class Documents:
    def __init__(self, service: Service) -> None:
        self._service = service
        # Recordings have a queue of their own. In each, a key has its turns, and None stands for all keys together.
        self._turns = WeakValueDictionary[tuple[bool, str | None], asyncio.Semaphore]()

    def begin(self, parcel: Parcel, name: str, order: Order) -> None:
        service = self._service
        service.check_languages(order.source, order.target)
        service.parcels.check_room()
        if service.parcels.under_way >= service.settings.max_queue:
            raise Refusal(429, "Too many documents are waiting. Try again shortly")
        service.parcels.begin(parcel)
        parcel.task = asyncio.create_task(self._see_through(parcel, name, order))

    async def _see_through(self, parcel: Parcel, name: str, order: Order) -> None:
        service, largest = self._service, self._service.settings.max_file
        own_turn = self._turns.setdefault((order.is_heard, parcel.owner), asyncio.Semaphore(AT_ONCE_FOR_A_KEY))
        turn = self._turns.setdefault((order.is_heard, None), asyncio.Semaphore(AT_ONCE))
        try:
            async with own_turn, turn:
                content = await service.aside(SMALL + 1, partial(unzipped, parcel.content, name, largest))
                (answer,) = await service.carry_out({name: content}, order, parcel.progress)
        except (Refusal, HeedfulError) as error:
            parcel.content, parcel.error = b"", f"{error!s:.500}"
        except Exception as error:
            report(error)
            parcel.content, parcel.error = b"", FAILED
        else:
            parcel.content, parcel.warnings = answer.content, answer.translation.warnings
            parcel.source = answer.source.language
        service.parcels.end(parcel)

"""The route for a request, with its models loaded. To work one out costs more than a sentence, so they are kept."""

import asyncio
import logging
from concurrent.futures import Future

from heedful.core.errors import HeedfulError
from heedful.core.threads import thread_pool
from heedful.server.languages import ServedLanguages
from heedful.server.settings import Refusal
from heedful.translation.routing import Route
from heedful.translation.translator import Translator

log = logging.getLogger(__name__)


class Routes:
    def __init__(self, translator: Translator, languages: ServedLanguages) -> None:
        self._translator, self._languages = translator, languages
        self._kept: dict[tuple[str | None, str, bool, int], Route] = {}
        self._stamps: list[object] = []  # of the memory's files, as the kept routes have them
        # Loading has threads of its own, and those who want the same pair share one, so it holds up nobody else.
        self._loaders, self._loading = thread_pool("loading", 4), dict[tuple[str | None, str], Future[Route]]()

    def close(self) -> None:
        self._loaders.shutdown(wait=False, cancel_futures=True)

    def forget(self) -> None:
        """A kept route would keep its models in memory."""
        self._kept.clear()
        if library := self._translator.router.library:
            library.make_room()

    async def find(self, source: str | None, target: str, links: bool = False, n_best: int = 1) -> Route:
        if self._translator.defaults.get("memory"):
            self._notice_changes()
        if (route := self._kept.get(key := (source, target, links, n_best))) is None:
            guide = self._translator.guide({"source": source, "target": target, "links": links, "n_best": n_best})
            if not self._languages.serves(source, target):
                return guide.copying(source)
            if not guide.is_ready:
                await self._load(source, target)
            route = self._kept[key] = guide.given()
        return route

    def _notice_changes(self) -> None:
        from heedful.translation.memory.files import stamp_of

        try:
            stamps: list[object] = [stamp_of(each) for each in self._translator.defaults["memory"]]
        except HeedfulError as error:
            log.warning("warning: %s", error)
            raise Refusal(503, "The translation memory could not be read. Try again later") from None
        if stamps != self._stamps:
            self._kept, self._stamps = {}, stamps

    async def _load(self, source: str | None, target: str) -> None:
        if (loading := self._loading.get((source, target))) is None:
            guide = self._translator.guide({"source": source, "target": target})
            loading = self._loading[source, target] = self._loaders.submit(guide.loaded)
            loading.add_done_callback(lambda _: self._loading.pop((source, target), None))
        try:
            await asyncio.shield(asyncio.wrap_future(loading))  # a caller who leaves does not end it for the others
        except HeedfulError as error:
            log.warning("warning: %s", error)  # it may name the operator's folders
            raise Refusal(503, f"The model for {source} to {target} could not be loaded. Try again later") from None

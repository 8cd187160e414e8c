"""The models that languages choose when nobody names one: loaded on first use, and let go when memory is short."""

import logging
import threading
import time
from collections import defaultdict

from heedful.checkpoints import open_checkpoint, sources
from heedful.core.languages import Pair
from heedful.core.machine import available_memory
from heedful.translation.backends import Runtime
from heedful.translation.model import LoadedModel

log = logging.getLogger(__name__)

RESERVE = 400_000_000  # bytes: enough to pack one more model, or to fill a batch
KEPT = 2  # the two legs of a route


class Library:
    """Any thread may ask. One that loads a model holds up only those that want the same one."""

    def __init__(self, runtime: Runtime, *, download: bool = True) -> None:
        self.download, self._runtime = download, runtime
        self._loaded: dict[str, LoadedModel] = {}
        self._last_use: dict[str, float] = {}
        self._loading = defaultdict[str, threading.Lock](threading.Lock)

    @property
    def models(self) -> list[LoadedModel]:
        return list(self._loaded.values())

    def pairs(self) -> list[Pair]:
        return [Pair(source=a, target=b) for a, b in sources.available_pairs(download=self.download)]

    def choose(self, source: str, target: str) -> list[str]:
        return sources.choose_models(source, target, download=self.download)

    def is_loaded(self, name: str) -> bool:
        return name in self._loaded

    def model(self, name: str) -> LoadedModel:
        self._last_use[name] = time.monotonic()
        with self._loading[name]:
            if (model := self._loaded.get(name)) is None:
                self.make_room(coming=1)
                checkpoint = open_checkpoint(name)
                model = self._loaded[name] = LoadedModel(checkpoint, *self._runtime.load(checkpoint))
            return model

    def make_room(self, coming: int = 0) -> None:
        """A model that is at work stays in memory until that work ends."""
        while len(names := list(self._loaded)) + coming > KEPT and available_memory() < RESERVE:
            stalest = min(names, key=self._last_use.__getitem__)
            self._loaded.pop(stalest, None)
            log.info("Memory is short, so %s was unloaded. It comes back when it is needed.", stalest)

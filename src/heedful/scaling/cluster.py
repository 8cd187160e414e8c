"""Workers on other machines, through dask.distributed. Its scheduler gives a dead worker's shards to the others."""

import itertools
import logging
import os
import pickle
import threading
import warnings
from concurrent.futures import CancelledError
from dataclasses import replace
from functools import cache, lru_cache
from typing import Any

from distributed import Client, KilledWorker

from heedful.core.errors import ClusterError, HeedfulError, UsageError, first_line
from heedful.scaling.provenance import Provenance, Witness
from heedful.scaling.shards import Receipt, Shard
from heedful.scaling.store import Store, as_json, from_json, key_of
from heedful.translation.translator import Translator

log = logging.getLogger(__name__)

PATIENCE = 10  # seconds for the scheduler to answer

_opening = threading.Lock()


class Cluster:
    size = 16  # whatever its real size, so that a second run cuts the same shards
    ahead = 512

    def __init__(self, address: str, store: Store | None) -> None:
        self._address, self._store = address, store
        self._run, self._numbers = os.urandom(8).hex(), itertools.count()
        self._provenance = cache(Provenance)
        self._has_resumed = False
        logging.getLogger("distributed").handlers = [logging.NullHandler()]  # its tracebacks would bury our one line
        warnings.filterwarnings("ignore", "Sending large graph")
        try:
            self._client = Client(address or "?", timeout=PATIENCE, set_as_default=False)
        except ValueError:
            raise UsageError(f"--cluster takes a scheduler's address, like tcp://host:8786, not {address!r}") from None
        except (OSError, RuntimeError, TypeError) as error:
            cure = "Start `dask scheduler` there, or check the address"
            raise ClusterError(f"cannot reach a scheduler at {address} ({first_line(error)}). {cure}") from None
        if not self._client.nthreads():
            log.info("The cluster has no workers yet. Waiting for `dask worker %s`.", address)

    def submit(self, translator: Translator, shard: Shard) -> Receipt:
        reference = translator.reference
        assert reference is not None
        key = key_of([replace(reference.runtime, threads=None), translator.defaults, translator.gives_rows, shard])
        if self._store and (saved := self._store.read(key)):
            provenance, results = from_json(saved)
            if not self._difference(translator, provenance):
                if not self._has_resumed:
                    log.info("Going on from a run that was stopped.")
                self._has_resumed = True
                return lambda: results
        number, message = next(self._numbers), pickle.dumps((self._run, pickle.dumps(translator), shard))
        try:
            future = self._client.submit(translate_shard, message, key=f"heedful-{self._run}{number}", priority=-number)
        except Exception as error:
            raise self._lost(error) from None
        return lambda: self._collect(future, translator, key)

    def close(self) -> None:
        self._client.close()

    def _collect(self, future: Any, translator: Translator, key: str) -> list[Any]:
        try:
            reply = future.result()
        except KilledWorker:
            raise HeedfulError("several workers died on the same text. Give them more memory") from None
        except HeedfulError:
            raise
        except (Exception, CancelledError) as error:
            raise self._lost(error) from None
        provenance, results = from_json(reply)
        if difference := self._difference(translator, provenance):
            raise ClusterError(f"a worker has another {difference} than this machine. Give every machine the same")
        if self._store:
            self._store.write(key, reply)
        return results

    def _difference(self, translator: Translator, theirs: dict[str, Any]) -> str | None:
        ours = self._provenance(translator).of(theirs["model"])
        return next((name for name in ours if ours[name] != theirs.get(name)), None)

    def _lost(self, error: BaseException) -> ClusterError:
        return ClusterError(
            f"the cluster at {self._address} failed ({first_line(error)}). Check that it runs, with Heedful installed "
            "on each machine. The same command then goes on from here"
        )


def translate_shard(message: bytes) -> bytes:
    """Runs on a worker."""
    run, pickled, shard = pickle.loads(message)
    with _opening:
        translator, witness, provenance = _session(run, pickled)
    results = shard.translate(translator)
    return as_json([provenance.of(witness.asked.copy()), results])


@lru_cache(maxsize=2)
def _session(run: str, pickled: bytes) -> tuple[Translator, Witness, Provenance]:
    """A worker outlives a run, and its files may change, so each run loads them anew."""
    translator = pickle.loads(pickled)
    try:
        translator.router = witness = Witness(translator.reference.open())
        return translator, witness, Provenance(translator)
    except (HeedfulError, OSError) as error:
        raise ClusterError(f"a worker lacks a file that this machine has: {error}") from None

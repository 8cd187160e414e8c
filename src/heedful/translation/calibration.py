"""What is measured once for a model and kept on disk: its alignment heads, and how long its translations run."""

import json
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import product
from typing import Any, TypeVar

from xxhash import xxh3_64_hexdigest

from heedful.checkpoints import Checkpoint
from heedful.core.arrays import Floats
from heedful.core.files import atomic_write, cache_folder
from heedful.core.languages import Pair, TaggedPair, base_language
from heedful.core.spec import Spec
from heedful.decoding.protocol import Backend, SearchSettings
from heedful.translation.alignment.heads import choose_readings, probe_sentences
from heedful.translation.alignment.links import Reading
from heedful.translation.jobs import Call, Jobs

T = TypeVar("T")

METHOD_VERSION = 1  # raise it with any change that could give other results


def _ratio_name(pair: Pair) -> str:
    return f"ratio {pair if isinstance(pair, TaggedPair) else pair.prefix}"


class Calibration:
    def __init__(self, checkpoint: Checkpoint, spec: Spec, backend: Backend, jobs: Jobs) -> None:
        self._checkpoint, self._spec, self._backend, self._jobs = checkpoint, spec, backend, jobs
        self._search = SearchSettings(beam=1, max_length=min(48, spec.max_length // 4) or 1)
        self._known: dict[str, Any] = {}
        self._lock = threading.Lock()

    def readings(self) -> list[Reading]:
        """Chosen on one of the model's pairs, so that all of them can share a batch."""

        def every() -> list[Reading]:
            return [
                Reading(*each) for each in product(range(self._spec.decoder_layers), range(self._spec.heads), (0, 1))
            ]

        def checked(stored: Any) -> list[Reading]:
            readings = [Reading(*each) for each in stored]
            if not readings or not set(readings) <= set(every()):
                raise ValueError
            return readings

        return self._remembered("heads", lambda: self._choose(every()), checked)

    def ratio(self, pair: Pair) -> float:
        """Of a translation's characters to its source's, white space aside."""

        def measure() -> float:
            texts = self._probes(pair)
            written, read = (
                sum(len("".join(t.split())) for t in side) for side in (self._translate(pair, texts), texts)
            )
            return max(written, 1) / read

        return self._remembered(_ratio_name(pair), measure, float)

    def has_ratio(self, pair: Pair) -> bool:
        return _ratio_name(pair) in self._known

    def _probes(self, pair: Pair) -> list[str]:
        return probe_sentences(pair.source, self._jobs.tokenizer, self._spec.max_length // 2)

    def _translate(self, pair: Pair, texts: Sequence[str]) -> list[str]:
        call = Call(pair, self._search)
        return [
            each.text for each in self._jobs.run(self._backend, call, (self._jobs.translate(0, t, call) for t in texts))
        ]

    def _choose(self, candidates: list[Reading]) -> list[Reading]:
        def is_unusual(pair: Pair) -> list[bool]:
            return [base_language(code or "") not in ("en", "de", "fr", "es") for code in (pair.target, pair.source)]

        pair = min(self._checkpoint.pairs, key=is_unusual)
        call = Call(pair, self._search, candidates)

        def weigh(texts: Sequence[str], translations: Sequence[str]) -> list[Floats]:
            pairs = zip(texts, translations, strict=True)
            return list(
                self._jobs.run(self._backend, call, (self._jobs.weigh(0, *pair, call, each=True) for pair in pairs))
            )

        return choose_readings(candidates, self._probes(pair), lambda texts: self._translate(pair, texts), weigh)

    def _remembered(self, name: str, measure: Callable[[], T], checked: Callable[[Any], T]) -> T:
        if name in self._known:  # without waiting for another measurement
            return self._known[name]
        with self._lock:
            if name not in self._known:
                key = json.dumps([METHOD_VERSION, self._checkpoint.fingerprint(), self._backend.precision, name])
                path = cache_folder() / name.split()[0] / f"{xxh3_64_hexdigest(key.encode())}.json"
                try:
                    self._known[name] = checked(json.loads(path.read_bytes()))
                except (OSError, ValueError, TypeError):
                    self._known[name] = measure()
                    with suppress(OSError):
                        path.parent.mkdir(parents=True, exist_ok=True)
                        with atomic_write(path) as file:
                            file.write(json.dumps(self._known[name]).encode())
            return self._known[name]

"""What is measured once for a model and kept on disk: its alignment heads, how long it writes, and its mean state."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from xxhash import xxh3_64_hexdigest

from heedful.core.arrays import Floats
from heedful.core.files import atomic_write, cache_folder
from heedful.core.languages import Pair, base_language
from heedful.decoding.protocol import SearchSettings
from heedful.decoding.runner import in_order
from heedful.text.scripts import length
from heedful.translation import bare
from heedful.translation.alignment.heads import choose_readings, has_probes, probe_sentences
from heedful.translation.alignment.links import Reading
from heedful.translation.leg import Leg
from heedful.translation.model import LoadedModel

T = TypeVar("T")

METHOD_VERSION = 3  # raise it with any change that could give other results
WELL_KNOWN = ("en", "de", "fr", "es")  # a model of many languages is at its best in these


def readings_of(model: LoadedModel) -> tuple[Reading, ...]:
    """Chosen on one of the model's pairs, so that all of them can share a batch."""
    if model.checkpoint.alignment_head:
        layer, head = model.checkpoint.alignment_head
        return (Reading(layer % model.spec.decoder_layers, head, 0),)

    def every() -> tuple[Reading, ...]:
        return tuple(map(Reading._make, product(range(model.spec.decoder_layers), range(model.spec.heads), (0, 1))))

    def is_unusual(pair: Pair) -> list[bool]:
        return [base_language(code or "") not in WELL_KNOWN for code in (pair.target, pair.source)]

    def measure() -> tuple[Reading, ...]:
        pair = min(model.checkpoint.pairs, key=is_unusual)
        leg = Leg(model, pair, _quick_search(model), readings=every())

        def weigh(texts: Sequence[str], translations: Sequence[str]) -> list[Floats]:
            return list(in_order(bare.weigh(leg, *both, each=True) for both in zip(texts, translations, strict=True)))

        return tuple(choose_readings(leg.readings, _probes(model, pair), partial(_translate, model, pair), weigh))

    def checked(stored: Any) -> tuple[Reading, ...]:
        readings = tuple(map(Reading._make, stored))
        if not readings or not set(readings) <= set(every()):
            raise ValueError
        return readings

    return _remembered(model, "heads", measure, checked)


def ratio_of(model: LoadedModel, pair: Pair) -> float:
    """Of a translation's length to its source's, white space aside."""

    def measure() -> float:
        if not has_probes(pair.source) and (usual := _usual_ratio(pair)):
            return usual
        texts = _probes(model, pair)
        written, read = (length("".join(" ".join(side).split())) for side in (_translate(model, pair, texts), texts))
        return max(written, 1) / read

    return _remembered(model, f"ratio {pair!r}", measure, float)


def centre_of(model: LoadedModel, pair: Pair) -> Floats:
    """The decoder's mean state. States differ far less from each other than from zero."""

    def measure() -> Floats:
        leg = Leg(model, pair, _quick_search(model))
        searches, first = list(in_order(map(leg.search, _probes(model, pair)))), [*leg.rules.lead, leg.rules.start]
        targets = [[*first, *search.finished[0].tokens] for search in searches]
        states = model.backend.read([search.source for search in searches], targets)
        return checked(np.concatenate(states).mean(0, np.float64))

    def checked(stored: Any) -> Floats:
        return np.array(stored, np.float32).reshape(model.spec.d_model)

    return _remembered(model, f"centre {pair!r}", measure, checked)


def is_calibrated(model: LoadedModel, pair: Pair) -> bool:
    return f"ratio {pair!r}" in model.measured


def _usual_ratio(pair: Pair) -> float | None:
    """Words strung together would not tell it: a shared vocabulary's common words are those of both languages."""
    import tomllib

    lengths = tomllib.loads(Path(__file__).with_name("lengths.toml").read_text("utf-8"))
    source, target = (lengths.get(base_language(code or "")) for code in (pair.source, pair.target))
    return target / source if source and target else None


def _quick_search(model: LoadedModel) -> SearchSettings:
    return SearchSettings(beam=1, max_length=min(48, model.spec.max_length // 4) or 1)


def _probes(model: LoadedModel, pair: Pair) -> list[str]:
    return probe_sentences(pair.source, model.tokenizer, model.spec.max_length // 2)


def _translate(model: LoadedModel, pair: Pair, texts: Sequence[str]) -> list[str]:
    leg = Leg(model, pair, _quick_search(model))
    return [each.text for each in in_order(bare.translate(leg, text) for text in texts)]


def _remembered(model: LoadedModel, name: str, measure: Callable[[], T], checked: Callable[[Any], T]) -> T:
    if name in model.measured:  # without waiting for another measurement
        return model.measured[name]
    with model.measuring:
        if name not in model.measured:
            key = json.dumps([METHOD_VERSION, model.checkpoint.fingerprint(), model.backend.precision, name])
            path = cache_folder() / name.split()[0] / f"{xxh3_64_hexdigest(key.encode())}.json"
            try:
                model.measured[name] = checked(json.loads(path.read_bytes()))
            except (OSError, ValueError, TypeError):
                model.measured[name] = measure()
                with suppress(OSError):
                    path.parent.mkdir(parents=True, exist_ok=True)
                    with atomic_write(path) as file:
                        file.write(json.dumps(model.measured[name], default=np.ndarray.tolist).encode())
        return model.measured[name]

"""Text in, text out."""

import os
import threading
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import Self, TypeVar, Unpack

from heedful.alignment.links import Link, Reading
from heedful.alignment.offsets import written_spans
from heedful.backends import Runtime
from heedful.checkpoints import Checkpoint, open_checkpoint
from heedful.decoding import Backend, Floats, SearchSettings
from heedful.errors import UsageError
from heedful.jobs import Call, Jobs, check_text
from heedful.languages import base_language, choose_pair
from heedful.options import Options, default_model, given, search_settings
from heedful.results import Token, Translation
from heedful.search import RunningBatch
from heedful.spec import Spec
from heedful.streaming import Feed, Job, SlowFeed, run_in_order
from heedful.viewer import Attention

T = TypeVar("T")


class Translator:
    """A loaded model. Any number of threads may use one at the same time."""

    def __init__(self, checkpoint: Checkpoint, spec: Spec, backend: Backend, defaults: Options) -> None:
        self._checkpoint, self._spec, self._backend, self._defaults = checkpoint, spec, backend, defaults
        self._jobs = Jobs(checkpoint, spec)
        self._readings: list[Reading] = []
        self._choosing = threading.Lock()

    @classmethod
    def load(
        cls,
        model: str | os.PathLike[str] | None = None,
        *,
        threads: int | None = None,
        precision: str | None = None,
        backend: str | None = None,
        device: str | None = None,
        **defaults: Unpack[Options],
    ) -> Self:
        """`model` is a folder or a Hugging Face id. If it is left out, the languages choose one."""
        runtime = Runtime(backend=backend, precision=precision, device=device, threads=threads)  # type: ignore[arg-type]
        search_settings(SearchSettings(beam=1), given(defaults))  # a slip is reported before any download
        source, target = defaults.get("source"), defaults.get("target")
        checkpoint = open_checkpoint(default_model(source, target) if model is None else model)
        if target:
            choose_pair(checkpoint.pairs, source, target, checkpoint.name)
        return cls(checkpoint, *runtime.load(checkpoint), defaults)

    @property
    def pairs(self) -> list[tuple[str | None, str | None]]:
        """The source and target languages that the model translates. None where it does not say."""
        return [(pair.source, pair.target) for pair in self._checkpoint.pairs]

    def translate(self, texts: Iterable[str], **options: Unpack[Options]) -> list[Translation]:
        """One result for each text, in order."""
        call, texts = self._call(options), list(_many(texts))
        return self._run_all([self._jobs.translate(index, text, call) for index, text in enumerate(texts)], texts, call)

    def stream(self, texts: Iterable[str], **options: Unpack[Options]) -> Iterator[Translation]:
        """Like `translate`, but gives each result when it is ready, and reads only a little ahead, on a thread."""
        call = self._call(options)
        return self._stream((self._jobs.translate(index, text, call) for index, text in enumerate(_many(texts))), call)

    def score(self, texts: Iterable[str], translations: Iterable[str], **options: Unpack[Options]) -> list[float]:
        """The score that the search would give to each translation of its text."""
        call, texts, translations = (
            self._call(options | {"links": False}),
            list(_many(texts)),
            list(_many(translations)),
        )
        if len(texts) != len(translations):
            raise UsageError(f"there are {len(texts)} texts but {len(translations)} translations")
        pairs = enumerate(zip(texts, translations, strict=True))
        return self._run_all([self._jobs.score(index, *pair, call) for index, pair in pairs], texts, call)

    def align(self, pairs: Iterable[tuple[str, str]], **options: Unpack[Options]) -> Iterator[list[Link]]:
        """For each text and its translation, links between their words. It streams as `stream` does."""
        call = self._call(options | {"links": True})
        return self._stream((self._jobs.align(index, *_two(pair), call) for index, pair in enumerate(pairs)), call)

    def inspect(self, text: str, translation: str | None = None, **options: Unpack[Options]) -> Attention:
        """All the model's attention as it reads `text` and writes the given translation, or else its own."""
        call, jobs = self._call(options | {"links": False}), self._jobs
        source = jobs.source_tokens(0, text, call)
        if translation is None:
            target = list(self._run_all([jobs.search(0, text, call)], [text], call)[0].finished[0].tokens)
            translation = jobs.tokenizer.decode(target)
            spans = written_spans(jobs.tokenizer, target, translation)
        else:
            target, spans = jobs.target_tokens(0, translation), jobs.target_spans(translation)
        target.insert(0, jobs.rules.start)
        sides = (source, jobs.source_spans(text, call), False), (target, [(0, 0), *spans], True)
        read, written = (
            [Token(jobs.tokenizer.piece(token, target=side), *span) for token, span in zip(ids, spans, strict=True)]
            for ids, spans, side in sides
        )
        return Attention(text, translation, read, written, *self._backend.attention(source, target))

    def _call(self, options: Options) -> Call:
        chosen = given(self._defaults) | given(options)
        pair = choose_pair(self._checkpoint.pairs, chosen.get("source"), chosen.get("target"), self._checkpoint.name)
        search = search_settings(self._checkpoint.search, chosen)
        return Call(
            pair.prefix, search, chosen.get("raw", False), self._alignment_heads() if chosen.get("links") else ()
        )

    def _batch(self, call: Call) -> RunningBatch:
        return RunningBatch(self._backend, self._jobs.rules.banned, [(each.layer, each.head) for each in call.readings])

    def _stream(self, jobs: Iterable[Job[T]], call: Call) -> Iterator[T]:
        yield from run_in_order(self._batch(call), SlowFeed(jobs))

    def _run_all(self, jobs: Sequence[Job[T]], texts: Sequence[str], call: Call) -> list[T]:
        for index, text in enumerate(texts):
            check_text(index, text)
        # Longest first: the batch stays full to the end, and a text that is too long is refused at once.
        order = sorted(range(len(jobs)), key=lambda index: -len(texts[index]))
        results = dict(zip(order, run_in_order(self._batch(call), Feed(jobs[index] for index in order)), strict=True))
        return [results[index] for index in range(len(jobs))]

    def _alignment_heads(self) -> list[Reading]:
        """Chosen once for the model, on one of its pairs, so that all pairs can share a batch."""
        from heedful.alignment.heads import choose_readings, probe_sentences, remembered

        checkpoint, spec, jobs = self._checkpoint, self._spec, self._jobs
        pair = min(checkpoint.pairs, key=lambda pair: base_language(pair.target or "") not in ("en", "de", "fr", "es"))
        candidates = [Reading(*each) for each in product(range(spec.decoder_layers), range(spec.heads), (0, 1))]
        call = Call(pair.prefix, SearchSettings(beam=1, max_length=min(48, spec.max_length // 4) or 1), raw=True)

        def translate(texts: Sequence[str]) -> list[str]:
            results = self._run_all([jobs.translate(0, text, call) for text in texts], texts, call)
            return [result.text for result in results]

        def weigh(texts: Sequence[str], translations: Sequence[str]) -> list[Floats]:
            watching = replace(call, readings=candidates)
            pairs = zip(texts, translations, strict=True)
            return self._run_all([jobs.weigh(0, *pair, watching) for pair in pairs], texts, watching)

        with self._choosing:
            self._readings = self._readings or remembered(
                [checkpoint.fingerprint(), self._backend.precision],
                candidates,
                lambda: choose_readings(
                    candidates, probe_sentences(pair.source, jobs.tokenizer, spec.max_length // 2), translate, weigh
                ),
            )
        return self._readings


def _many(texts: Iterable[str]) -> Iterable[str]:
    if isinstance(texts, str | bytes):
        raise UsageError("expected a list of texts. Put a single text in a list: [text]")
    return texts


def _two(pair: Sequence[str]) -> tuple[str, str]:
    if isinstance(pair, str) or len(pair) != 2:
        raise UsageError("expected a list of pairs: [(text, translation)]")
    return pair[0], pair[1]

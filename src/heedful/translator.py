"""Text in, text out."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Self, TypedDict, TypeVar, Unpack

from heedful.backends import Runtime
from heedful.checkpoints import Checkpoint, open_checkpoint
from heedful.decoding import Backend, SearchSettings
from heedful.errors import HeedfulError, TextError, UsageError
from heedful.languages import base_language, check_code, choose_pair
from heedful.results import Alternative, Sentence, Translation, TranslationWarning
from heedful.search import BeamSearch, Hypothesis, Rules, RunningBatch, Scoring
from heedful.spec import Spec
from heedful.streaming import Feed, Job, SlowFeed, run_in_order

T = TypeVar("T")

MOST_CHARACTERS_PER_TOKEN = 100  # past this, a text is refused without the cost of cutting it into tokens


class Options(TypedDict, total=False):
    """Settings of one call. None, like leaving one out, means the default."""

    source: str | None
    target: str | None
    beam: int | None
    n_best: int | None
    length_penalty: float | None
    max_length: int | None
    exact: bool | None
    raw: bool | None


@dataclass(frozen=True)
class _Call:
    prefix: str
    search: SearchSettings
    raw: bool


def default_model(source: str | None, target: str | None) -> str:
    if target is None:
        raise UsageError("say which language you want with --to (in Python: target), or name a model")
    pair = base_language(check_code(source or "en")), base_language(check_code(target))
    if pair[0] == pair[1]:
        raise UsageError(f"source and target are both {pair[0]}. Name the source with --from (in Python: source)")
    if pair in [("en", "de"), ("en", "fr"), ("en", "ro")]:
        return "google-t5/t5-small"
    return "Helsinki-NLP/opus-mt-{}-{}".format(*pair)


class Translator:
    """A loaded model. Any number of threads may use one at the same time."""

    def __init__(self, checkpoint: Checkpoint, spec: Spec, backend: Backend, defaults: Options) -> None:
        self._checkpoint, self._spec, self._backend, self._defaults = checkpoint, spec, backend, defaults
        self._tokenizer = tokenizer = checkpoint.tokenizer
        checkpoint.check_fit(spec)
        self._rules = Rules(
            start=checkpoint.tokens.start,
            end=checkpoint.tokens.end,
            longest=spec.max_length - 1,
            banned=checkpoint.banned_tokens(spec),
            is_blank=cache(lambda token: not tokenizer.decode([token])),
        )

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
        given = _given(defaults)
        _search_settings(SearchSettings(beam=1), given)  # a slip is reported before any download
        source, target = given.get("source"), given.get("target")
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
        jobs = [self._translate(index, text, call) for index, text in enumerate(texts)]
        return self._run_all(jobs, texts)

    def stream(self, texts: Iterable[str], **options: Unpack[Options]) -> Iterator[Translation]:
        """Like `translate`, but gives each result when it is ready, and reads only a little ahead, on a thread."""
        call = self._call(options)
        jobs = (self._translate(index, text, call) for index, text in enumerate(_many(texts)))

        def results() -> Iterator[Translation]:
            yield from run_in_order(self._batch(), SlowFeed(jobs))

        return results()

    def score(self, texts: Iterable[str], translations: Iterable[str], **options: Unpack[Options]) -> list[float]:
        """The score that the search would give to each translation of its text."""
        call, texts, translations = self._call(options), list(_many(texts)), list(_many(translations))
        if len(texts) != len(translations):
            raise UsageError(f"there are {len(texts)} texts but {len(translations)} translations")
        pairs = enumerate(zip(texts, translations, strict=True))
        return self._run_all([self._score(index, *pair, call) for index, pair in pairs], texts)

    def _call(self, options: Options) -> _Call:
        given = _given(self._defaults) | _given(options)
        pair = choose_pair(self._checkpoint.pairs, given.get("source"), given.get("target"), self._checkpoint.name)
        return _Call(pair.prefix, _search_settings(self._checkpoint.search, given), given.get("raw", False))

    def _batch(self) -> RunningBatch:
        return RunningBatch(self._backend, self._rules.banned)

    def _run_all(self, jobs: Sequence[Job[T]], texts: Sequence[str]) -> list[T]:
        for index, text in enumerate(texts):
            _check_text(index, text)
        # Longest first: the batch stays full to the end, and a text that is too long is refused at once.
        order = sorted(range(len(jobs)), key=lambda index: -len(texts[index]))
        results = dict(zip(order, run_in_order(self._batch(), Feed(jobs[index] for index in order)), strict=True))
        return [results[index] for index in range(len(jobs))]

    def _encode(self, index: int, text: str, *, target: bool = False) -> list[int]:
        """With the end."""
        _check_text(index, text)
        limit = self._spec.max_length
        if len(text) > limit * MOST_CHARACTERS_PER_TOKEN:
            size = f"{len(text):,} characters"
        else:
            tokens = [*self._tokenizer.encode(text, target=target), self._rules.end]
            if len(tokens) <= limit:
                return tokens
            size = f"{len(tokens):,} tokens"
        raise TextError(index, f"it has {size}, and the model takes {limit} tokens. Split it into sentences")

    def _translate(self, index: int, text: str, call: _Call) -> Job[Translation]:
        _check_text(index, text)
        if not text.strip():
            return Translation(text, [], [])
        search = BeamSearch(self._encode(index, self._tokenizer.prompt(call.prefix, text)), self._rules, call.search)
        yield [search]
        if not search.finished:
            raise HeedfulError(f"{self._checkpoint.name} gave no usable scores. Its weights are damaged: replace it")
        n_best = [Alternative(self._tokenizer.decode(each.tokens), each.score) for each in search.finished]
        best = search.finished[0]
        sentence = Sentence(text, n_best[0].text, best.score, len(best.tokens), n_best)
        return Translation(sentence.text, [sentence], [] if call.raw else self._check(text, search.source, best))

    def _check(self, text: str, source: Sequence[int], best: Hypothesis) -> list[TranslationWarning]:
        warnings = []
        if self._tokenizer.unknown(target=False) in source:
            lacking = [letter for letter in dict.fromkeys(text) if not self._tokenizer.knows(letter)]
            warnings.append(TranslationWarning("unknown_source", f"the model cannot read {' '.join(lacking) or 'it'}"))
        if self._tokenizer.unknown(target=True) in best.tokens:
            warnings.append(TranslationWarning("unknown_target", "⁇ stands for a letter that the model cannot write"))
        if best.cut:
            message = f"the translation reached the length limit of {len(best.tokens)} tokens, and may be incomplete"
            warnings.append(TranslationWarning("length_limit", message))
        return warnings

    def _score(self, index: int, text: str, translation: str, call: _Call) -> Job[float]:
        source = self._encode(index, self._tokenizer.prompt(call.prefix, text))
        scoring = Scoring(source, self._encode(index, translation, target=True)[:-1], self._rules)
        yield [scoring]
        return scoring.hypothesis(call.search.length_penalty).score


def _given(options: Options) -> dict[str, Any]:
    if unknown := [name for name in options if name not in Options.__annotations__]:
        raise TypeError(f"unknown option {unknown[0]!r}. The options are {', '.join(Options.__annotations__)}")
    return {name: value for name, value in options.items() if value is not None}


def _search_settings(stored: SearchSettings, given: dict[str, Any]) -> SearchSettings:
    changes = {name: given[name] for name in ("beam", "n_best", "length_penalty", "max_length") if name in given}
    if "beam" not in changes and isinstance(changes.get("n_best"), int):
        changes["beam"] = max(stored.beam, changes["n_best"])
    return replace(stored, **changes)


def _many(texts: Iterable[str]) -> Iterable[str]:
    if isinstance(texts, str | bytes):
        raise UsageError("expected a list of texts. Put a single text in a list: [text]")
    return texts


def _check_text(index: int, text: str) -> None:
    if not isinstance(text, str):
        raise TextError(index, f"expected a string, not {type(text).__name__}")
    try:
        text.encode()
    except UnicodeEncodeError:
        raise TextError(index, "it is not valid Unicode. Convert it to UTF-8") from None

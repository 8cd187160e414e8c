"""Text in, text out. The command line, the server and training all come through here."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Self, TypeVar, Unpack

from heedful.checkpoints import Checkpoint, open_checkpoint
from heedful.core.errors import TextError, UntranslatableError, UsageError, check_text
from heedful.core.files import atomic_write, check_distinct
from heedful.core.languages import base_language, choose_pair
from heedful.core.results import Translation
from heedful.core.spec import Spec
from heedful.decoding.protocol import Backend, SearchSettings
from heedful.decoding.runner import Job, in_order, run
from heedful.formats.lines import read_lines
from heedful.formats.registry import DEFAULT, format_named, format_of, open_document, read_file
from heedful.text.glossary import Glossary
from heedful.translation import bare
from heedful.translation.alignment.links import Link
from heedful.translation.backends import Runtime
from heedful.translation.calibration import is_calibrated, ratio_of, readings_of
from heedful.translation.leg import Leg
from heedful.translation.model import LoadedModel
from heedful.translation.options import Options, given, search_settings
from heedful.translation.pipeline.documents import Plan, translate_text
from heedful.translation.routing import Offer, Route, Router, default_model
from heedful.viewer import Attention

T = TypeVar("T")
Watch = Callable[[Iterable[Any], int], Iterable[Any]]  # wraps that many results, to show progress


class Translator:
    """Loaded models. Any number of threads may use one at the same time."""

    def __init__(self, router: Router, defaults: Options) -> None:
        self.router, self._defaults = router, given(defaults)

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
        runtime = Runtime(threads=threads, precision=precision, backend=backend, device=device)  # type: ignore[arg-type]
        search_settings(SearchSettings(beam=1), given(defaults))  # a slip is reported before any download
        source, target = defaults.get("source"), defaults.get("target")
        checkpoint = open_checkpoint(default_model(source, target) if model is None else model)
        if target:
            choose_pair(checkpoint.pairs, source, target, checkpoint.name)
        return cls.of(checkpoint, *runtime.load(checkpoint), **defaults)

    @classmethod
    def of(cls, checkpoint: Checkpoint, spec: Spec, backend: Backend, /, **defaults: Unpack[Options]) -> Self:
        """Of weights that are on a back end already."""
        return cls(Router([LoadedModel(checkpoint, spec, backend)]), defaults)

    @property
    def pairs(self) -> list[tuple[str | None, str | None]]:
        """The source and target languages that the model translates. None where it does not say."""
        return [(pair.source, pair.target) for pair in self.router.pairs]

    def translate(self, texts: Iterable[str], **options: Unpack[Options]) -> list[Translation]:
        """One result for each text, in order. With a `format`, each text is a document."""
        texts, kind = _checked(texts), self._chosen(options).get("format", DEFAULT)
        if format_named(kind).is_streamed:
            return _longest_first(self._text_job(options), texts)
        named = {f"text {index + 1}": text for index, text in enumerate(texts)}
        return [result for result, _ in self.translate_documents(named, kind, options)]

    def stream(self, texts: Iterable[str], **options: Unpack[Options]) -> Iterator[Translation]:
        """Like `translate`, but gives each result when it is ready, and reads only a little ahead, on a thread."""
        if not format_named(self._chosen(options).get("format", DEFAULT)).is_streamed:
            return (self.translate([text], **options)[0] for text in _many(texts))
        job = self._text_job(options)
        return in_order((_numbered(index, job, text) for index, text in enumerate(_many(texts))), may_wait=True)

    def translate_file(
        self, path: str | os.PathLike[str], output: str | os.PathLike[str], **options: Unpack[Options]
    ) -> Translation:
        """The format follows from the extension unless it is given. `output` is written whole or not at all."""
        path, output = Path(path), Path(output)
        check_distinct(path, output)
        kind = self._chosen(options).get("format") or format_of(path)
        with atomic_write(output) as file:
            if format_named(kind).is_streamed:
                lines = self.translate(read_lines(path), **options | {"format": kind})
                warnings = [replace(each, line=n) for n, line in enumerate(lines, 1) for each in line.warnings]
                sentences = [sentence for line in lines for sentence in line.sentences]
                result = Translation("".join(f"{line.text}\n" for line in lines), sentences, warnings)
                content = result.text.encode()
            else:
                ((result, content),) = self.translate_documents({str(path): read_file(path)}, kind, options)
            file.write(content)
        return result

    def score(self, texts: Iterable[str], translations: Iterable[str], **options: Unpack[Options]) -> list[float]:
        """The score that the search would give to each translation of its text."""
        leg, texts, translations = self._bare_leg(options, links=False), _checked(texts), list(_many(translations))
        if len(texts) != len(translations):
            raise UsageError(f"there are {len(texts)} texts but {len(translations)} translations")
        return _longest_first(partial(bare.score, leg), texts, translations)

    def align(self, pairs: Iterable[tuple[str, str]], **options: Unpack[Options]) -> Iterator[list[Link]]:
        """For each text and its translation, links between their words. It streams as `stream` does."""
        job = partial(bare.align, self._bare_leg(options, links=True))
        return in_order((_numbered(index, job, *_two(pair)) for index, pair in enumerate(pairs)), may_wait=True)

    def inspect(self, text: str, translation: str | None = None, **options: Unpack[Options]) -> Attention:
        """All the model's attention as it reads `text` and writes the given translation, or else its own."""
        job = partial(bare.inspect, self._bare_leg(options, links=False))
        return run(_numbered(0, job, text) if translation is None else _numbered(0, job, text, translation))

    # The rest is for Heedful's own callers.

    def translate_documents(
        self, contents: Mapping[str, str | bytes], kind: str, options: Options, watch: Watch | None = None
    ) -> list[tuple[Translation, bytes]]:
        """`contents` is by name."""
        if self._chosen(options).get("raw"):
            raise UsageError(f"the bare model cannot read {kind}. Leave out --raw, or use --format lines")
        route = self.route(options)
        documents = [open_document(each, kind, name, route.source, route.target) for name, each in contents.items()]
        plan = Plan(documents, route)
        results = in_order(plan.jobs())
        return plan.finish(watch(results, len(plan)) if watch else results)

    def route(self, options: Options) -> Route:
        chosen = self._chosen(options)
        offers = self.router.find(chosen.get("source"), chosen.get("target"))
        source = chosen.get("source") or offers[0].pair.source or ""
        target = chosen.get("target") or offers[-1].pair.target or ""
        if not isinstance(terms := chosen.get("glossary", {}), Mapping):
            from heedful.formats.corpora.glossary import read_glossary

            terms = read_glossary(Path(terms), source, target)
        legs = [replace(_leg(offer, chosen, links=True), ratio=ratio_of(*offer)) for offer in offers]
        return Route(legs, source, target, Glossary(terms), legs[-1].settings.n_best, chosen.get("links", False))

    def is_ready(self, source: str | None, target: str | None) -> bool:
        """Whether `route` would give its answer at once."""
        return all(is_calibrated(*offer) for offer in self.router.find(source, target))

    def _chosen(self, options: Options) -> dict[str, Any]:
        return self._defaults | given(options)

    def _bare_leg(self, options: Options, *, links: bool) -> Leg:
        chosen = self._chosen(options)
        (offer,) = self.router.find(chosen.get("source"), chosen.get("target"))
        return _leg(offer, chosen, links=links)

    def _text_job(self, options: Options) -> Callable[[str], Job[Translation]]:
        chosen = self._chosen(options)
        if not chosen.get("raw"):
            return partial(translate_text, self.route(options))
        if "glossary" in chosen:
            raise UsageError("the bare model has no glossary. Leave out --raw")
        return partial(bare.translate, self._bare_leg(options, links=chosen.get("links", False)))


def _leg(offer: Offer, chosen: dict[str, Any], *, links: bool) -> Leg:
    model, pair = offer
    return Leg(
        model,
        pair,
        search_settings(model.checkpoint.search, chosen),
        exact=bool(chosen.get("exact")),
        source=base_language(pair.source or chosen.get("source", "")),
        target=base_language(pair.target or chosen.get("target", "")),
        readings=readings_of(model) if links else (),
    )


def _numbered(index: int, job: Callable[..., Job[T]], *texts: str) -> Job[T]:
    """So that an error names its text."""
    for text in texts:
        check_text(index, text)
    try:
        return (yield from job(*texts))
    except UntranslatableError as error:
        raise TextError(index, str(error)) from None


def _longest_first(job: Callable[..., Job[T]], texts: Sequence[str], *more: Sequence[str]) -> list[T]:
    """The batch stays full to the end, and a text that is too long is refused at once."""
    order = sorted(range(len(texts)), key=lambda index: -len(texts[index]))
    jobs = (_numbered(index, job, texts[index], *(each[index] for each in more)) for index in order)
    results = dict(zip(order, in_order(jobs), strict=True))
    return [results[index] for index in range(len(texts))]


def _many(texts: Iterable[str]) -> Iterable[str]:
    if isinstance(texts, str | bytes):
        raise UsageError("expected a list of texts. Put a single text in a list: [text]")
    return texts


def _checked(texts: Iterable[str]) -> list[str]:
    texts = list(_many(texts))
    for index, text in enumerate(texts):
        check_text(index, text)
    return texts


def _two(pair: Sequence[str]) -> tuple[str, str]:
    if isinstance(pair, str) or len(pair) != 2:
        raise UsageError("expected a list of pairs: [(text, translation)]")
    return pair[0], pair[1]

"""Text in, text out. The command line, the server and training all come through here."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, Unpack

from heedful.checkpoints import Checkpoint, open_checkpoint
from heedful.core.errors import UsageError
from heedful.core.files import check_distinct, write_output
from heedful.core.languages import check_code, choose_pair, fitting_pairs, is_same
from heedful.core.results import Translation
from heedful.core.spec import Spec
from heedful.decoding.protocol import Backend, SearchSettings
from heedful.decoding.runner import Job, in_order, run
from heedful.formats.cells import column_names
from heedful.formats.charsets import named_encoding
from heedful.formats.document import Document
from heedful.formats.lines import read_lines
from heedful.formats.naming import check_columns, conversion, input_format
from heedful.formats.registry import (
    DEFAULT,
    format_named,
    open_document,
    read_file,
    sample_of,
    stated_languages,
)
from heedful.text.parts import Segment
from heedful.translation import bare
from heedful.translation.alignment.links import Link
from heedful.translation.backends import Runtime
from heedful.translation.leg import Leg
from heedful.translation.model import LoadedModel
from heedful.translation.options import AUTO, Options, files_named, given, search_settings, with_absolute_paths
from heedful.translation.pipeline.documents import Plan, translate_text, untranslated
from heedful.translation.pipeline.segment import Translated
from heedful.translation.reference import Reference, opened_once
from heedful.translation.routing import Route
from heedful.translation.routing.guide import Guide
from heedful.translation.routing.router import PIVOT, Router
from heedful.translation.texts import checked, longest_first, many, numbered, own_copy, streamed

if TYPE_CHECKING:
    from heedful.translation.memory.holdings import Holdings
    from heedful.viewer import Attention

Watch = Callable[[Iterable[Any], int], Iterable[Any]]  # wraps that many results, to show progress
Share = Callable[[Sequence[Document], Guide, Route], Iterable[Translated]]  # has other processes run a plan's jobs


class Translator:
    """Loaded models. Any number of threads may use one at the same time."""

    gives_rows = False  # for Heedful's own review page: each result is then a Reviewable

    def __init__(self, router: Router, defaults: Options, reference: Reference | None = None) -> None:
        self.router, self.defaults, self.reference = router, given(defaults), reference
        if "memory" in self.defaults:
            self.defaults["memory"] = self.holdings.sorted_out(self.defaults)

    def __getstate__(self) -> dict[str, Any]:
        if self.reference is None:
            raise TypeError("only a translator that came from Translator.load can be pickled")
        state = {name: value for name, value in vars(self).items() if name != "router"}
        return state | {"defaults": with_absolute_paths(self.defaults)}

    @cached_property
    def router(self) -> Router:
        """An unpickled translator loads on first use, since a pool of processes hangs if unpickling fails."""
        assert self.reference is not None
        return opened_once(self.reference)

    @cached_property
    def holdings(self) -> "Holdings":
        from heedful.translation.memory.holdings import Holdings

        return Holdings()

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
        """`model` is a folder, a Hugging Face id or one like firefox:de-en. Without it, the languages choose."""
        runtime = Runtime(threads=threads, precision=precision, backend=backend, device=device)  # type: ignore[arg-type]
        search_settings(SearchSettings(beam=1), given(defaults))  # a slip is reported before any download
        source, target = None if defaults.get("source") == AUTO else defaults.get("source"), defaults.get("target")
        if model is None:
            reference = Reference(runtime)
            translator = cls(reference.open(), defaults, reference)
            if source or not target or not (is_same(check_code(target), PIVOT) or defaults.get("source") == AUTO):
                # A memory may have it all, and then no model is needed.
                (translator.router.plan if translator.defaults.get("memory") else translator.router.find)(
                    source, target
                )
            return translator
        checkpoint = open_checkpoint(model)
        if target and (source or not fitting_pairs(checkpoint.pairs, None, target)):
            choose_pair(checkpoint.pairs, source, target, checkpoint.name)
        translator = cls.of(checkpoint, *runtime.load(checkpoint), **defaults)
        translator.reference = Reference.to(model, checkpoint, runtime)
        return translator

    @classmethod
    def of(cls, checkpoint: Checkpoint, spec: Spec, backend: Backend, /, **defaults: Unpack[Options]) -> Self:
        """Of weights that are on a back end already."""
        return cls(Router([LoadedModel(checkpoint, spec, backend)]), defaults)

    @property
    def pairs(self) -> list[tuple[str | None, str | None]]:
        """The source and target languages that the loaded models translate. None where one does not say."""
        return [(pair.source, pair.target) for model in self.router.models for pair in model.checkpoint.pairs]

    def translate(self, texts: Iterable[str], **options: Unpack[Options]) -> list[Translation]:
        """One result for each text, in order. With a `format`, each text is a document."""
        texts, kind = checked(texts), self._chosen(options).get("format", DEFAULT)
        check_columns([kind], options.get("columns"))
        if format_named(kind).is_streamed:
            return self._translate_lines(texts, self.guide(options, insists=False), options)
        named = {f"text {index + 1}": text for index, text in enumerate(texts)}
        return [result for result, _ in self.translate_documents(named, kind, options, insists=False)]

    def stream(self, texts: Iterable[str], **options: Unpack[Options]) -> Iterator[Translation]:
        """Like `translate`, but gives each result when it is ready, and reads only a little ahead, on a thread."""
        if not format_named(self._chosen(options).get("format", DEFAULT)).is_streamed:
            return (self.translate([text], **options)[0] for text in many(texts))
        return self.stream_lines(many(texts), options, insists=False)

    def translate_file(
        self, path: str | os.PathLike[str], output: str | os.PathLike[str], **options: Unpack[Options]
    ) -> Translation:
        """The format follows from the extension unless it is given. `output` is written whole or not at all."""
        path, output, chosen = Path(path), Path(output), self._chosen(options)
        for read, role in [(path, "input"), *files_named(chosen)]:
            check_distinct(read, output, role)
        kind = chosen.get("format") or input_format(path, chosen.get("source"))
        converted_to = conversion(kind, path, output, chosen.get("target"), is_named="format" in chosen)
        check_columns([kind], options.get("columns"))
        with write_output(output) as file:
            if format_named(kind).is_streamed:
                texts = list(read_lines(path, named_encoding(chosen.get("encoding"))))
                lines = self._translate_lines(texts, self.guide(options), options)
                warnings = [replace(each, line=n) for n, line in enumerate(lines, 1) for each in line.warnings]
                sentences = [sentence for line in lines for sentence in line.sentences]
                languages = Counter(line.source_language for line in lines).most_common(1) or [(None, 0)]
                models = list(dict.fromkeys(name for line in lines for name in line.models))
                text = "".join(f"{line.text}\n" for line in lines)
                result = Translation(text, sentences, warnings, languages[0][0], models)
                content = result.text.encode()
            else:
                contents = {
                    str(path): self.heard(path, str(path), options) if format_named(kind).is_heard else read_file(path)
                }
                ((result, content),) = self.translate_documents(contents, kind, options, converted_to=converted_to)
            file.write(content)
        return result

    def score(self, texts: Iterable[str], translations: Iterable[str], **options: Unpack[Options]) -> list[float]:
        """The score that the search would give to each translation of its text."""
        texts, translations = checked(texts), list(many(translations))
        leg = self._bare_leg(options, links=False, texts=texts)
        if len(texts) != len(translations):
            raise UsageError(f"there are {len(texts)} texts but {len(translations)} translations")
        return longest_first(partial(bare.score, leg), texts, translations)

    def align(self, pairs: Iterable[tuple[str, str]], **options: Unpack[Options]) -> Iterator[list[Link]]:
        """For each text and its translation, links between their words. It streams as `stream` does."""
        job = partial(bare.align, self._bare_leg(options, links=True))
        return in_order((numbered(index, job, *_two(pair)) for index, pair in enumerate(pairs)), may_wait=True)

    def inspect(self, text: str, translation: str | None = None, **options: Unpack[Options]) -> "Attention":
        """All the model's attention as it reads `text` and writes the given translation, or else its own.

        It reads a sentence at a time, as in `translate`.
        """
        from heedful.translation import inspection

        job = partial(inspection.inspect, self._bare_leg(options, links=False, texts=[text]))
        return run(numbered(0, job, text) if translation is None else numbered(0, job, text, translation))

    def remember(self, pairs: Iterable[Sequence[str]], *, source: str | None = None, target: str | None = None) -> None:
        """Adds (text, translation) pairs to the memory of every later call. They win over its other entries."""
        chosen = self._chosen({"source": source, "target": target})
        if "target" not in chosen and (self.router.library or len({each for _, each in self.pairs}) > 1):
            raise UsageError("say which language the translations are in: remember(pairs, target=...)")
        self.holdings.remember(pairs, chosen)

    # The rest is for Heedful's own callers.

    def guide(self, options: Options, *, insists: bool = True) -> Guide:
        chosen = self._chosen(options)
        if chosen.get("raw") and "glossary" in chosen:
            raise UsageError("the bare model has no glossary. Leave out --raw")
        if chosen.get("raw") and chosen.get("memory"):
            raise UsageError("the bare model has no memory. Leave out --raw")
        has_memory = not chosen.get("raw") and ("memory" in chosen or "holdings" in vars(self))
        return Guide(self.router, chosen, insists=insists, memories=self.holdings.of(chosen) if has_memory else None)

    def stream_lines(self, texts: Iterable[str], options: Options, *, insists: bool = True) -> Iterator[Translation]:
        guide = self.guide(options, insists=insists)
        if not guide.must_detect:
            guide.given()  # so that a slip is reported before any line is waited for
        return self.stream_led(guide.lead(texts), options, may_wait=True)

    def stream_led(
        self, led: Iterable[tuple[Route, str]], options: Options, *, may_wait: bool
    ) -> Iterator[Translation]:
        return streamed(self._text_job(options), led, may_wait=may_wait)

    def translate_documents(
        self,
        contents: Mapping[str, str | bytes],
        kind: str,
        options: Options,
        watch: Watch | None = None,
        *,
        insists: bool = True,
        converted_to: str = "",
        share: Share | None = None,
    ) -> list[tuple[Translation, bytes]]:
        """`contents` is by name. Each is in one language, unless the source is auto."""
        if self._chosen(options).get("raw"):
            raise UsageError(f"the bare model cannot read {kind}. Leave out --raw, or use --format lines")
        guides, groups = dict[tuple[str | None, ...], Guide](), dict[tuple[Guide, Route], list[Document]]()
        encoding = named_encoding(self._chosen(options).get("encoding"))
        columns = column_names(self._chosen(options).get("columns"))
        done: dict[str, tuple[Translation, bytes]] = {}
        for name, content in contents.items():
            if format_named(kind).is_heard and isinstance(content, bytes):
                content = self.heard(content, name, options)
                spoken, target = stated_languages(content, kind, name)[0], self._chosen(options).get("target", "")
                if not spoken or (target and is_same(spoken, target)):
                    document = open_document(content, kind, name, target, target, converted_to=converted_to)
                    done[name] = untranslated(document, spoken)
                    continue
            languages = self._languages_of(content, kind, name, options)
            if languages not in guides:
                guides[languages] = self.guide(
                    options | {"source": languages[0], "target": languages[1]}, insists=insists
                )
            guide = guides[languages]
            read = partial(
                open_document, content, kind, name, encoding=encoding, converted_to=converted_to, columns=columns
            )
            route, document = _opened(guide, read)
            groups.setdefault((guide, route), []).append(document)
        for (guide, route), documents in groups.items():
            plan = plan_for(documents, guide, route)
            results = share(documents, guide, route) if share else in_order(plan.jobs())
            results = watch(results, len(plan)) if watch else results
            finished = plan.finish(results, with_rows=self.gives_rows)
            done.update(zip([document.name for document in documents], finished, strict=True))
        return [done[name] for name in contents]

    def heard(self, recording: Path | bytes, name: str, options: Options, watch: Watch | None = None) -> bytes:
        """What a recording's format reads in place of the file. Given that, it gives it back."""
        from heedful.translation.recordings import hear

        source, runtime = self._chosen(options).get("source"), self.reference.runtime if self.reference else Runtime()
        return hear(recording, name, None if source == AUTO else source, runtime, watch)

    def _languages_of(self, content: str | bytes, kind: str, name: str, options: Options) -> tuple[str | None, ...]:
        """What the caller leaves open, the file may state."""
        source, target = (self._chosen(options).get(side) for side in ("source", "target"))
        if source and target:
            return source, target
        encoding = named_encoding(self._chosen(options).get("encoding"))
        stated_source, stated_target = stated_languages(content, kind, name, encoding)
        target = target or (stated_target if self.router.serves(source, stated_target) else None)
        is_usable = stated_source and not is_same(stated_source, target or "")
        if not source and is_usable and (self.router.library or self.router.serves(stated_source, target)):
            source = stated_source
        return source, target

    def _translate_lines(self, texts: Sequence[str], guide: Guide, options: Options) -> list[Translation]:
        job = self._text_job(options)
        if guide.is_auto:
            results = longest_first(lambda text: job(guide.each(text), text), texts)
        else:
            results = longest_first(partial(job, guide.whole(texts)), texts)
        return [own_copy(result) for result in results]

    def _text_job(self, options: Options) -> Callable[[Route, str], Job[Translation]]:
        if self._chosen(options).get("raw"):
            return bare.translate_along
        return partial(translate_text, with_rows=self.gives_rows)

    def _chosen(self, options: Options) -> dict[str, Any]:
        return self.defaults | given(options)

    def _bare_leg(self, options: Options, *, links: bool, texts: Iterable[str] = ()) -> Leg:
        chosen = self._chosen(options) | {"raw": True, "links": links, "glossary": {}}
        route = Guide(self.router, chosen, insists=False).whole(texts)
        if len(route.legs) != 1:
            way = f"goes through {' and '.join(route.models)}" if route.legs else "needs no model"
            raise UsageError(f"this takes one model, and {route.source} to {route.target} {way}. Check --from and --to")
        return route.legs[0]


def plan_for(documents: Sequence[Document], guide: Guide, route: Route) -> Plan:
    return Plan(documents, route, partial(_own_route, guide, route) if guide.is_auto else None)


def _opened(guide: Guide, read: Callable[[str, str], Document]) -> tuple[Route, Document]:
    """A file of unknown language is read as English, and once more only if its text says otherwise."""
    document = read("" if guide.is_auto else PIVOT, guide.target or "") if guide.must_detect else None
    route = guide.whole([sample_of(document)]) if document else guide.given()
    if document is None or route.target != guide.target or not (guide.is_auto or route.source == PIVOT):
        document = read("" if guide.is_auto else route.source, route.target)
    return route, document


def _own_route(guide: Guide, usual: Route, segment: Segment) -> Route:
    return guide.each(" ".join(part for part in segment.parts if isinstance(part, str)), usual.source or None)


def _two(pair: Sequence[str]) -> tuple[str, str]:
    if isinstance(pair, str) or len(pair) != 2:
        raise UsageError("expected a list of pairs: [(text, translation)]")
    return pair[0], pair[1]

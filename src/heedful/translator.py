"""Text in, text out."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self, TypeVar, Unpack

from heedful.alignment.links import Link
from heedful.alignment.offsets import written_spans
from heedful.backends import Runtime
from heedful.calibration import Calibration
from heedful.careful.bound import BoundModel
from heedful.careful.whole import translate_documents, translate_text
from heedful.checkpoints import Checkpoint, open_checkpoint
from heedful.decoding import Backend, SearchSettings
from heedful.errors import UsageError
from heedful.files import atomic_write, check_distinct
from heedful.formats.documents import Stored, format_of, parse
from heedful.formats.lines import read_lines
from heedful.jobs import Call, Jobs, check_text
from heedful.languages import Pair, base_language, choose_pair
from heedful.options import Options, default_model, given, search_settings
from heedful.results import Token, Translation
from heedful.spec import Spec
from heedful.streaming import Job
from heedful.text.glossary import Glossary
from heedful.viewer import Attention

T = TypeVar("T")
Watch = Callable[[Iterable[Any], int], Iterable[Any]]  # wraps that many results, to show progress


class Translator:
    """A loaded model. Any number of threads may use one at the same time."""

    def __init__(self, checkpoint: Checkpoint, spec: Spec, backend: Backend, defaults: Options) -> None:
        self._checkpoint, self._spec, self._backend, self._defaults = checkpoint, spec, backend, defaults
        self._jobs = Jobs(checkpoint, spec)
        self._calibration = Calibration(checkpoint, spec, backend, self._jobs)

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
        """One result for each text, in order. With a `format`, each text is a document."""
        texts, kind = list(_many(texts)), self._chosen(options).get("format", "lines")
        for index, text in enumerate(texts):
            check_text(index, text)
        if kind != "lines":
            return self._documents({f"text {index + 1}": text for index, text in enumerate(texts)}, kind, options)
        job, call = self._text_job(options)
        return self._run_all([job(index, text) for index, text in enumerate(texts)], texts, call)

    def stream(self, texts: Iterable[str], **options: Unpack[Options]) -> Iterator[Translation]:
        """Like `translate`, but gives each result when it is ready, and reads only a little ahead, on a thread."""
        if self._chosen(options).get("format", "lines") != "lines":
            return (self.translate([text], **options)[0] for text in _many(texts))
        job, call = self._text_job(options)
        return self._stream((job(index, text) for index, text in enumerate(_many(texts))), call)

    def translate_file(
        self, path: str | os.PathLike[str], output: str | os.PathLike[str], **options: Unpack[Options]
    ) -> Translation:
        """The format follows from the extension unless it is given. `output` is written whole or not at all."""
        path, output = Path(path), Path(output)
        check_distinct(path, output)
        kind = self._chosen(options).get("format") or format_of(path)
        with atomic_write(output) as file:
            if kind == "lines":
                lines = self.translate(read_lines(path), **options | {"format": kind})
                warnings = [replace(each, line=n) for n, line in enumerate(lines, 1) for each in line.warnings]
                sentences = [sentence for line in lines for sentence in line.sentences]
                result = Translation("".join(f"{line.text}\n" for line in lines), sentences, warnings)
                file.write(result.text.encode())
            else:
                stored = Stored.read(path, kind)
                (result,) = self._documents({str(path): stored.text}, kind, options)
                file.write(stored.encoded(result.text))
        return result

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

    def _chosen(self, options: Options) -> dict[str, Any]:
        return given(self._defaults) | given(options)

    def _pair(self, chosen: dict[str, Any]) -> Pair:
        return choose_pair(self._checkpoint.pairs, chosen.get("source"), chosen.get("target"), self._checkpoint.name)

    def _call(self, options: Options) -> Call:
        chosen = self._chosen(options)
        prefix, search = self._pair(chosen).prefix, search_settings(self._checkpoint.search, chosen)
        return Call(prefix, search, self._calibration.readings() if chosen.get("links") else ())

    def _model(self, options: Options) -> BoundModel:
        chosen = self._chosen(options)
        pair, call, terms = self._pair(chosen), self._call(options | {"links": True}), chosen.get("glossary", {})
        source, target = (chosen.get(side) or getattr(pair, side) or "" for side in ("source", "target"))
        if not isinstance(terms, Mapping):
            from heedful.formats.glossary import read_glossary

            terms = read_glossary(Path(terms), source, target)
        return BoundModel(
            jobs=self._jobs,
            call=call,
            source=base_language(source),
            target=base_language(target),
            ratio=self._calibration.ratio(pair),
            glossary=Glossary(terms),
            links=chosen.get("links", False),
            n_best=call.search.n_best,
        )

    def _text_job(self, options: Options) -> tuple[Callable[[int, str], Job[Translation]], Call]:
        chosen = self._chosen(options)
        if not chosen.get("raw"):
            model = self._model(options)
            return lambda index, text: translate_text(index, text, model), model.call
        if "glossary" in chosen:
            raise UsageError("the bare model has no glossary. Leave out --raw")
        call = self._call(options)
        return lambda index, text: self._jobs.translate(index, text, call), call

    def _documents(
        self, texts: Mapping[str, str], kind: str, options: Options, watch: Watch | None = None
    ) -> list[Translation]:
        """`texts` is by name."""
        chosen = self._chosen(options)
        if chosen.get("raw"):
            raise UsageError(f"the bare model cannot read {kind}. Leave out --raw, or use --format lines")
        languages = [chosen.get(side) or getattr(self._pair(chosen), side) or "" for side in ("source", "target")]
        documents, model = [parse(text, kind, name, *languages) for name, text in texts.items()], self._model(options)

        def run(jobs: Iterable[Job[T]], count: int) -> Iterable[T]:
            results = self._jobs.run(self._backend, model.call, jobs)
            return watch(results, count) if watch else results

        return translate_documents(documents, model, run)

    def _stream(self, jobs: Iterable[Job[T]], call: Call) -> Iterator[T]:
        return self._jobs.run(self._backend, call, jobs, slow=True)

    def _run_all(self, jobs: Sequence[Job[T]], texts: Sequence[str], call: Call) -> list[T]:
        for index, text in enumerate(texts):
            check_text(index, text)
        # Longest first: the batch stays full to the end, and a text that is too long is refused at once.
        order = sorted(range(len(jobs)), key=lambda index: -len(texts[index]))
        results = dict(zip(order, self._jobs.run(self._backend, call, (jobs[index] for index in order)), strict=True))
        return [results[index] for index in range(len(jobs))]


def _many(texts: Iterable[str]) -> Iterable[str]:
    if isinstance(texts, str | bytes):
        raise UsageError("expected a list of texts. Put a single text in a list: [text]")
    return texts


def _two(pair: Sequence[str]) -> tuple[str, str]:
    if isinstance(pair, str) or len(pair) != 2:
        raise UsageError("expected a list of pairs: [(text, translation)]")
    return pair[0], pair[1]

"""Text in, text out."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Self, TypeVar, Unpack, cast

from heedful.core.errors import UsageError
from heedful.core.files import atomic_write, check_distinct
from heedful.core.results import Translation
from heedful.decoding.runner import Job
from heedful.formats.lines import read_lines
from heedful.formats.registry import format_named, format_of, read_file
from heedful.formats.storage import Text
from heedful.translation.alignment.links import Link
from heedful.translation.jobs import Call, check_text
from heedful.translation.options import Options
from heedful.translation.planning import Planner
from heedful.viewer import Attention

T = TypeVar("T")


class Translator:
    """A loaded model. Any number of threads may use one at the same time."""

    def __init__(self, planner: Planner) -> None:
        self._planner, self._jobs = planner, planner.jobs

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
        return cls(
            Planner.load(model, threads=threads, precision=precision, backend=backend, device=device, **defaults)
        )

    @property
    def pairs(self) -> list[tuple[str | None, str | None]]:
        """The source and target languages that the model translates. None where it does not say."""
        return [(pair.source, pair.target) for pair in self._planner.checkpoint.pairs]

    def translate(self, texts: Iterable[str], **options: Unpack[Options]) -> list[Translation]:
        """One result for each text, in order. With a `format`, each text is a document."""
        texts, kind = list(_many(texts)), self._planner.chosen(options).get("format", "lines")
        _check(texts)
        if kind != "lines":
            named = {f"text {index + 1}": text for index, text in enumerate(texts)}
            return self._planner.documents(named, kind, options)
        job, call = self._planner.text_job(options)
        return self._run_all([job(index, text) for index, text in enumerate(texts)], texts, call)

    def stream(self, texts: Iterable[str], **options: Unpack[Options]) -> Iterator[Translation]:
        """Like `translate`, but gives each result when it is ready, and reads only a little ahead, on a thread."""
        if self._planner.chosen(options).get("format", "lines") != "lines":
            return (self.translate([text], **options)[0] for text in _many(texts))
        job, call = self._planner.text_job(options)
        return self._planner.run((job(index, text) for index, text in enumerate(_many(texts))), call, slow=True)

    def translate_file(
        self, path: str | os.PathLike[str], output: str | os.PathLike[str], **options: Unpack[Options]
    ) -> Translation:
        """The format follows from the extension unless it is given. `output` is written whole or not at all."""
        path, output = Path(path), Path(output)
        check_distinct(path, output)
        kind = self._planner.chosen(options).get("format") or format_of(path)
        with atomic_write(output) as file:
            if kind == "lines":
                lines = self.translate(read_lines(path), **options | {"format": kind})
                warnings = [replace(each, line=n) for n, line in enumerate(lines, 1) for each in line.warnings]
                sentences = [sentence for line in lines for sentence in line.sentences]
                result = Translation("".join(f"{line.text}\n" for line in lines), sentences, warnings)
                file.write(result.text.encode())
            else:
                text, encode = cast(Text, format_named(kind).stored_as).decode(read_file(path), str(path))
                (result,) = self._planner.documents({str(path): text}, kind, options)
                file.write(encode(result.text))
        return result

    def score(self, texts: Iterable[str], translations: Iterable[str], **options: Unpack[Options]) -> list[float]:
        """The score that the search would give to each translation of its text."""
        call, texts, translations = (
            self._planner.call(options | {"links": False}),
            list(_many(texts)),
            list(_many(translations)),
        )
        if len(texts) != len(translations):
            raise UsageError(f"there are {len(texts)} texts but {len(translations)} translations")
        _check(texts)
        pairs = enumerate(zip(texts, translations, strict=True))
        jobs = [self._jobs.scores(index, text, [translation], call) for index, (text, translation) in pairs]
        return [score for (score,) in self._run_all(jobs, texts, call)]

    def align(self, pairs: Iterable[tuple[str, str]], **options: Unpack[Options]) -> Iterator[list[Link]]:
        """For each text and its translation, links between their words. It streams as `stream` does."""
        call = self._planner.call(options | {"links": True})
        jobs = (self._jobs.align(index, *_two(pair), call) for index, pair in enumerate(pairs))
        return self._planner.run(jobs, call, slow=True)

    def inspect(self, text: str, translation: str | None = None, **options: Unpack[Options]) -> Attention:
        """All the model's attention as it reads `text` and writes the given translation, or else its own."""
        return self._planner.inspect(text, translation, self._planner.call(options | {"links": False}))

    def _run_all(self, jobs: Sequence[Job[T]], texts: Sequence[str], call: Call) -> list[T]:
        # Longest first: the batch stays full to the end, and a text that is too long is refused at once.
        order = sorted(range(len(jobs)), key=lambda index: -len(texts[index]))
        results = dict(zip(order, self._planner.run((jobs[index] for index in order), call), strict=True))
        return [results[index] for index in range(len(jobs))]


def _many(texts: Iterable[str]) -> Iterable[str]:
    if isinstance(texts, str | bytes):
        raise UsageError("expected a list of texts. Put a single text in a list: [text]")
    return texts


def _check(texts: Sequence[str]) -> None:
    for index, text in enumerate(texts):
        check_text(index, text)


def _two(pair: Sequence[str]) -> tuple[str, str]:
    if isinstance(pair, str) or len(pair) != 2:
        raise UsageError("expected a list of pairs: [(text, translation)]")
    return pair[0], pair[1]

"""Translates errands, in this process or through a pool of workers."""

from collections.abc import Callable, Generator, Iterable, Sequence
from functools import cache, partial
from itertools import groupby
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple

from heedful.cli.errands import Errand
from heedful.cli.lines import Lines, lines_from, lines_in_arguments
from heedful.cli.terminal import STANDARD_STREAM, standard_input, with_progress
from heedful.core.errors import HeedfulError, UsageError
from heedful.core.languages import is_same
from heedful.formats.charsets import named_encoding
from heedful.formats.lines import read_whole
from heedful.formats.registry import FORMATS, read_file, stated_languages
from heedful.formats.storage import LARGEST
from heedful.scaling.pieces import Pieces, document_piece, line_pieces
from heedful.translation.options import AUTO
from heedful.translation.routing.router import PIVOT
from heedful.translation.translator import Translator

if TYPE_CHECKING:
    from heedful.scaling.shards import Pool


class Work(NamedTuple):
    pieces: Pieces  # closing it takes its progress bar away
    place: Callable[[int], str]  # of a line, by its index


Begin = Callable[[BinaryIO], Work]  # is given the output, and raises if the input is bad


class Desk:
    """`settings` are the arguments of `Translator.load`. Workers get them all inside the pickled translator."""

    def __init__(
        self,
        settings: dict[str, Any],
        pool: "Pool | None",
        *,
        shows_progress: bool,
        has_many_targets: bool = False,
        gives_rows: bool = False,
    ) -> None:
        self._settings, self._pool, self._shows_progress = settings, pool, shows_progress
        self._encoding = named_encoding(settings["encoding"])
        self.translator = cache(partial(self._load, has_many_targets, gives_rows))
        self._heard: dict[str, bytes] = {}  # by name, so that a recording is heard once for all targets

    def _load(self, has_many_targets: bool, gives_rows: bool, target: str | None) -> Translator:
        translator = Translator.load(target=target, **self._settings)
        translator.gives_rows = gives_rows
        if has_many_targets and self._settings.get("memory"):
            translator.holdings.insists = False
        return translator

    def in_turn(self, errands: Sequence[Errand]) -> Generator[tuple[Errand, Begin], None, None]:
        """A worker takes a small file whole. A large one is cut, so that it does not keep the others waiting."""
        pool = self._pool
        if pool is None or len(errands) == 1:
            yield from ((errand, partial(self._begin, errand)) for errand in errands)
            return
        from heedful.scaling.sharing import MOST_CHARACTERS, ahead

        sizes = {each: each.input.stat().st_size for each in errands if each.input and each.reads_a_file}
        fair_share = sum(sizes.values()) / pool.size

        def is_small(errand: Errand) -> bool:
            most = min(fair_share, MOST_CHARACTERS) if FORMATS[errand.kind].is_streamed else fair_share
            return errand in sizes and sizes[errand] <= most

        for are_small, run in groupby(errands, is_small):
            if are_small:
                yield from ahead(((errand, self._send_whole(pool, errand)) for errand in list(run)), pool)
            else:
                yield from ((errand, partial(self._begin, errand)) for errand in run)

    def _begin(self, errand: Errand, output: BinaryIO) -> Work:
        if FORMATS[errand.kind].is_streamed:
            given = self._lines(errand)
            return Work(self._translate_lines(given, self.translator(errand.target), output), given.place)
        from heedful.scaling.sharing import share_segments, unrefused

        name, content, translator = self._document(errand)
        share = partial(share_segments, self._pool, translator) if self._pool else None
        (done,) = translator.translate_documents(
            {name: content}, errand.kind, {}, self._watch, converted_to=errand.converted_to, share=share
        )
        return Work(unrefused([document_piece(*done, self._settings)]), _place_in(name, errand))

    def _watch(self, results: Iterable[Any], count: int, label: str = "Translating") -> Iterable[Any]:
        return with_progress(results, label, count, show=self._shows_progress)

    def _translate_lines(self, given: Lines, translator: Translator, output: BinaryIO) -> Pieces:
        if self._pool:
            from heedful.scaling.sharing import share_lines

            pieces = share_lines(self._pool, translator, given.texts, given.total)
        else:
            pieces = line_pieces(translator.stream_lines(given.texts, {}), self._settings)
        return given.watched(pieces, "Translating", output) if self._shows_progress else pieces

    def _send_whole(self, pool: "Pool", errand: Errand) -> Begin:
        from heedful.scaling.shards import DocumentShard, LineShard
        from heedful.scaling.sharing import unrefused

        try:
            if FORMATS[errand.kind].is_streamed:
                shard = LineShard(0, list(self._lines(errand).texts), None)
                receipt = pool.submit(self.translator(errand.target), shard)
            else:
                name, content, translator = self._document(errand)
                receipt = pool.submit(translator, DocumentShard(name, errand.kind, content, errand.converted_to))
        except (HeedfulError, OSError):
            return partial(self._begin, errand)  # which meets the fault again, in its turn
        return lambda output: Work(unrefused(receipt()), _place_in(str(errand.input), errand))

    def _lines(self, errand: Errand) -> Lines:
        return lines_in_arguments(errand.typed) if errand.typed else lines_from(errand.input, self._encoding)

    def _document(self, errand: Errand) -> tuple[str, bytes, Translator]:
        if self._settings["n_best"] and not self._settings["links"]:
            raise UsageError("a document has room for one translation. For the n best, add --json")
        if FORMATS[errand.kind].is_heard:
            return self._recording(errand)
        if errand.typed:
            name, content = "the text", "\n".join([*errand.typed, ""]).encode(errors="surrogateescape")
        elif errand.input is None or errand.input == STANDARD_STREAM:
            name = "standard input"
            content = read_whole(standard_input(), name, LARGEST)
        else:
            name, content = str(errand.input), read_file(errand.input)
        if errand.target or self._settings["model"]:
            return name, content, self.translator(errand.target)
        return name, content, self.translator(stated_languages(content, errand.kind, name, self._encoding)[1])

    def _recording(self, errand: Errand) -> tuple[str, bytes, Translator]:
        """With no target, or with its own language as the target, it is only written down."""
        if errand.typed:
            raise UsageError("a recording is a file. Give its name to -i")
        source, path = self._settings["source"], None if errand.input == STANDARD_STREAM else errand.input
        is_spoken = is_same(source, errand.target) if source not in (None, AUTO) and errand.target else False
        is_spoken |= not (errand.target or self._settings["model"])
        settings: dict[str, Any] = self._settings | {"source": AUTO, "model": None}
        without_a_model = partial(Translator.load, **settings)
        translator = without_a_model(target=PIVOT) if is_spoken else self.translator(errand.target)
        if (name := str(path or "standard input")) not in self._heard:
            watch = partial(self._watch, label="Hearing")
            self._heard[name] = translator.heard(path or standard_input().read(), name, {"source": source}, watch)
        if is_spoken:
            translator = without_a_model(target=stated_languages(self._heard[name], errand.kind, name)[0] or PIVOT)
        return name, self._heard[name], translator


def _place_in(name: str, errand: Errand) -> Callable[[int], str]:
    return lambda index: FORMATS[errand.kind].place_in(name, index + 1)

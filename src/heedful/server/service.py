"""What both protocols ask for: texts in, translations out, within the limits."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import TypeVar

from heedful.core.errors import HeedfulError, TextError
from heedful.core.languages import Pair, base_language, check_code, english_name
from heedful.core.results import Translation, TranslationWarning
from heedful.decoding.runner import Plan
from heedful.formats.document import Document
from heedful.formats.registry import FORMATS, Finder, open_document
from heedful.server.detection import SAMPLE, Detector, Guess
from heedful.server.downloads import Downloads
from heedful.server.metrics import Metrics
from heedful.server.routing import Routes, Served, named_pairs
from heedful.server.scheduler import Scheduler
from heedful.server.settings import Refusal, Settings
from heedful.translation.options import Options
from heedful.translation.pipeline.whole import plan_documents
from heedful.translation.planning import Planner

T = TypeVar("T")

SMALL = 2000  # characters. Work on so few takes less time than handing it to a thread
MOST_SEGMENTS = 100_000  # of one text or file
BODIES_IN_MEMORY = 4  # the accepted requests may together be as large as this many of the largest


@dataclass(frozen=True, kw_only=True)
class Order:
    source: str | None  # None: detect it
    target: str
    kind: str | Finder
    glossary: Mapping[str, str] = field(default_factory=dict)
    links: bool = False
    n_best: int = 1


@dataclass(frozen=True)
class Answer:
    translation: Translation
    source: Guess


_Route = tuple[Served, Pair, str | None]  # and the source, as it was asked for or detected


class Service:
    """Its coroutines belong to one event loop."""

    def __init__(self, planners: Sequence[Planner], settings: Settings, source: str | None, target: str | None) -> None:
        self.settings, self.metrics = settings, Metrics()
        self.routes = Routes([self._serve(planner, named_pairs(planner, source, target)) for planner in planners])
        self.detector = Detector(self.routes.languages)
        self.downloads = Downloads(settings.keep_files, room=40 * settings.max_body)
        self.accepted = self._accepted_size = self.characters = 0
        self.is_stopping = False
        self._pool = ThreadPoolExecutor(4, "planning")
        self.metrics.queue.set_function(lambda: self.accepted)
        self.metrics.sentences.set_function(lambda: sum(model.scheduler.seated for model in self.routes.models))

    def _serve(self, planner: Planner, pairs: Sequence[Pair]) -> Served:
        for pair in pairs[:8]:  # so that the first callers do not wait for a model's calibration
            planner.model({}, pair)
        new_batch = partial(planner.jobs.batch, planner.backend, planner.calibration.readings())
        scheduler = Scheduler(new_batch, lambda search: self.metrics.source_tokens.inc(len(search.source)))
        return Served(planner, scheduler, pairs)

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
        for model in self.routes.models:
            model.scheduler.close()

    async def aside(self, size: int, work: Callable[[], T]) -> T:
        """Work that grows with a request's size must not hold up the event loop."""
        return work() if size <= SMALL else await asyncio.get_running_loop().run_in_executor(self._pool, work)

    def check_texts(self, texts: Sequence[str]) -> None:
        most_texts, most, size = self.settings.max_texts, self.settings.max_characters, sum(map(len, texts))
        if len(texts) > most_texts:
            raise Refusal(400, f"The request has {len(texts):,} texts, and the limit is {most_texts:,}. Send fewer")
        if size > most:
            raise Refusal(400, f"The request has {size:,} characters, and the limit is {most:,}. Split it")

    @contextmanager
    def place_in_queue(self, size: int) -> Iterator[None]:
        # Small requests are held to their number alone, so that large files cannot shut them out.
        is_heavy = size > SMALL and self._accepted_size + size > BODIES_IN_MEMORY * self.settings.max_body
        if self.accepted >= self.settings.max_queue or is_heavy:
            raise Refusal(429, "Too many requests are waiting. Try again shortly")
        self.accepted, self._accepted_size = self.accepted + 1, self._accepted_size + size
        try:
            yield
        finally:
            self.accepted, self._accepted_size = self.accepted - 1, self._accepted_size - size

    async def translate_texts(self, texts: Sequence[str], order: Order) -> list[Answer]:
        self.check_texts(texts)
        answers = await self.translate({f"text {n}": text for n, text in enumerate(texts, 1)}, order)
        for warnings in (answer.translation.warnings for answer in answers):  # a text may well be a bare number
            warnings[:] = [warning for warning in warnings if warning.kind != "nothing"]
        return answers

    async def translate(self, texts: Mapping[str, str], order: Order) -> list[Answer]:
        """`texts` is by name."""
        characters = sum(map(len, texts.values()))
        size = characters + 50 * len(texts) + sum(len(term) + len(to) for term, to in order.glossary.items())
        with self.place_in_queue(size):
            sources, groups, done = await self.aside(size, partial(self._sort, texts, order))
            for (model, pair, source), documents in groups.items():
                # A pair's first use may have to calibrate it.
                effort = size if model.planner.calibration.has_ratio(pair) else SMALL + 1
                plan = await self.aside(effort, partial(_plan, model.planner, pair, source, order, documents))
                try:
                    results = await asyncio.wrap_future(model.scheduler.submit(plan))
                except TextError as error:
                    raise Refusal(400, f"A sentence cannot be translated: {error.reason}") from None
                except HeedfulError as error:  # the model's fault, and not the caller's
                    raise RuntimeError from error
                translations = await self.aside(size, partial(plan.finish, results))
                done.update(zip([document.name for document in documents], translations, strict=True))
                self.metrics.target_tokens.inc(sum(each.tokens for result in results for each in result.sentences))
        self.characters += characters
        for name, guess in sources.items():
            if guess.likelier:
                taken, likelier = english_name(guess.language), english_name(guess.likelier)
                doubt = f"taken to be {taken}, though it looks like {likelier}"
                done[name].warnings.append(TranslationWarning("fallback", doubt))
        return [Answer(done[name], sources[name]) for name in texts]

    def _sort(
        self, texts: Mapping[str, str], order: Order
    ) -> tuple[dict[str, Guess], dict[_Route, list[Document]], dict[str, Translation]]:
        """Each text's language, the documents for each route, and the texts that are in the target language."""
        check_code(order.target)
        sources, groups, done = dict[str, Guess](), defaultdict[_Route, list[Document]](list), dict[str, Translation]()
        for name, text in texts.items():
            read = partial(open_document, text, order.kind, name, target=order.target, most_segments=MOST_SEGMENTS)
            guess = Guess(check_code(order.source), 100) if order.source else self._detect(read, order)
            sources[name], source = guess, guess.language or None
            try:
                model, pair = self.routes.find(source, order.target)
            except HeedfulError as error:
                if not source or base_language(source) != base_language(order.target) or not self.routes.knows(source):
                    if order.source:
                        raise
                    raise Refusal(400, f"{name} seems to be {english_name(source or '')}, and {error}") from None
                note = TranslationWarning("untranslated", f"taken to be {english_name(source)} already")
                done[name] = Translation(text, [], [note])
            else:
                groups[model, pair, source].append(read(source=source or ""))
        return sources, groups, done

    def _detect(self, read: Callable[..., Document], order: Order) -> Guess:
        sources = self.routes.sources_of(order.target)
        if not sources and not self.routes.sources:
            return Guess("", 0)
        # Under "und", for undetermined, what is marked with a language of its own is left out.
        # XLIFF would refuse it, as unlike the language that the file declares.
        is_strict = isinstance(order.kind, str) and FORMATS[order.kind].names_its_source
        segments = (not is_strict and read(source="und").segments) or read(source="").segments
        parts = (part[:SAMPLE] for segment in segments for part in segment.parts if isinstance(part, str))
        return self.detector.choose(" ".join(islice(parts, 200)), sources)

    async def attention_page(self, text: str, translation: str | None, source: str | None, target: str) -> str:
        def draw() -> str:
            language = source or self.detector.choose(text, self.routes.sources_of(target)).language
            model, pair = self.routes.find(language, target)
            return model.planner.inspect(text, translation, model.planner.call({}, pair)).page("cross")

        with self.place_in_queue(self.settings.max_body // 2):  # for a moment it holds every head's weights
            return await self.aside(SMALL + 1, draw)


def _plan(
    planner: Planner, pair: Pair, source: str | None, order: Order, documents: Sequence[Document]
) -> Plan[list[Translation]]:
    options = Options(source=source, target=order.target, glossary=order.glossary, links=order.links)
    return plan_documents(documents, planner.model(options | {"n_best": order.n_best}, pair))

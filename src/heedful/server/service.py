"""What both protocols ask for: texts in, translations out, within the limits."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

from heedful.core.errors import HeedfulError, UntranslatableError
from heedful.core.languages import Pair, check_code, english_name
from heedful.core.results import Translation, TranslationWarning
from heedful.core.threads import thread_pool
from heedful.decoding.runner import Job, together
from heedful.formats.document import Document
from heedful.formats.registry import FORMATS, Finder, open_document, sample_text, stated_languages
from heedful.server.database import Database
from heedful.server.detection import Detector, Guess
from heedful.server.glossaries import Glossaries
from heedful.server.hearing import Hearing
from heedful.server.languages import ServedLanguages
from heedful.server.metrics import Metrics
from heedful.server.parcels import Parcels
from heedful.server.progress import Progress
from heedful.server.routes import Routes
from heedful.server.scheduler import Scheduler
from heedful.server.settings import Refusal, Settings
from heedful.text.glossary import Glossary
from heedful.translation.pipeline.documents import Plan
from heedful.translation.pipeline.segment import Translated
from heedful.translation.routing import Route
from heedful.translation.routing.router import PIVOT
from heedful.translation.translator import Translator

T = TypeVar("T")

SMALL = 2000  # characters. Work on so few takes less time than handing it to a thread
LARGE = 200_000  # bytes. Work on more may take seconds, and must leave threads for the rest
MOST_SEGMENTS = 100_000  # of one text or file
BODIES_IN_MEMORY = 4  # the accepted requests may together be as large as this many of the largest


@dataclass(frozen=True, kw_only=True)
class Order:
    source: str | None  # None: detect it
    target: str
    kind: str | Finder
    converted_to: str = ""
    glossary: Glossary | None = None
    links: bool = False
    n_best: int = 1

    @property
    def is_heard(self) -> bool:
        return isinstance(self.kind, str) and FORMATS[self.kind].is_heard


@dataclass(frozen=True)
class Answer:
    translation: Translation
    content: bytes  # if a file was sent
    source: Guess


def size_of(contents: Collection[str | bytes]) -> int:
    """A file is never small, since a few bytes may unpack to many."""
    return sum(len(each) + (50 if isinstance(each, str) else SMALL) for each in contents)


class Service:
    """Its coroutines belong to one event loop."""

    def __init__(
        self, translator: Translator, pairs: Sequence[Pair], settings: Settings, database: Database, hearing: Hearing
    ) -> None:
        self.translator, self.settings, self.metrics = translator, settings, Metrics()
        self.languages = ServedLanguages(pairs)
        self.detector = Detector(self.languages.targets_of)
        self.routes, self.glossaries = Routes(translator, self.languages), Glossaries(database)
        self.parcels = Parcels(settings.keep_files, room=20 * settings.largest)
        self.accepted = self._accepted_size = self.characters = 0
        self.litter = 0  # bytes of the large requests that were read since the last full collection
        self.is_stopping = False
        self._pool, self._scheduler = thread_pool("planning", 8), Scheduler(self.metrics.source_tokens.inc)
        self._pool_for_large, self._hearing = thread_pool("reading", 2), hearing
        self.metrics.queue.set_function(lambda: self.accepted + self.parcels.under_way)
        self.metrics.sentences.set_function(lambda: self._scheduler.seated)

    def close(self) -> None:
        self.routes.close()
        self.glossaries.close()
        self._hearing.close()
        for pool in (self._pool, self._pool_for_large):
            pool.shutdown(cancel_futures=True)
        self._scheduler.close()

    async def aside(self, size: int, work: Callable[[], T]) -> T:
        """Work that grows with a request's size must not hold up the event loop."""
        pool = self._pool_for_large if size > LARGE else self._pool
        return work() if size <= SMALL else await asyncio.get_running_loop().run_in_executor(pool, work)

    async def run(self, job: Job[T], size: int) -> T:
        return await self._scheduler.run(job, is_short=size <= SMALL)

    def check_texts(self, texts: Sequence[str]) -> None:
        most_texts, most, size = self.settings.max_texts, self.settings.max_characters, sum(map(len, texts))
        if len(texts) > most_texts:
            raise Refusal(400, f"The request has {len(texts):,} texts, and the limit is {most_texts:,}. Send fewer")
        if size > most:
            raise Refusal(400, f"The request has {size:,} characters, and the limit is {most:,}. Split it")

    def check_languages(self, source: str | None, target: str) -> None:
        if source is None:
            self.languages.sources_of(check_code(target))
        elif not self.languages.accepts(check_code(source), check_code(target)):
            raise self.languages.unserved(f"{source} to {target}")

    @contextmanager
    def place_in_queue(self, size: int) -> Iterator[None]:
        # Small requests are held to their number alone, so that large files cannot shut them out.
        is_heavy = size > SMALL and self._accepted_size + size > BODIES_IN_MEMORY * self.settings.largest
        if self.accepted >= self.settings.max_queue:
            raise Refusal(429, "Too many requests are waiting. Try again shortly")
        if is_heavy:
            most = BODIES_IN_MEMORY * self.settings.largest
            raise Refusal(429, f"The requests in progress would hold more than {most:,} bytes. Try again shortly")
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

    async def translate(
        self, contents: Mapping[str, str | bytes], order: Order, progress: Progress | None = None
    ) -> list[Answer]:
        """`contents` is by name."""
        self.check_languages(order.source, order.target)
        with self.place_in_queue(size_of(contents.values())):
            return await self.carry_out(contents, order, progress)

    async def carry_out(
        self, contents: Mapping[str, str | bytes], order: Order, progress: Progress | None = None
    ) -> list[Answer]:
        """For an order that was checked and accepted."""
        if order.is_heard:
            ((name, recording),) = contents.items()
            assert isinstance(recording, bytes) and progress
            contents = {name: await self._hearing.heard(recording, name, order.source, progress)}
        size, done = size_of(contents.values()), dict[str, tuple[Translation, bytes]]()
        self.litter += size if size > SMALL else 0
        guesses, groups = await self.aside(size, partial(self._sort, contents, order))
        for source, documents in groups.items():
            route = await self.routes.find(source, order.target, order.links, order.n_best)
            route = replace(route, glossary=order.glossary) if order.glossary and route.legs else route
            plan, job = await self.aside(size, partial(_planned, documents, route, progress))
            try:
                results = await self.run(job, size)
            except UntranslatableError:
                raise
            except HeedfulError as error:  # the model's fault, and not the caller's
                raise RuntimeError from error
            finished = await self.aside(size, partial(self._finish, plan, results))
            done.update(zip([document.name for document in documents], finished, strict=True))
        self.characters += progress.characters if progress else sum(map(len, contents.values()))
        for name, guess in guesses.items():
            if guess.likelier:
                taken, likelier = english_name(guess.language), english_name(guess.likelier)
                doubt = f"taken to be {taken}, though it looks like {likelier}"
                done[name][0].warnings.append(TranslationWarning("fallback", doubt))
        return [Answer(*done[name], guesses[name]) for name in contents]

    def _sort(
        self, contents: Mapping[str, str | bytes], order: Order
    ) -> tuple[dict[str, Guess], dict[str | None, list[Document]]]:
        """Each one's language, and the documents by their language."""
        guesses, groups = dict[str, Guess](), defaultdict[str | None, list[Document]](list)
        read = partial(open_document, most_segments=MOST_SEGMENTS, converted_to=order.converted_to)
        for name, content in contents.items():
            guesses[name] = Guess(order.source, 100) if order.source else self._detect(name, content, order)
            if not self.languages.accepts(source := guesses[name].language, order.target):
                error = self.languages.unserved(f"{source} to {order.target}")
                raise Refusal(400, f"{name} seems to be {english_name(source)}, and {error}")
            groups[source or None].append(read(content, order.kind, name, source, order.target))
        return guesses, groups

    def _finish(self, plan: Plan, results: Sequence[Translated]) -> list[tuple[Translation, bytes]]:
        self.metrics.target_tokens.inc(sum(each.tokens for result in results for each in result.sentences))
        return plan.finish(results)

    def _detect(self, name: str, content: str | bytes, order: Order) -> Guess:
        sources = self.languages.sources_of(order.target)
        if not sources and not self.languages.sources:
            return Guess("", 0)
        stated = stated_languages(content, order.kind, name)[0] if isinstance(order.kind, str) else None
        if stated and (order.is_heard or self.languages.serves(stated, order.target)):
            return Guess(stated, 100)
        return self.detector.choose(sample_text(content, order.kind, name, most_segments=MOST_SEGMENTS), sources)

    async def attention_page(self, text: str, translation: str | None, source: str | None, target: str) -> str:
        """Of the first model, where there are two."""

        def draw() -> str:
            if len(self.translator.router.plan(language, target)) > 1:
                return self.translator.inspect(text, source=language, target=PIVOT).page("cross")
            return self.translator.inspect(text, translation, source=language, target=target).page("cross")

        language = source or self.detector.choose(text, self.languages.sources_of(target)).language or None
        if not self.languages.serves(language, target):
            raise self.languages.unserved(f"{language} to {target}")
        with self.place_in_queue(self.settings.largest // 2):  # for a moment it holds every head's weights
            await self.routes.find(language, target)
            return await self.aside(SMALL + 1, draw)


def _planned(
    documents: Sequence[Document], route: Route, progress: Progress | None
) -> tuple[Plan, Job[list[Translated]]]:
    plan = Plan(documents, route)
    return plan, together(progress.follow(plan) if progress else plan.jobs())

"""What both protocols ask for: texts in, translations out, within the limits."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

from heedful.core.errors import HeedfulError, UntranslatableError
from heedful.core.languages import Pair, check_code, english_name, is_same
from heedful.core.results import Translation, TranslationWarning
from heedful.core.threads import thread_pool
from heedful.decoding.runner import together
from heedful.formats.document import Document
from heedful.formats.registry import Finder, open_document, sample_text, stated_languages
from heedful.server.detection import Detector, Guess
from heedful.server.downloads import Downloads
from heedful.server.languages import ServedLanguages
from heedful.server.metrics import Metrics
from heedful.server.scheduler import Scheduler
from heedful.server.settings import Refusal, Settings
from heedful.translation.options import Options
from heedful.translation.pipeline.documents import Plan
from heedful.translation.routing import Route
from heedful.translation.routing.router import PIVOT
from heedful.translation.translator import Translator

T = TypeVar("T")
log = logging.getLogger(__name__)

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
    content: bytes  # if a file was sent
    source: Guess


class Service:
    """Its coroutines belong to one event loop."""

    def __init__(self, translator: Translator, pairs: Sequence[Pair], settings: Settings) -> None:
        self.translator, self.settings, self.metrics = translator, settings, Metrics()
        self.languages = ServedLanguages(pairs)
        self.detector = Detector(self.languages.targets_of)
        self.downloads = Downloads(settings.keep_files, room=40 * settings.max_body)
        self.accepted = self._accepted_size = self.characters = 0
        self.is_stopping = False
        # Loading has threads of its own, and those who want the same pair share one, so it holds up nobody else.
        self._loaders, self._loading = thread_pool("loading", 4), dict[tuple[str | None, str], Future[Route]]()
        self._pool, self._scheduler = thread_pool("planning", 4), Scheduler(self.metrics.source_tokens.inc)
        self.metrics.queue.set_function(lambda: self.accepted)
        self.metrics.sentences.set_function(lambda: self._scheduler.runner.seated)

    def close(self) -> None:
        self._loaders.shutdown(wait=False, cancel_futures=True)
        self._pool.shutdown(cancel_futures=True)
        self._scheduler.close()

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
        if self.accepted >= self.settings.max_queue:
            raise Refusal(429, "Too many requests are waiting. Try again shortly")
        if is_heavy:
            most = BODIES_IN_MEMORY * self.settings.max_body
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

    async def translate(self, contents: Mapping[str, str | bytes], order: Order) -> list[Answer]:
        """`contents` is by name."""
        characters = sum(map(len, contents.values()))
        size = characters + 50 * len(contents) + sum(len(term) + len(to) for term, to in order.glossary.items())
        done: dict[str, tuple[Translation, bytes]] = {}
        with self.place_in_queue(size):
            guesses, groups = await self.aside(size, partial(self._sort, contents, order))
            for source, documents in groups.items():
                await self._load(source, order.target)
                plan = await self.aside(size, partial(self._plan, documents, source, order))
                try:
                    results = await asyncio.wrap_future(self._scheduler.submit(together(plan.jobs())))
                except UntranslatableError:
                    raise
                except HeedfulError as error:  # the model's fault, and not the caller's
                    raise RuntimeError from error
                finished = await self.aside(size, partial(plan.finish, results))
                done.update(zip([document.name for document in documents], finished, strict=True))
                self.metrics.target_tokens.inc(sum(each.tokens for result in results for each in result.sentences))
        self.characters += characters
        for name, guess in guesses.items():
            if guess.likelier:
                doubt = (
                    f"taken to be {english_name(guess.language)}, though it looks like {english_name(guess.likelier)}"
                )
                done[name][0].warnings.append(TranslationWarning("fallback", doubt))
        return [Answer(*done[name], guesses[name]) for name in contents]

    async def _load(self, source: str | None, target: str) -> None:
        guide = self.translator.guide({"source": source, "target": target})
        if not self.languages.serves(source, target) or guide.is_ready:
            return
        if (loading := self._loading.get((source, target))) is None:
            loading = self._loading[source, target] = self._loaders.submit(guide.loaded)
            loading.add_done_callback(lambda _: self._loading.pop((source, target), None))
        try:
            await asyncio.shield(asyncio.wrap_future(loading))  # a caller who leaves does not end it for the others
        except HeedfulError as error:
            log.warning("warning: %s", error)  # it may name the operator's folders
            raise Refusal(503, f"The model for {source} to {target} could not be loaded. Try again later") from None

    def _sort(
        self, contents: Mapping[str, str | bytes], order: Order
    ) -> tuple[dict[str, Guess], dict[str | None, list[Document]]]:
        """Each one's language, and the documents by their language."""
        check_code(order.target)
        guesses, groups = dict[str, Guess](), defaultdict[str | None, list[Document]](list)
        for name, content in contents.items():
            guesses[name] = Guess(check_code(order.source), 100) if order.source else self._detect(name, content, order)
            source = guesses[name].language
            is_there_already = is_same(source, order.target) and self.languages.knows(source)
            if not (is_there_already or self.languages.serves(source or None, order.target)):
                error = self.languages.unserved(f"{source} to {order.target}")
                raise error if order.source else Refusal(400, f"{name} seems to be {english_name(source)}, and {error}")
            document = open_document(content, order.kind, name, source, order.target, most_segments=MOST_SEGMENTS)
            groups[source or None].append(document)
        return guesses, groups

    def _plan(self, documents: Sequence[Document], source: str | None, order: Order) -> Plan:
        options = Options(source=source, target=order.target, glossary=order.glossary, links=order.links)
        guide = self.translator.guide(options | {"n_best": order.n_best})
        return Plan(documents, guide.given() if self.languages.serves(source, order.target) else guide.copying(source))

    def _detect(self, name: str, content: str | bytes, order: Order) -> Guess:
        sources = self.languages.sources_of(order.target)
        if not sources and not self.languages.sources:
            return Guess("", 0)
        stated = stated_languages(content, order.kind, name)[0] if isinstance(order.kind, str) else None
        if stated and self.languages.serves(stated, order.target):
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
        with self.place_in_queue(self.settings.max_body // 2):  # for a moment it holds every head's weights
            await self._load(language, target)
            return await self.aside(SMALL + 1, draw)

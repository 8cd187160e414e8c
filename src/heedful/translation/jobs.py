"""What is done for one text: each job yields its searches to a running batch, and returns its result."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import TypeVar

from heedful.checkpoints import Checkpoint
from heedful.core.arrays import Floats, Span
from heedful.core.errors import HeedfulError, TextError
from heedful.core.languages import Pair, TaggedPair
from heedful.core.results import Alternative, Sentence, Translation
from heedful.core.spec import Spec
from heedful.decoding.batch import RunningBatch
from heedful.decoding.protocol import Backend, SearchSettings
from heedful.decoding.runner import Feed, Job, SlowFeed, run_in_order
from heedful.decoding.search import BeamSearch, Rules, Scoring, attention_along
from heedful.translation.alignment.links import Link, Reading, between_words, links_of, word_membership
from heedful.translation.alignment.offsets import read_spans, written_spans

T = TypeVar("T")

MOST_CHARACTERS_PER_TOKEN = 100  # past this, a text is refused without the cost of cutting it into tokens


@dataclass(frozen=True)
class Call:
    pair: Pair
    search: SearchSettings
    readings: Sequence[Reading] = ()  # the heads to link words by, if links are wanted
    exact: bool = True

    @property
    def source_tag(self) -> list[int]:
        return [self.pair.tags[0]] if isinstance(self.pair, TaggedPair) else []


def check_text(index: int, text: str) -> None:
    if not isinstance(text, str):
        raise TextError(index, f"expected a string, not {type(text).__name__}")
    try:
        text.encode()
    except UnicodeEncodeError:
        raise TextError(index, "it is not valid Unicode. Convert it to UTF-8") from None


class Jobs:
    """`index` is a text's place among the caller's, for messages."""

    def __init__(self, checkpoint: Checkpoint, spec: Spec) -> None:
        checkpoint.check_fit(spec)
        self.name, self.tokenizer = checkpoint.name, checkpoint.tokenizer
        self.limit = spec.max_length - isinstance(checkpoint.pairs[0], TaggedPair)
        self.rules = Rules(
            start=checkpoint.tokens.start,
            end=checkpoint.tokens.end,
            longest=self.limit - 1,
            banned=checkpoint.banned_tokens(spec),
            is_blank=cache(lambda token: not checkpoint.tokenizer.decode([token])),
        )
        self.survives = cache(self._survives)

    def rules_for(self, call: Call) -> Rules:
        """The target language's tag is read after the start token, and takes its place for the search."""
        if isinstance(call.pair, TaggedPair):
            return replace(self.rules, lead=[self.rules.start], start=call.pair.tags[1])
        return self.rules

    def batch(self, backend: Backend, readings: Sequence[Reading]) -> RunningBatch:
        return RunningBatch(backend, self.rules.banned, [(each.layer, each.head) for each in readings])

    def run(self, backend: Backend, call: Call, jobs: Iterable[Job[T]], *, slow: bool = False) -> Iterator[T]:
        """`slow` is for jobs whose input may keep us waiting."""
        yield from run_in_order(self.batch(backend, call.readings), SlowFeed(jobs) if slow else Feed(jobs))

    def _survives(self, character: str, target: bool) -> bool:
        """A tokenizer may lack a character, or turn it into another, as it does ² into 2."""
        tokens = self.tokenizer.encode(character, target=target)
        if self.tokenizer.unknown(target=target) in tokens:
            return False
        pieces = "".join(self.tokenizer.piece(token, target=target) for token in tokens)
        # What a model spells in bytes it has hardly seen, so it would not copy that, though it can write it.
        return character in pieces or (target and "<0x" in pieces) or character in "…\xad" or character.isspace()

    def _encode(self, index: int, text: str, *, target: bool) -> list[int]:
        if len(text) > self.limit * MOST_CHARACTERS_PER_TOKEN:
            size = f"{len(text):,} characters"
        else:
            tokens = self.tokenizer.encode(text, target=target)
            if len(tokens) < self.limit:
                return tokens
            size = f"{len(tokens) + 1:,} tokens"
        raise TextError(index, f"it has {size}, and the model takes {self.limit} tokens. Split it into sentences")

    def source_tokens(self, index: int, text: str, call: Call) -> list[int]:
        """With the prefix and the end."""
        check_text(index, text)
        tokens = self._encode(index, self.tokenizer.prompt(call.pair.prefix, text), target=False)
        return [*call.source_tag, *tokens, self.rules.end]

    def target_tokens(self, index: int, text: str) -> list[int]:
        """Without the start or the end."""
        check_text(index, text)
        return self._encode(index, text, target=True)

    def source_spans(self, text: str, call: Call) -> list[Span]:
        spans = read_spans(self.tokenizer, self.tokenizer.prompt(call.pair.prefix, text), text)
        return [(0, 0)] * len(call.source_tag) + [*spans, (len(text), len(text))]

    def target_spans(self, text: str) -> list[Span]:
        return read_spans(self.tokenizer, text, text, target=True)

    def search(self, index: int, text: str, call: Call) -> Job[BeamSearch]:
        search = BeamSearch(self.source_tokens(index, text, call), self.rules_for(call), call.search, exact=call.exact)
        yield [search]
        if not search.finished:
            raise HeedfulError(f"{self.name} gave no usable scores. Its weights are damaged: replace it")
        return search

    def translate(self, index: int, text: str, call: Call) -> Job[Translation]:
        """With the bare model."""
        check_text(index, text)
        if not text.strip():
            return Translation(text, [], [])
        search = yield from self.search(index, text, call)
        n_best = [Alternative(self.tokenizer.decode(each.tokens), each.score) for each in search.finished]
        best, written, links = search.finished[0], n_best[0].text, None
        if call.readings:
            attention = attention_along(search.trail, len(best.tokens) + 1, best.row)
            spans = written_spans(self.tokenizer, best.tokens, written)
            links = links_of(self._between_words(attention, text, written, spans, call)[0])
        sentence = Sentence(text, written, best.score, len(best.tokens), n_best, links)
        return Translation(written, [sentence], [])

    def scores(self, index: int, text: str, translations: Sequence[str], call: Call) -> Job[list[float]]:
        source, targets = self.source_tokens(index, text, call), [self.target_tokens(index, t) for t in translations]
        scoring = Scoring(source, targets, self.rules_for(call))
        yield [scoring]
        return [each.score for each in scoring.hypotheses(call.search.length_penalty)]

    def weigh(self, index: int, text: str, translation: str, call: Call, *, each: bool = False) -> Job[Floats]:
        """[1 or readings, target words, source words]"""
        source, target = self.source_tokens(index, text, call), self.target_tokens(index, translation)
        reading = Scoring(source, [target], self.rules_for(call), scored=False)
        yield [reading]
        attention = attention_along(reading.trail, len(target) + 1, 0)
        return self._between_words(attention, text, translation, self.target_spans(translation), call, each)

    def align(self, index: int, text: str, translation: str, call: Call) -> Job[list[Link]]:
        return links_of((yield from self.weigh(index, text, translation, call))[0])

    def _between_words(
        self, attention: Floats, text: str, translation: str, spans: list[Span], call: Call, each: bool = False
    ) -> Floats:
        source = word_membership(text, self.source_spans(text, call))
        return between_words(attention, call.readings, source, word_membership(translation, spans), each=each)

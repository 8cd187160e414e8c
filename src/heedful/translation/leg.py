"""One model, asked for one pair of languages with one call's settings: text to tokens, the search, and back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial
from typing import NamedTuple

from heedful.core.arrays import Floats, Span
from heedful.core.errors import HeedfulError, UntranslatableError
from heedful.core.language_rules import LanguageRules, rules_of
from heedful.core.languages import Pair
from heedful.decoding.batch import Lane
from heedful.decoding.protocol import SearchSettings, Steering
from heedful.decoding.runner import Job
from heedful.decoding.search import BeamSearch, Rules, Scoring, attention_along
from heedful.text.masking import MASK
from heedful.translation.alignment.links import Reading, between_words, span_membership
from heedful.translation.model import LoadedModel

MOST_CHARACTERS_PER_TOKEN = 100  # past this, a text is refused without the cost of cutting it into tokens
LONGEST_SENTENCE = 128  # tokens. Models take more, but were trained on few such, and drop parts of them

Weigh = Callable[[Sequence[Span], Sequence[Span]], Floats]  # source and target words, to [target, source] weights


class Attempt(NamedTuple):
    text: str
    score: float
    tokens: int
    cut: bool
    weigh: Weigh
    received: Floats | None = None  # the attention that each of the source's tokens got, in all


@dataclass(frozen=True)
class Leg:
    model: LoadedModel
    pair: Pair
    settings: SearchSettings
    exact: bool = True
    source: str = ""  # base languages, or "" if nobody said
    target: str = ""
    readings: tuple[Reading, ...] = ()  # the heads to link words by
    ratio: float = 1.0  # of a translation's usual length to its source's, in characters
    steering: Steering | None = None  # of one sentence

    def steered_by(self, steering: Steering | None) -> "Leg":
        """Unlike `replace`, it keeps what was worked out."""
        _ = self.lane, self.rules, self.target_rules, self._tokens_of, self._framing, self.is_common
        vars(steered := object.__new__(Leg)).update(vars(self), steering=steering)
        return steered

    @cached_property
    def banned(self) -> frozenset[int]:
        return frozenset(self.model.banned)

    @cached_property
    def lane(self) -> Lane:
        return self.model.lane(self.readings)

    @cached_property
    def rules(self) -> Rules:
        """The target's tags are read after the start token, and the last takes its place for the search."""
        if not self._tags[1]:
            return self.model.rules
        *lead, start = self.model.rules.start, *self._tags[1]
        return replace(self.model.rules, lead=lead, start=start)

    @cached_property
    def _tags(self) -> tuple[list[int], list[int]]:
        return self.model.checkpoint.language_tags(self.pair)

    @cached_property
    def target_rules(self) -> LanguageRules:
        return rules_of(self.target)

    @cached_property
    def _tokens_of(self) -> Callable[[str], list[int]]:
        """A sentence is measured just before it is translated."""
        return lru_cache(4)(self.model.tokenizer.encode)

    @cached_property
    def _framing(self) -> int:
        """How many of a source's tokens come before its text."""
        prefix = self.pair.prefix.rstrip()
        return len(self._tags[0]) + (len(self.model.tokenizer.encode(prefix)) if prefix else 0)

    @property
    def knows(self) -> Callable[[str], bool]:
        """Whether a character reaches the model unchanged."""
        return self.model.knows

    def writes(self, character: str) -> bool:
        return self.model.writes(character)

    @cached_property
    def is_common(self) -> Callable[[str], bool]:
        """Whether a word is one token."""
        encode = self.model.tokenizer.encode
        return lru_cache(1000)(lambda word: len(encode(word)) == 1)

    def load(self, text: str) -> float:
        """The text's length, where 1 is the most that the model translates well."""
        # Half of the model's limit at most, which leaves room for the prefix, stand-ins and a longer translation.
        most = min(LONGEST_SENTENCE, self.model.limit // 2 - 4)
        if len(text) > 50 * most:
            return 2
        return (len(self._tokens_of(text)) + 3 * text.count(MASK)) / max(most, 1)

    def source_tokens(self, text: str) -> list[int]:
        """With the tags, the prefix and the end."""
        return [*self._tags[0], *self.encode(self.model.tokenizer.prompt(self.pair.prefix, text)), self.rules.end]

    def encode(self, text: str, *, target: bool = False) -> list[int]:
        limit = self.model.limit
        if len(text) > limit * MOST_CHARACTERS_PER_TOKEN:
            size = f"{len(text):,} characters"
        else:
            tokens = self.model.tokenizer.encode(text, target=True) if target else self._tokens_of(text)
            if len(tokens) < limit:
                return tokens
            size = f"{len(tokens) + 1:,} tokens"
        raise UntranslatableError(f"it has {size}, and the model takes {limit} tokens. Split it into sentences")

    def source_spans(self, text: str) -> list[Span]:
        spans = self.model.offsets.read(self.model.tokenizer.prompt(self.pair.prefix, text), text)
        return [(0, 0)] * len(self._tags[0]) + [*spans, (len(text), len(text))]

    def target_spans(self, text: str) -> list[Span]:
        return self.model.offsets.read(text, text, target=True)

    def search(self, text: str, at_least: int = 1) -> Job[BeamSearch]:
        settings = self.settings
        if at_least > settings.n_best:
            settings = replace(settings, beam=max(settings.beam, at_least), n_best=at_least)
        search = BeamSearch(self.source_tokens(text), self.rules, settings, exact=self.exact)
        search.steering = self.steering
        yield [(self.lane, search)]
        if not search.finished:
            raise HeedfulError(f"{self.model.name} gave no usable scores. Its weights are damaged: replace it")
        return search

    def attempts(self, text: str, at_least: int) -> Job[list[Attempt]]:
        """Best first."""
        search, attempts = (yield from self.search(text, at_least)), []
        for each in search.finished:
            written = self.model.tokenizer.decode(each.tokens)
            attention = attention_along(search.trail, len(each.tokens) + 1, each.row)
            weigh = partial(self._weigh, text, written, each.tokens, attention)
            attempts.append(Attempt(written, each.score, len(each.tokens), each.cut, weigh, self.received(attention)))
        return attempts

    def received(self, attention: Floats) -> Floats:
        return attention[:, :, self._framing : -1].sum((0, 1)) / len(self.readings)

    def _weigh(
        self,
        text: str,
        written: str,
        tokens: Sequence[int],
        attention: Floats,
        source: Sequence[Span],
        target: Sequence[Span],
    ) -> Floats:
        columns = span_membership(source, self.source_spans(text))
        rows = span_membership(target, self.model.offsets.written(tokens, written))
        return between_words(attention, self.readings, columns, rows)[0]

    def read(self, text: str, translations: Sequence[str], *, scored: bool = True) -> Job[Scoring]:
        """Takes given translations through the decoder."""
        source, targets = self.source_tokens(text), [self.encode(each, target=True) for each in translations]
        scoring = Scoring(source, targets, self.rules, scored=scored)
        yield [(self.lane, scoring)]
        return scoring

    def attention_between(self, text: str, translation: str) -> Job[Weigh | None]:
        """For a translation that the model did not write. None if either is too long to read."""
        try:
            scoring = yield from self.read(text, [translation], scored=False)
        except UntranslatableError:
            return None
        attention = attention_along(scoring.trail, len(scoring.trail), 0)

        def weigh(source: Sequence[Span], target: Sequence[Span]) -> Floats:
            columns = span_membership(source, self.source_spans(text))
            rows = span_membership(target, self.target_spans(translation))
            return between_words(attention, self.readings, columns, rows)[0]

        return weigh

    def likelihoods(self, text: str, translations: Sequence[str]) -> Job[list[float]]:
        """Log-probabilities, which are all alike if a translation is too long to read."""
        if max(len(self.model.tokenizer.encode(each, target=True)) for each in translations) >= self.model.limit:
            return [0.0] * len(translations)
        return (yield from self.read(text, translations)).totals

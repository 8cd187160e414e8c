"""A real model, with one call's languages and settings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from heedful.core.arrays import Floats, Span
from heedful.decoding.runner import Job
from heedful.decoding.search import BeamSearch, Hypothesis, attention_along
from heedful.text.glossary import Glossary
from heedful.text.masking import MASK
from heedful.translation.alignment.links import between_words, span_membership
from heedful.translation.alignment.offsets import written_spans
from heedful.translation.jobs import Call, Jobs
from heedful.translation.pipeline.model import Attempt

LONGEST_SENTENCE = 128  # tokens. Models take more, but were trained on few such, and drop parts of them


@dataclass(kw_only=True)
class BoundModel:
    jobs: Jobs
    call: Call
    source: str
    target: str
    ratio: float
    glossary: Glossary
    links: bool
    n_best: int

    def knows(self, character: str) -> bool:
        return self.jobs.survives(character, False)

    def writes(self, character: str) -> bool:
        return self.jobs.survives(character, True)

    def is_common(self, word: str) -> bool:
        return len(self.jobs.tokenizer.encode(word)) == 1

    def load(self, text: str) -> float:
        # Half of the model's limit at most, which leaves room for the prefix, stand-ins and a longer translation.
        most = min(LONGEST_SENTENCE, self.jobs.limit // 2 - 4)
        if len(text) > 50 * most:
            return 2
        return (len(self.jobs.tokenizer.encode(text)) + 3 * text.count(MASK)) / max(most, 1)

    def attempts(self, text: str, at_least: int) -> Job[list[Attempt]]:
        search = self.call.search
        if at_least > search.n_best:
            search = replace(search, beam=max(search.beam, at_least), n_best=at_least)
        done = yield from self.jobs.search(0, text, replace(self.call, search=search))
        attempts = []
        for each in done.finished:
            written = self.jobs.tokenizer.decode(each.tokens)
            weigh = partial(self._weigh, text, written, done, each)
            attempts.append(Attempt(written, each.score, len(each.tokens), each.cut, weigh))
        return attempts

    def _weigh(
        self,
        text: str,
        written: str,
        search: BeamSearch,
        chosen: Hypothesis,
        source: Sequence[Span],
        target: Sequence[Span],
    ) -> Floats:
        attention = attention_along(search.trail, len(chosen.tokens) + 1, chosen.row)
        columns = span_membership(source, self.jobs.source_spans(text, self.call))
        rows = span_membership(target, written_spans(self.jobs.tokenizer, chosen.tokens, written))
        return between_words(attention, self.call.readings, columns, rows)[0]

    def scores(self, text: str, translations: Sequence[str]) -> Job[list[float]]:
        if max(len(self.jobs.tokenizer.encode(each, target=True)) for each in translations) >= self.jobs.limit:
            return [0.0] * len(translations)
        call = replace(self.call, search=replace(self.call.search, length_penalty=0))
        return (yield from self.jobs.scores(0, text, translations, call))

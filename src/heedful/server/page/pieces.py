"""A translation as the page draws it: where its sentences and words stand, and what each word came from."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

from heedful.core.arrays import Span
from heedful.core.results import Sentence
from heedful.server.page.survey import without_margins
from heedful.text.masking import mask
from heedful.text.places import all_pairs, original_spans
from heedful.text.scripts import link_spans


class _Found(NamedTuple):
    whole: Span
    words: list[Span]


class _Finder:
    """A sentence is known without its tags and line breaks, so it is looked for among the other characters."""

    def __init__(self, text: str) -> None:
        masked = mask([text], lambda _: True)
        spans = original_spans(masked)
        self._places = [place for span in spans for place in range(*span) if not text[place].isspace()]
        self._letters, self._done = "".join(text[place] for place in self._places), 0
        self._pairs = [(spans[x.start][0], spans[x.end - 1][1], x) for x in all_pairs(masked.pairs) if x.end > x.start]
        self.units = [0, *accumulate(2 if letter > "\uffff" else 1 for letter in text)]  # as JavaScript counts

    def next(self, sentence: str) -> _Found | None:
        wanted = "".join(sentence.split())
        if not wanted or (first := self._letters.find(wanted, self._done)) < 0:
            return None
        self._done = first + len(wanted)
        edges = list(accumulate((end - start for start, end in link_spans(sentence)), initial=first))
        words = [(self._places[start], self._places[end - 1] + 1) for start, end in pairwise(edges)]
        start, end = words[0][0], words[-1][1]
        inside = [(a, b, pair) for a, b, pair in self._pairs if start <= a and b <= end]
        opening = sum(len(pair.open.raw) for a, _, pair in inside if a == start)
        closing = sum(len(pair.close.raw) for _, b, pair in inside if b == end)
        return _Found((start - opening, end + closing), words)


def located(
    source: str, text: str, sentences: Sequence[Sentence], doubtful: Sequence[Collection[int]]
) -> Iterator[dict[str, Any]]:
    """Leaves out a sentence that is not in one piece, such as one around an ICU plural."""
    read, written = _Finder(without_margins(source)), _Finder(text)
    for sentence, doubted in zip(sentences, doubtful, strict=True):
        if not ((origin := read.next(sentence.source)) and (own := written.next(sentence.text))):
            continue
        origins = defaultdict[int, list[list[int]]](list)
        for first, second in sentence.links or ():
            origins[second].append([read.units[place] for place in origin.words[first]])
        yield {
            "from": [read.units[place] for place in origin.whole],
            "at": [written.units[place] for place in own.whole],
            "plain": {"q": sentence.source, "translation": sentence.text},
            "words": [
                {"at": [written.units[place] for place in word], "from": origins[n], "isDoubtful": n in doubted}
                for n, word in enumerate(own.words)
            ],
        }

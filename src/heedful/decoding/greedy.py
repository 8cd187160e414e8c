"""Hands greedy searches to a back end that can take them to their end by itself."""

from collections.abc import Collection
from typing import TypeGuard

from heedful.decoding.protocol import GreedyDecoder
from heedful.decoding.search import BeamSearch, Search


def is_plain_greedy(search: Search) -> TypeGuard[BeamSearch]:
    """A subclass may look at each step."""
    return type(search) is BeamSearch and search.settings.beam == 1


class GreedySearches:
    def __init__(self, decoder: GreedyDecoder) -> None:
        self._decoder = decoder
        self._running: dict[int, tuple[BeamSearch, list[int]]] = {}  # with the blanks that were known as it began

    def __len__(self) -> int:
        return len(self._running)

    def add(self, search: BeamSearch) -> None:
        rules, blanks = search.rules, list(search.rules.known_blanks)
        prompt = [*rules.lead, rules.start]
        number = self._decoder.add(
            search.source, prompt, blanks, rules.end, search.limit, exact=search.exact, steering=search.steering
        )
        self._running[number] = search, blanks

    def remove(self, searches: Collection[Search]) -> None:
        for number in [number for number, (search, _) in self._running.items() if search in searches]:
            self._decoder.cancel(number)
            del self._running[number]

    def advance(self, *, patient: bool) -> tuple[list[Search], list[Search]]:
        """Gives those that are over, and those that must go step by step after all."""
        over: list[Search] = []
        given_up: list[Search] = []
        for number, written in self._decoder.advance(patient=patient):
            search, blanks = self._running.pop(number)
            if written is None:
                given_up.append(search)
                continue
            # To ask the tokenizer about every token would slow each start, so blanks are learnt as they are met.
            first = next(token for token in written[0] if token not in blanks)
            if search.rules.is_blank(first):
                search.rules.known_blanks.add(first)
                self.add(search)
            else:
                search.conclude(*written)
                over.append(search)
        return over, given_up

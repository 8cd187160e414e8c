"""Takes any mix of searches through a back end, a step at a time."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from heedful.decoding.greedy import GreedySearches, is_plain_greedy
from heedful.decoding.protocol import NO_PARENT, Backend, Decoder, Head, Want
from heedful.decoding.search import Search

FEW = 1 / 8  # of the greedy searches. So few others wait for them, and thereby share more of their steps


@dataclass(frozen=True, eq=False)
class Lane:
    """What searches must have in common to share a batch."""

    backend: Backend
    banned: Sequence[int] = ()
    heads: Sequence[Head] = ()  # whose attention each search keeps


@dataclass
class _Seat:
    search: Search
    handle: int
    lead: Sequence[int]  # what is left of it
    first_row: int = NO_PARENT  # in the last step


class Batch:
    """Greedy searches are left to the back end if it can run them, and all others go a step at a time."""

    def __init__(self, lane: Lane) -> None:
        self._backend, self._banned, self._heads = lane.backend, lane.banned, lane.heads
        self._joining: list[Search] = []
        self._stepped: SteppedSearches | None = None
        self._greedy: GreedySearches | None = None

    def __len__(self) -> int:
        return len(self._joining) + len(self._stepped or ()) + len(self._greedy or ())

    def add(self, search: Search) -> None:
        self._joining.append(search)

    def remove(self, searches: Collection[Search]) -> None:
        """The others go on as if these had never been there."""
        self._joining = [search for search in self._joining if search not in searches]
        if self._stepped:
            self._stepped.remove(searches)
        if self._greedy:
            self._greedy.remove(searches)

    def step(self, *, patient: bool = False) -> list[Search]:
        """Advances the searches a little, and gives back those that are over."""
        joining, self._joining = self._joining, []
        stepping = [search for search in joining if not self._hand_over(search)]
        over: list[Search] = []
        if self._greedy:
            can_wait = len(stepping) + len(self._stepped or ()) < FEW * len(self._greedy)
            over, given_up = self._greedy.advance(patient=patient and can_wait)
            stepping += given_up
        if stepping:
            if self._stepped is None:
                self._stepped = SteppedSearches(self._backend.decoder(), self._banned, self._heads)
            self._stepped.admit(stepping)
        return over + self._stepped.step() if self._stepped else over

    def _hand_over(self, search: Search) -> bool:
        if not is_plain_greedy(search):
            return False
        if self._greedy is None:
            if (decoder := self._backend.greedy_decoder(self._banned, self._heads)) is None:
                return False
            self._greedy = GreedySearches(decoder)
        self._greedy.add(search)
        return True


class SteppedSearches:
    """Searches join between two steps and leave when they are over, so no row waits for a longer sentence."""

    def __init__(self, decoder: Decoder, banned: Sequence[int], heads: Sequence[Head]) -> None:
        self._decoder, self._heads, self._banned = decoder, heads, np.array(sorted(banned), np.int32)
        self._seats: list[_Seat] = []

    def __len__(self) -> int:
        return len(self._seats)

    def admit(self, searches: Sequence[Search]) -> None:
        handles = self._decoder.admit([search.source for search in searches])
        self._seats += map(_Seat, searches, handles, (search.lead for search in searches))

    def remove(self, searches: Collection[Search]) -> None:
        for seat in self._seats:
            if seat.search in searches:
                self._decoder.release(seat.handle)
        self._seats = [seat for seat in self._seats if seat.search not in searches]

    def step(self) -> list[Search]:
        """Advances every search by one token, and gives back those that are over."""
        handles: list[int] = []
        parents: list[int] = []
        tokens: list[int] = []
        for seat in self._seats:
            search, before = seat.search, seat.first_row
            seat.first_row = len(tokens)
            handles += [seat.handle] * len(search.tokens)
            parents += [before + parent for parent in search.parents]
            tokens += [seat.lead[0]] * len(search.tokens) if seat.lead else search.tokens
        rows = np.array([handles, parents, tokens], np.int32)
        step = self._decoder.step(rows[0], rows[1], rows[2], self._want())

        ids, best, named, over = step.best_ids.tolist(), step.best.tolist(), step.named.ravel().tolist(), []
        for seat in self._seats:
            if seat.lead:
                seat.lead = seat.lead[1:]
                continue
            search = seat.search
            own = slice(seat.first_row, seat.first_row + len(search.tokens))
            if step.attention is not None and isinstance(search.trail, list):
                search.trail.append((step.attention[own, :, : len(search.source)], search.parents))
            if search.steering and step.states is not None:
                mixed = step.best_ids[own, : search.best], step.best[own, : search.best]
                search.steering.mix(step.states[own], *mixed)
                ids[own], best[own] = mixed[0].tolist(), mixed[1].tolist()
            scores = step.distribution if search.wants_distribution and step.distribution is not None else best
            search.advance(ids[own], scores[own], named[own])
            if not search.tokens:
                over.append(search)
        if over:
            self.remove(set(over))
        return over

    def _want(self) -> Want:
        searches = [seat.search for seat in self._seats]
        named = None
        if any(search.named for search in searches):
            named = np.array([[n] for each in searches for n in each.named or [0] * len(each.tokens)], np.int32)
        rough: list[int] = []
        shortlisted: list[int] = []
        for seat in self._seats:
            rows = range(seat.first_row, seat.first_row + len(seat.search.tokens))
            if seat.search.rough:
                rough += rows
            if seat.search.shortlisted:
                shortlisted += rows
        return Want(
            best=max(search.best for search in searches),
            banned=self._banned,
            named=named,
            heads=self._heads,
            distribution=any(search.wants_distribution for search in searches),
            states=any(search.steering for search in searches),
            rough_rows=rough,
            shortlisted_rows=shortlisted,
        )

"""Takes any mix of searches through a back end, a step at a time."""

from collections import deque
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from heedful.decoding.protocol import NO_PARENT, Backend, Head, Want
from heedful.decoding.search import Search

TOKENS_PER_ROW = 48  # long sources take more than their rows' share of a batch, which bounds its memory
REFILL_BELOW = 0.85  # admitting several sentences at once keeps the encoder's matrices tall


@dataclass
class _Seat:
    search: Search
    handle: int
    lead: Sequence[int]  # what is left of it
    first_row: int = NO_PARENT  # in the last step


class RunningBatch:
    """Searches join between two steps and leave when they are over, so no row waits for a longer sentence."""

    def __init__(
        self, backend: Backend, banned: Sequence[int], heads: Sequence[Head] = (), *, distributions: bool = False
    ) -> None:
        self._heads, self._distributions = heads, distributions
        self._decoder = backend.decoder()
        self.capacity = backend.batch_rows * TOKENS_PER_ROW
        self._banned = np.array(sorted(banned), np.int32)
        self._waiting: deque[Search] = deque()
        self._seats: list[_Seat] = []
        self._waiting_load = self._seated_load = 0

    def __len__(self) -> int:
        return len(self._waiting) + len(self._seats)

    @property
    def has_room(self) -> bool:
        return self._seated_load + self._waiting_load < self.capacity

    def add(self, search: Search) -> None:
        self._waiting.append(search)
        self._waiting_load += load_of(search)

    def remove(self, searches: Collection[Search]) -> None:
        """Before their end. The others go on as if these had never been there."""
        self._waiting = deque(search for search in self._waiting if search not in searches)
        self._waiting_load = sum(map(load_of, self._waiting))
        for seat in self._seats:
            if seat.search in searches:
                self._decoder.release(seat.handle)
                self._seated_load -= load_of(seat.search)
        self._seats = [seat for seat in self._seats if seat.search not in searches]

    def step(self) -> list[Search]:
        """Advances every seated search by one token, and gives back those that are over."""
        self._admit()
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

        ids, named = step.best_ids.tolist(), step.named.ravel().tolist()
        best, over = step.best.tolist() if step.distribution is None else step.distribution, []
        for seat in self._seats:
            if seat.lead:
                seat.lead = seat.lead[1:]
                continue
            own = slice(seat.first_row, seat.first_row + len(seat.search.tokens))
            if step.attention is not None:
                seat.search.trail.append((step.attention[own, :, : len(seat.search.source)], seat.search.parents))
            seat.search.advance(ids[own], best[own], named[own])
            if not seat.search.tokens:
                over.append(seat.search)
                self._decoder.release(seat.handle)
                self._seated_load -= load_of(seat.search)
        if over:
            self._seats = [seat for seat in self._seats if seat.search.tokens]
        return over

    def _admit(self) -> None:
        if not self._waiting or self._seated_load > REFILL_BELOW * self.capacity:
            return
        joining = []
        while self._waiting and self._seated_load < self.capacity:
            joining.append(self._waiting.popleft())
            self._waiting_load -= load_of(joining[-1])
            self._seated_load += load_of(joining[-1])
        handles = self._decoder.admit([search.source for search in joining])
        self._seats += map(_Seat, joining, handles, (search.lead for search in joining))

    def _want(self) -> Want:
        searches = [seat.search for seat in self._seats]
        named = None
        if any(search.named for search in searches):
            named = np.array([[n] for each in searches for n in each.named or [0] * len(each.tokens)], np.int32)
        best = max(search.best for search in searches)
        rough = [
            seat.first_row + n for seat in self._seats if seat.search.rough for n in range(len(seat.search.tokens))
        ]
        return Want(
            best=best,
            banned=self._banned,
            named=named,
            heads=self._heads,
            distribution=self._distributions,
            rough_rows=rough,
        )


def load_of(search: Search) -> int:
    return max(search.width * TOKENS_PER_ROW, len(search.source))

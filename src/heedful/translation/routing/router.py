"""The models for a pair of languages: those that were named, or else a library's."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

from heedful.core.errors import HeedfulError, UsageError
from heedful.core.languages import Pair, base_language, check_code, choose_pair, distance, fitting_pairs, is_same
from heedful.translation.model import LoadedModel
from heedful.translation.routing.library import Library

PIVOT = "en"
UNNAMED = 1000  # a language that a model does not name is further off than any that another does
MOST_REMEMBERED = 1024  # a server's callers may spell languages in any number of ways


class Offer(NamedTuple):
    model: LoadedModel
    pair: Pair


class Loan(NamedTuple):
    """A library's model, which may not be loaded yet."""

    name: str
    source: str
    target: str


class Router:
    """`unnamed` has the languages that stand in for those that a named model does not name."""

    def __init__(
        self, named: Sequence[LoadedModel] = (), library: Library | None = None, unnamed: Pair | None = None
    ) -> None:
        def known_as(pair: Pair) -> Pair:
            if unnamed is None or (pair.source and pair.target):
                return pair
            return replace(pair, source=pair.source or unnamed.source, target=pair.target or unnamed.target)

        self.named, self.library = named, library
        self._offers = [{known_as(pair): Offer(model, pair) for pair in model.checkpoint.pairs} for model in named]
        self._plans: dict[tuple[str | None, str | None], Sequence[Offer | Loan]] = {}

    @property
    def models(self) -> list[LoadedModel]:
        return [*self.named, *(self.library.models if self.library else [])]

    @property
    def named_pairs(self) -> list[Pair]:
        return [pair for offers in self._offers for pair in offers]

    def all_pairs(self, is_wanted: Callable[[Pair], bool] | None = None) -> list[Pair]:
        """Whether loaded or not, by one model or by two. `is_wanted` picks among the library's."""
        pairs = [*self.named_pairs, *filter(is_wanted, self.library.pairs() if self.library else [])]
        if len(self.named) == 1 and not self.library:
            return pairs
        sources = dict.fromkeys(pair.source for pair in pairs if pair.source and is_same(pair.target or "", PIVOT))
        targets = dict.fromkeys(pair.target for pair in pairs if pair.target and is_same(pair.source or "", PIVOT))
        relayed = (Pair(source=a, target=b) for a in sources for b in targets if not is_same(a, b))
        return list(dict.fromkeys([*pairs, *relayed]))

    def find(self, source: str | None, target: str | None) -> list[Offer]:
        """A model for each leg. This may have to download and load them."""
        return [leg if isinstance(leg, Offer) else self._borrow(*leg) for leg in self.plan(source, target)]

    def is_loaded(self, source: str | None, target: str | None) -> bool:
        """Whether `find` would answer at once."""
        plan, library = self._plans.get((source, target)), self.library
        return plan is not None and all(isinstance(x, Offer) or (library and library.is_loaded(x.name)) for x in plan)

    def serves(self, source: str | None, target: str | None) -> bool:
        try:
            return bool(self.plan(source, target))
        except HeedfulError:
            return False

    def plan(self, source: str | None, target: str | None) -> Sequence[Offer | Loan]:
        """Like `find`, but it loads nothing."""
        if (plan := self._plans.get((source, target))) is None:
            if len(self._plans) > MOST_REMEMBERED:
                self._plans = {}
            plan = self._plans[source, target] = self._named_plan(source, target) or self._other_plan(source, target)
        return plan

    def _named_plan(self, source: str | None, target: str | None) -> Sequence[Offer | Loan]:
        if direct := self._nearest(source, target):
            return [direct]
        if not (source and target) or any(is_same(*both) for both in combinations([source, target, PIVOT], 2)):
            return []
        legs = [self._nearest(source, PIVOT), self._nearest(PIVOT, target)]
        if (self.library and any(legs)) or (len(self.named) > 1 and all(legs)):
            return [*self.plan(source, PIVOT), *self.plan(PIVOT, target)]
        return []

    def _other_plan(self, source: str | None, target: str | None) -> Sequence[Offer | Loan]:
        if self.library is None:  # this says what the model does translate, or settles on English
            return [self._offers[0][choose_pair(self.named_pairs, source, target, self.named[0].name)]]
        source, target = checked_pair(source, target)
        names = self.library.choose(source, target)
        stops = [source, PIVOT, target] if len(names) > 1 else [source, target]
        return list(map(Loan, names, stops, stops[1:]))

    def _borrow(self, name: str, source: str, target: str) -> Offer:
        assert self.library is not None
        model = self.library.model(name)
        pairs = model.checkpoint.pairs
        return Offer(model, pairs[0] if len(pairs) == 1 else choose_pair(pairs, source, target, name))

    def _nearest(self, source: str | None, target: str | None) -> Offer | None:
        """In script and region. Among equals, the first model."""

        def remoteness(pair: Pair) -> list[int]:
            sides = (target, pair.target), (source, pair.source)
            return [distance(asked, known) if asked and known else UNNAMED for asked, known in sides]

        fitting = [(pair, offers[pair]) for offers in self._offers for pair in fitting_pairs([*offers], source, target)]
        if len(fitting) > 1 and (len(self.named) > 1 or self.library):
            return min(fitting, key=lambda each: remoteness(each[0]))[1]
        return fitting[0][1] if len(fitting) == 1 else None


def checked_pair(source: str | None, target: str | None) -> tuple[str, str]:
    """The languages that are to choose a model."""
    if target is None:
        raise UsageError("say which language you want with --to (in Python: target), or name a model")
    if is_same(source := check_code(source or PIVOT), check_code(target)):
        raise UsageError(
            f"source and target are both {base_language(target)}. Name the source with --from (in Python: source)"
        )
    return source, target

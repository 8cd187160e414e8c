"""Which model serves a pair of languages, and what the served languages are called."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache

from heedful.core.errors import UsageError
from heedful.core.languages import Pair, base_language, distance, english_name, fitting_pairs, standard_code
from heedful.server.scheduler import Scheduler
from heedful.translation.planning import Planner

UNNAMED = 1000  # a language that a model does not name is further off than any that another does


@dataclass(frozen=True, eq=False)
class Served:
    planner: Planner
    scheduler: Scheduler
    pairs: Sequence[Pair]


def named_pairs(planner: Planner, source: str | None, target: str | None) -> list[Pair]:
    """The operator's languages stand in for those that the model does not name."""
    return [replace(p, source=p.source or source, target=p.target or target) for p in planner.checkpoint.pairs]


def name_of(code: str) -> str:
    variety = code.partition("-")[2]
    return english_name(code) + (f" ({variety})" if variety else "")


class Routes:
    def __init__(self, models: Sequence[Served]) -> None:
        self.models = models
        self.find = lru_cache(1024)(self._find)
        self.sources_of = lru_cache(1024)(self._sources_of)
        code, targets = cache(standard_code), dict[str, dict[str, None]]()
        for pair in (pair for model in models for pair in model.pairs):
            for language in filter(None, (pair.source, pair.target)):
                targets.setdefault(code(language), {})
            if pair.source and pair.target:
                targets[code(pair.source)][code(pair.target)] = None
        self.languages = {source: list(each) for source, each in targets.items()}  # each with its targets
        self.sources = [source for source, each in targets.items() if each]
        self.targets = list(dict.fromkeys(target for each in targets.values() for target in each))

    def _find(self, source: str | None, target: str) -> tuple[Served, Pair]:
        """The nearest in script and region. Among equals, the first model."""

        def remoteness(route: tuple[Served, Pair]) -> list[int]:
            sides = (target, route[1].target), (source, route[1].source)
            return [distance(asked, known) if asked and known else UNNAMED for asked, known in sides]

        routes = [(model, pair) for model in self.models for pair in fitting_pairs(model.pairs, source, target)]
        if not routes:
            raise self._unserved(f"{source} to {target}")
        return min(routes, key=remoteness) if len(routes) > 1 else routes[0]

    def _sources_of(self, target: str) -> list[str]:
        """Empty if the target is served only by a model that does not name its sources."""
        pairs = [pair for model in self.models for pair in fitting_pairs(model.pairs, None, target)]
        if not pairs and not self.knows(target):
            raise self._unserved(target)
        return list(dict.fromkeys(base_language(pair.source) for pair in pairs if pair.source))

    def knows(self, code: str) -> bool:
        return base_language(code) in map(base_language, self.languages)

    def _unserved(self, asked: str) -> UsageError:
        offers = [f"{source} to {', '.join(self.languages[source][:20])}" for source in self.sources[:5]]
        return UsageError(f"{asked:.80} is not supported. This server translates {'; '.join(offers) or 'other pairs'}")

"""Which models a text goes through."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from heedful.core.errors import HeedfulError, UsageError
from heedful.core.languages import Pair, base_language, check_code, choose_pair, distance, fitting_pairs
from heedful.text.glossary import Glossary
from heedful.translation.leg import Leg
from heedful.translation.model import LoadedModel

UNNAMED = 1000  # a language that a model does not name is further off than any that another does


@dataclass(frozen=True)
class Route:
    """All that a call does to a text. With two legs it passes through two models, and with none it is copied."""

    legs: Sequence[Leg]
    source: str = ""  # as the caller wrote them, or "" if nobody said
    target: str = ""
    glossary: Glossary = field(default_factory=lambda: Glossary({}))
    n_best: int = 1
    links: bool = False

    @property
    def language(self) -> str:
        """Whose rules cut the source into sentences."""
        return base_language(self.source) or "en"

    def knows(self, character: str) -> bool:
        return not self.legs or self.legs[0].knows(character)

    def load(self, text: str) -> float:
        return self.legs[0].load(text) if self.legs else 0


class Offer(NamedTuple):
    model: LoadedModel
    pair: Pair


def default_model(source: str | None, target: str | None) -> str:
    if target is None:
        raise UsageError("say which language you want with --to (in Python: target), or name a model")
    pair = base_language(check_code(source or "en")), base_language(check_code(target))
    if pair[0] == pair[1]:
        raise UsageError(f"source and target are both {pair[0]}. Name the source with --from (in Python: source)")
    if pair in [("en", "de"), ("en", "fr"), ("en", "ro")]:
        return "google-t5/t5-small"
    return "Helsinki-NLP/opus-mt-{}-{}".format(*pair)


class Router:
    """`unnamed` has the languages that stand in for those that a model does not name."""

    def __init__(self, models: Sequence[LoadedModel], unnamed: Pair | None = None) -> None:
        self.models, self._found = models, dict[tuple[str | None, str | None], Sequence[Offer]]()
        self._named = [
            {
                replace(p, source=p.source or unnamed.source, target=p.target or unnamed.target) if unnamed else p: p
                for p in model.checkpoint.pairs
            }
            for model in models
        ]

    @property
    def pairs(self) -> list[Pair]:
        return [pair for pairs in self._named for pair in pairs]

    def find(self, source: str | None, target: str | None) -> Sequence[Offer]:
        """A model for each leg."""
        if (source, target) not in self._found:
            if len(self._found) > 1024:  # a server's callers may spell languages in any number of ways
                self._found = {}
            return self._found.setdefault((source, target), [self._nearest(source, target)])
        return self._found[source, target]

    def serves(self, source: str | None, target: str | None) -> bool:
        try:
            return bool(self.find(source, target))
        except HeedfulError:
            return False

    def _nearest(self, source: str | None, target: str | None) -> Offer:
        """In script and region. Among equals, the first model."""

        def remoteness(pair: Pair) -> list[int]:
            sides = (target, pair.target), (source, pair.source)
            return [distance(asked, known) if asked and known else UNNAMED for asked, known in sides]

        fitting = [(n, pair) for n, pairs in enumerate(self._named) for pair in fitting_pairs([*pairs], source, target)]
        if len(self.models) > 1 and fitting:
            index, pair = min(fitting, key=lambda each: remoteness(each[1]))
        else:
            index, pair = 0, choose_pair(self.pairs, source, target, self.models[0].name)
        return Offer(self.models[index], self._named[index][pair])

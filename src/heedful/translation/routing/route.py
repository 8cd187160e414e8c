"""All that a call does to a text in one language."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any

from heedful.core.languages import base_language
from heedful.core.results import TranslationWarning
from heedful.text.glossary import Glossary
from heedful.translation.leg import Leg

if TYPE_CHECKING:
    from heedful.translation.memory.memory import Memory


class LegsOnDemand(Sequence[Leg]):
    """Their models are loaded when the first is needed, which with a memory may be never."""

    def __init__(self, count: int, load: Callable[[], Sequence[Leg]]) -> None:
        self._count, self._load = count, cache(load)

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, index: Any) -> Any:
        return self._load()[index]

    def __iter__(self) -> Iterator[Leg]:
        return iter(self._load())


@dataclass(frozen=True, eq=False)
class Route:
    """With two legs a text passes through two models, and with none it is copied."""

    legs: Sequence[Leg]
    source: str = ""  # as the caller wrote them, or "" if nobody said
    target: str = ""
    glossary: Glossary = field(default_factory=lambda: Glossary({}))
    n_best: int = 1
    links: bool = False
    note: TranslationWarning | None = None  # for every text that takes it
    memory: "Memory | None" = None

    @property
    def models(self) -> list[str]:
        return [leg.model.name for leg in self.legs]

    @cached_property
    def language(self) -> str:
        """Whose rules cut the source into sentences."""
        return base_language(self.source) or "en"

    @property
    def knows(self) -> Callable[[str], bool]:
        return self.legs[0].knows if self.legs else lambda _: True

    def is_common(self, word: str) -> bool:
        return bool(self.legs) and self.legs[0].is_common(word)

    def load(self, text: str) -> float:
        return self.legs[0].load(text) if self.legs else 0

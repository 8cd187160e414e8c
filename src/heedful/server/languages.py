"""The languages that are served, and what they are called."""

from collections.abc import Sequence
from functools import cache, lru_cache

from heedful.core.errors import UsageError
from heedful.core.languages import Pair, base_language, english_name, fitting_pairs, is_same, standard_code


def name_of(code: str) -> str:
    variety = code.partition("-")[2]
    return english_name(code) + (f" ({variety})" if variety else "")


class ServedLanguages:
    def __init__(self, pairs: Sequence[Pair]) -> None:
        self._pairs = pairs
        self.serves = lru_cache(1024)(lambda source, target: bool(fitting_pairs(pairs, source, target)))
        self.accepts = lru_cache(1024)(self._accepts)
        self.sources_of = lru_cache(1024)(self._sources_of)
        code, targets = cache(standard_code), dict[str, dict[str, None]]()
        for pair in pairs:
            for language in filter(None, (pair.source, pair.target)):
                targets.setdefault(code(language), {})
            if pair.source and pair.target:
                targets[code(pair.source)][code(pair.target)] = None
        self.targets_of = {source: list(each) for source, each in targets.items()}
        self.sources = [source for source, each in targets.items() if each]
        self.targets = list(dict.fromkeys(target for each in targets.values() for target in each))

    def _accepts(self, source: str, target: str) -> bool:
        """A text that is in the target language already comes back as it is."""
        return (is_same(source, target) and self.knows(source)) or self.serves(source or None, target)

    def _sources_of(self, target: str) -> list[str]:
        """Empty if the target is served only by a model that does not name its sources."""
        pairs = fitting_pairs(self._pairs, None, target)
        if not pairs and not self.knows(target):
            raise self.unserved(target)
        return list(dict.fromkeys(base_language(pair.source) for pair in pairs if pair.source))

    def knows(self, code: str) -> bool:
        return base_language(code) in map(base_language, self.targets_of)

    def unserved(self, asked: str) -> UsageError:
        offers = [f"{source} to {', '.join(self.targets_of[source][:20])}" for source in self.sources[:5]]
        return UsageError(f"{asked:.80} is not supported. This server translates {'; '.join(offers) or 'other pairs'}")

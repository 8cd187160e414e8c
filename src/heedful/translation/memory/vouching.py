"""Which words of a sentence its near matches can speak for."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from heedful.text.bitext import without_codes
from heedful.text.scripts import length, word_pattern
from heedful.translation.memory.index import Example

SHORTEST = 3  # letters of a word that means something by itself
STEM = 5  # letters


def unvouched(sentence: str, translation: str, examples: Sequence[Example]) -> set[str]:
    """Those that no entry has, or whose entries mostly agree on no word that the translation has. In lower case."""
    units, written = [each.shelf.unit(each.entry) for each in examples], _stems(translation)
    entries = [(_stems(unit.source), _stems(unit.target) & written) for unit in units]

    def is_vouched(stem: str) -> bool:
        targets = [target for source, target in entries if stem in source]
        votes = Counter(each for target in targets for each in target)
        return bool(votes) and 2 * max(votes.values()) >= len(targets)

    return {word for word in _words(sentence) - _words(translation) if not is_vouched(word[:STEM])}


def _words(text: str) -> set[str]:
    words = word_pattern(text).findall(text.lower())
    return {word for word in words if word.isalpha() and length(word) >= SHORTEST}


@lru_cache(4096)
def _stems(text: str) -> frozenset[str]:
    bare = without_codes(text).replace("_", "").replace("&", "")  # a shortcut's sign may stand inside a word
    return frozenset(word[:STEM] for word in _words(bare))

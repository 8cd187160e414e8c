"""Which words of a sentence its near matches can speak for."""

import re
from collections.abc import Sequence

from heedful.text.scripts import is_latin, length, word_pattern
from heedful.translation.memory.index import Example

SHORTEST = 3  # letters of a word that means something by itself
STEM = 5  # letters

_LATIN_WORD = re.compile(rf"\b[^\W\d_]{{{SHORTEST},}}\b")


def unvouched(sentence: str, translation: str, examples: Sequence[Example]) -> set[str]:
    """Those that no entry has, or whose entries mostly agree on no word that the translation has. In lower case."""
    entries = [(_bare(index.source(entry)), _bare(index.target(entry))) for index, entry, _ in examples]
    written = _words(translation)
    stems = {word[:STEM] for word in written}

    def is_vouched(stem: str) -> bool:
        targets = [target for source, target in entries if stem in source]
        all_of_them = "\n".join(targets)
        shared = (each for each in stems if each in all_of_them)
        return any(2 * sum([each in target for target in targets]) >= len(targets) for each in shared)

    return {word for word in _words(sentence) - written if not is_vouched(word[:STEM])}


def _words(text: str) -> set[str]:
    if is_latin(text):
        return set(_LATIN_WORD.findall(text.lower()))
    return {word for word in word_pattern(text).findall(text.lower()) if word.isalpha() and length(word) >= SHORTEST}


def _bare(text: str) -> str:
    return text.lower().replace("_", "").replace("&", "")  # a shortcut's sign may stand inside a word

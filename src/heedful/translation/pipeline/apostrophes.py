"""In an ICU message an apostrophe quotes the brace, tag or # after it, and in Java's it quotes whatever follows."""

from collections.abc import Sequence

from heedful.core.patterns import lazy_pattern
from heedful.text.masking import MASK, Masked
from heedful.text.parts import as_string
from heedful.translation.pipeline.rendering import Stretch, Word

DOUBLED = lazy_pattern(rf"(?<=[\w{MASK}])''(?=\w)|(?<!')''(?={MASK})|(?<={MASK})''(?!')")
_JAVA_ARGUMENT = lazy_pattern(r"\{\d+[,}]")


def settle_apostrophes(masked: Masked, stretches: Sequence[Stretch]) -> None:
    """The model's are doubled if the source's are. Otherwise they turn typographic, which no syntax reads."""
    doubles = "''" in masked.text and bool(DOUBLED.search(masked.text))
    if not (doubles or masked.items or masked.pairs):
        return
    is_exposed = None
    for stretch in stretches:
        for rendering in [stretch.rendering, *stretch.rendering.others] if stretch.rules else ():
            words = rendering.words
            if not (lone := [n for n, word in enumerate(words) if word.text == "'" and not _is_half(words, n)]):
                continue
            is_exposed = _any_may_quote(masked) if is_exposed is None else is_exposed
            if doubles or is_exposed or any(_quotes(masked, stretch.start, words[n + 1 : n + 2]) for n in lone):
                for n in lone:
                    opens = (words[n].gap or not n) and n != lone[-1]
                    words[n].text = "''" if doubles else "‘" if opens else "’"


def _is_half(words: Sequence[Word], index: int) -> bool:
    follows_one = index > 0 and not words[index].gap and words[index - 1].text == "'"
    return follows_one or any(word.gap + word.text == "'" for word in words[index + 1 : index + 2])


def _any_may_quote(masked: Masked) -> bool:
    """A tag may land after any word. A source with {0} and a lone apostrophe of its own is not Java's."""
    if any(pair.open.is_text for pair in masked.pairs):
        return True
    texts = (as_string(item.parts) for item in masked.items.values())
    return "'" not in masked.text and any(map(_JAVA_ARGUMENT.match, texts))


def _quotes(masked: Masked, start: int, following: Sequence[Word]) -> bool:
    """With nothing after it, it may stand before the brace that ends a branch."""
    if not following:
        return True
    item = following[0].item
    return item is not None and as_string(masked.items[start + item].parts).startswith(("{", "<", "#"))

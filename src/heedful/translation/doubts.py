"""Which words of a translation to point out to its reader."""

import re

from heedful.core.errors import UntranslatableError
from heedful.core.results import Sentence
from heedful.decoding.runner import Job
from heedful.text.scripts import link_words
from heedful.translation.confidence import word_doubts
from heedful.translation.routing import Route

DOUBTFUL_WORD = 0.6  # chosen on TICO-19 (benchmarks/doubts.py)


def doubtful_words(sentence: Sentence, route: Route, least: float = DOUBTFUL_WORD) -> Job[set[int]]:
    """Their places, as links count them. Numbers, copies and glossary terms were not the model's choice."""
    if not route.legs or sentence.origin != "model" or not sentence.tokens:
        return set()
    source, text = (each.capitalize() if each.isupper() else each for each in (sentence.source, sentence.text))
    *earlier, last = route.legs
    terms = [term.target for term in route.glossary.find(source, route.language)]
    settled = {word for each in [source, *terms] for word in _words(each)}
    try:
        for leg in earlier:
            source = (yield from leg.attempts(source, 1))[0].text
        doubts = yield from word_doubts(last, source, text)
    except UntranslatableError:  # with its addresses spelt out, it is too long for the model
        return set()
    words = enumerate(zip(link_words(text), doubts, strict=True))
    return {place for place, (word, doubt) in words if doubt > least and not settled.issuperset(_words(word))}


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", text.casefold())

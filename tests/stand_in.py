"""Models that need no weights: one that only marks its input, and one that misbehaves on purpose."""

import random
import re
from types import SimpleNamespace

import numpy as np

from heedful.core.language_rules import rules_of
from heedful.decoding.protocol import SearchSettings
from heedful.decoding.runner import run
from heedful.formats.registry import open_document
from heedful.text.glossary import Glossary
from heedful.text.parts import Segment, as_string
from heedful.translation.leg import Attempt
from heedful.translation.pipeline.segment import translate_segment
from heedful.translation.routing import Route


def marked(text, kind, source="en", target="de"):
    document = open_document(text, kind, "doc", source, target)
    return document.render([("«", *segment.parts, "»") for segment in document.segments])


class StandIn:
    """`write` turns a list of words into a list of (word, the place of the word that it came from)."""

    source, target, target_rules, ratio = "en", "de", rules_of("de"), 1.0
    settings, steering = SearchSettings(), None
    model = SimpleNamespace(name="stand-in")

    def __init__(self, write, glossary=None):
        self.write, self.glossary = write, Glossary(glossary or {})

    def knows(self, character):
        return character.isascii()

    writes = is_common = knows

    def load(self, text):
        return len(text) / 120

    def likelihoods(self, text, translations):
        yield []
        return [0.0] * len(translations)

    def attempts(self, text, at_least):
        yield []
        return [self._attempt(text) for _ in range(at_least)]

    def _attempt(self, text):
        words = self.write(text.split())
        written = " ".join(word for word, _ in words)

        def weigh(source, target):
            def places(whole, spans):
                return np.array([len(whole[: start + 1].split()) - 1 for start, _ in spans], int)

            origins = np.array([origin for _, origin in words], int)[places(written, target)]
            return (origins[:, None] == places(text, source)).astype(np.float32)

        return Attempt(written, -1.0, len(words), False, weigh)


def foreign(word):
    return word if re.search(r"\d", word) else re.sub("[a-z]+", lambda match: match[0] + "o", word)


def unruly(seed, **options):
    """It drops, doubles and reorders words."""
    choose = random.Random(seed)

    def write(words):
        written = [(foreign(word), n) for n, word in enumerate(words) for _ in range(choose.choice([0, 1, 1, 1, 2]))]
        return choose.sample(written, len(written)) if choose.random() < 0.5 else written

    return StandIn(write, **options)


def route_of(*models):
    return Route(models, "en", "de", models[0].glossary if models else Glossary({}), links=True)


def through(model, text, kind="lines", **options):
    route = model if isinstance(model, Route) else route_of(model)
    if kind == "lines":
        done = run(translate_segment(Segment((text,), **options), route))
        return as_string(done.parts), [warning.kind for warning in done.warnings]
    document = open_document(text, kind, "doc", "en", "de")
    return document.render([run(translate_segment(segment, route)).parts for segment in document.segments])

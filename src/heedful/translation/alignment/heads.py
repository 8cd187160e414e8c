"""Finds a model's alignment heads with no gold links, by experiment.

One word of a sentence is swapped for another. Target words that then vanish from the translation must have come from
it, so a good head links them to it. A good head also spreads over the source, rather than resting on a few words.
"""

import random
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from heedful.checkpoints.tokenizers import Tokenizer
from heedful.core.arrays import Floats
from heedful.core.languages import base_language
from heedful.text.scripts import link_words, word_share
from heedful.translation.alignment.links import Reading

MOST_HEADS = 6
NEAR_THE_BEST = 0.7  # share of the best head's score that a head needs to be chosen


def probe_sentences(language: str | None, tokenizer: Tokenizer, most_tokens: int) -> list[str]:
    sentences = _sentences(language, tokenizer)
    return [sentence for sentence in sentences if len(tokenizer.encode(sentence)) <= most_tokens] or ["a b"]


def has_probes(language: str | None) -> bool:
    return base_language(language or "") in _written()


def _written() -> dict[str, str]:
    import tomllib

    return tomllib.loads(Path(__file__).with_name("probes.toml").read_text("utf-8"))


def _sentences(language: str | None, tokenizer: Tokenizer) -> list[str]:
    """In the source language if we have it, and otherwise strung together from the vocabulary's common words."""
    if language and has_probes(language):
        return _written()[base_language(language)].strip().split("\n")
    pieces = [tokenizer.piece(token, target=False) for token in range(min(3000, tokenizer.size(target=False)))]
    words = [piece[1:] for piece in pieces if piece.startswith("▁") and piece[1:].isalpha()]
    words, choose = [word for word in words if len(word) > 3] or words or ["a", "b", "c"], random.Random(0).choices
    return [" ".join(choose(words, k=6)).capitalize() + "." for _ in range(48)]


def choose_readings(
    candidates: Sequence[Reading],
    sentences: Sequence[str],
    translate: Callable[[Sequence[str]], list[str]],
    weigh: Callable[[Sequence[str], Sequence[str]], list[Floats]],  # [candidates, target words, source words] for each
) -> list[Reading]:
    choose, sources = random.Random(0).choice, [link_words(sentence) for sentence in sentences]
    others = [word for words in sources for word in words[1:] if word.isalpha()] or ["a"]
    swaps = [(n, place) for n, words in enumerate(sources) for place in range(1, len(words)) if words[place].isalpha()]
    swapped = [" ".join([*sources[n][:place], choose(others), *sources[n][place + 1 :]]) for n, place in swaps]
    translations = translate(sentences)
    weights = weigh(sentences, translations)
    guesses = [each.argmax(2) for each in weights]  # [candidates, target words]

    hits = [np.ones(len(candidates), bool)]  # so that with no usable swap, the spread decides alone
    for (n, place), changed in zip(swaps, translate(swapped), strict=True):
        written, kept = link_words(translations[n]), link_words(changed)
        vanished = [index for index, word in enumerate(written) if word not in kept]
        if vanished and sum(word_share(written[index]) for index in vanished) <= 2:
            hits.append((guesses[n][:, vanished] == place).any(1))
    spread = [
        [len(set(guess)) / max(1, min(each.shape[1:])) for guess in by_candidate.tolist()]
        for each, by_candidate in zip(weights, guesses, strict=True)
    ]
    scores = np.mean(hits, 0) * np.mean(spread, 0)
    best = np.argsort(-scores, kind="stable")[:MOST_HEADS]
    return [candidates[index] for index in best if scores[index] >= NEAR_THE_BEST * scores.max()]

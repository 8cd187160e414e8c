"""All that happens once, before the first step: cleaning, the vocabulary, encoding and the first weights."""

import logging
import math
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, replace
from itertools import chain
from typing import Any

import torch

from heedful.checkpoints import Checkpoint, Tokens, save_checkpoint
from heedful.checkpoints.tokenizers import Tokenizer
from heedful.core.errors import HeedfulError, UsageError
from heedful.core.languages import Pair, choose_pair
from heedful.core.spec import Spec
from heedful.decoding.protocol import SearchSettings
from heedful.formats.corpora.corpus import read_corpus
from heedful.formats.corpora.pairs import Languages, TextPair
from heedful.nn import Transformer
from heedful.training import cleaning, sizing, vocabulary
from heedful.training.corpus import Encoded, write_corpus
from heedful.training.hardware import Hardware
from heedful.training.learner import new_model_weights
from heedful.training.request import Request
from heedful.training.store import Store
from heedful.training.validation import backend_for, score, weights_of

log = logging.getLogger(__name__)

MOST_VALIDATION_PAIRS = 3003  # the size of a news test set. Of a larger set, this many are scored

Watch = Callable[[Iterable[TextPair], str, int | None], Iterable[TextPair]]


class _Encoder:
    def __init__(self, tokenizer: Tokenizer, tokens: Tokens, prefix: str) -> None:
        self.tokenizer, self.end, self.prefix = tokenizer, tokens.end, prefix
        self.target_tokens = self.overlong = 0

    def __call__(self, pair: TextPair) -> Encoded:
        source = self.tokenizer.encode(self.tokenizer.prompt(self.prefix, pair[0]))
        return [*source, self.end], [*self.tokenizer.encode(pair[1], target=True), self.end]

    def those_within(self, pairs: Iterable[TextPair], limit: int) -> Iterator[Encoded]:
        for source, target in map(self, pairs):
            if max(len(source), len(target)) > limit:
                self.overlong += 1
            else:
                self.target_tokens += len(target)
                yield source, target


def prepare(request: Request, store: Store, hardware: Hardware, watch: Watch) -> dict[str, Any]:
    """Writes the encoded corpora and the starting model, and gives the plan."""
    recipe, init, languages = request.recipe, request.init, request.languages
    pairs = chain.from_iterable([read_corpus(files, languages) for files in request.train])
    text_file = store.work / "text.tsv"
    cleaned = cleaning.clean(watch(pairs, "Reading", None), _given_validation(request), recipe, text_file)
    work = sizing.work_of(recipe, hardware.cores)

    if init:
        pair, tokens, search = _tuned_pair(init, languages), init.tokens, init.search
        old_spec, old_weights = init.read_weights()
        init.check_fit(old_spec)
        tokenizer, spec, weights, letters, new_rows = vocabulary.add_letters(
            init.tokenizer, old_spec, old_weights, cleaned.pairs()
        )
        max_length = spec.max_length
    else:
        pair = Pair(source=languages.source, target=languages.target)
        tokens, search = vocabulary.TOKENS, SearchSettings()
        size = sizing.vocabulary_size(recipe, cleaned.characters, work)
        tokenizer = vocabulary.learn_vocabulary(cleaned.sample(vocabulary.SAMPLE_PAIRS * -(-size // 8000)), size)
        if tokenizer.size(target=False) > recipe.model.get("vocab_size", math.inf):
            log.info(f"vocab_size was raised to {tokenizer.size(target=False):,}, to hold the bytes and the letters.")
        max_length, letters, new_rows = recipe.model.get("max_length", max(Spec.max_length, recipe.max_tokens)), [], {}

    encode = _Encoder(tokenizer, tokens, pair.prefix)
    kept = watch(cleaned.pairs(), "Encoding", int(cleaned.kept.sum()))
    write_corpus(store.work / "train", encode.those_within(kept, min(recipe.max_tokens, max_length)))
    text_file.unlink()
    cleaned.dropped[cleaning.OVERLONG] += encode.overlong
    if not encode.target_tokens:
        raise cleaning.nothing_left(cleaned)
    validation = _scored_part(cleaned.validation, encode, max_length)
    write_corpus(store.work / "valid", map(encode, validation))
    log.info(cleaning.summary(cleaned))
    if len(validation) < len(cleaned.validation):
        log.info(f"Scoring {len(validation):,} of the validation pairs: the rest are too many or too long.")
    if letters:
        log.info(f"Added {len(letters)} letters to the vocabulary: {' '.join(letters[:60])}")

    search, before, began = replace(search, **recipe.search), None, time.monotonic()
    if init:
        original = replace(init, pairs=[pair], search=search)
        before = score(original, old_spec, backend_for(old_spec, old_weights, hardware), validation)
        spec = replace(spec, dropout=recipe.model.get("dropout", spec.dropout))
        recipe = replace(recipe, batch_tokens=recipe.batch_tokens or sizing.SIZES[0].batch_tokens, model={})
    else:
        recipe = sizing.sized(recipe, encode.target_tokens, work)
        spec = replace(Spec(**recipe.model), vocab_size=tokenizer.size(target=False), max_length=max_length)
        torch.manual_seed(recipe.seed)
        model = Transformer(spec)
        new_model_weights(model, recipe)
        weights = weights_of(model.state_dict())
    save_checkpoint(store.start, spec, weights, tokenizer, tokens, [pair], search)
    return {
        "recipe": asdict(recipe),
        "epoch_tokens": encode.target_tokens,
        "read": cleaned.read,
        "dropped": {reason: cleaned.dropped[reason] for reason in cleaning.REASONS},
        "new_rows": new_rows,
        "before": before,
        "before_seconds": time.monotonic() - began if init else 0.0,
        "validation": validation,
    }


def _given_validation(request: Request) -> list[TextPair] | None:
    if not request.valid:
        return None
    pairs = ((cleaning.tidy(s), cleaning.tidy(t)) for s, t in read_corpus(request.valid, request.languages))
    if whole := [(source, target) for source, target in pairs if source and target]:
        return whole
    raise HeedfulError(f"{request.valid[0]} has no translated pair. Give another, or none to have some held out")


def _scored_part(pairs: list[TextPair], encode: _Encoder, max_length: int) -> list[TextPair]:
    spread = pairs[:: -(-len(pairs) // MOST_VALIDATION_PAIRS)]
    if fitting := [pair for pair in spread if max(map(len, encode(pair))) <= max_length]:
        return fitting
    raise HeedfulError(f"every validation pair is longer than {max_length} tokens. Split them into sentences")


def _tuned_pair(init: Checkpoint, languages: Languages) -> Pair:
    if init.has_language_tags:
        raise HeedfulError(f"{init.name} is an M2M100 or NLLB model, which cannot be fine-tuned. Use T5 or OPUS-MT")
    try:
        prefix = choose_pair(init.pairs, *languages, init.name).prefix
    except UsageError:  # it has several that fit
        raise
    except HeedfulError:
        log.info(f"{init.name} does not translate {languages.source} to {languages.target} yet. That takes much text.")
        return init.new_pair(*languages)
    return Pair(source=languages.source, target=languages.target, prefix=prefix)

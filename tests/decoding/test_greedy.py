"""The engine's own greedy search against Python's, which is the definition."""

import os
import random
import sys
from dataclasses import replace

import numpy as np
import pytest
from helpers import backend_for, random_weights, tiny_spec

from heedful import Translator
from heedful.decoding.batch import Batch, Lane
from heedful.decoding.protocol import SearchSettings
from heedful.decoding.runner import run, together
from heedful.decoding.search import BeamSearch, Rules, attention_along

SHAPES = [
    {},
    {"recurrent_decoder": True, "blank_start": True, "attention_bias": True},
    {"norm_first": True, "norm": "rms", "positions": "relative", "scale_output": True, "gated": True},
    {"positions": "learned", "embedding_norm": True, "output_transform": True, "target_vocab_size": 50},
    {"attention": "window", "window": 4, "kv_heads": 1, "activation": "swish"},
]
HEADS = [(1, 1), (0, 0), (1, 0)]


class Stepped(BeamSearch):
    """A subclass is never handed to the back end."""


def model(precision="int8", threads=2, eagerness=1.0, **shape):
    spec = tiny_spec(output_bias=True, **shape)
    weights = random_weights(spec)
    weights["output_bias"][1] += eagerness
    return backend_for(precision, spec, weights, threads)


def sources(count):
    return [random.Random(n).choices(range(2, 40), k=1 + n % 23) for n in range(count)]


def outcome(search):
    attention = [attention_along(search.trail, len(each.tokens) + 1, each.row) for each in search.finished]
    return search.finished, [each.tobytes() for each in attention]


def assert_same(lane, arguments, **options):
    """Gives the searches that were left to the back end."""
    own, stepped = (
        run(together((lane, kind(*each, **options)) for each in arguments)) for kind in (BeamSearch, Stepped)
    )
    assert list(map(outcome, own)) == list(map(outcome, stepped))
    return own


@pytest.mark.parametrize("shape", SHAPES, ids=lambda shape: "-".join(shape))
@pytest.mark.parametrize(("precision", "threads"), [("int8", 1), ("int8", 3), ("float32", 2)])
def test_it_gives_the_same_bits(shape, precision, threads):
    lane = Lane(model(precision, threads, **shape), [4, 7], HEADS)
    rules = [Rules(0, 1, 60), Rules(0, 1, 60, lead=[5, 6])]
    arguments = [(s, rules[n % 2], SearchSettings(beam=1, max_length=2 + n % 19)) for n, s in enumerate(sources(50))]
    assert all(isinstance(search.trail, np.ndarray) for search in assert_same(lane, arguments))


@pytest.mark.parametrize("eagerness", [-50, 2, 50])
def test_blanks_and_the_limit_are_treated_alike(eagerness):
    lane, rules = Lane(model(eagerness=eagerness), (), HEADS), Rules(0, 1, 60, is_blank=lambda token: token % 4 != 0)
    arguments = [(s, rules, SearchSettings(beam=1, max_length=1 + n % 9)) for n, s in enumerate(sources(80))]
    searches = assert_same(lane, arguments)
    assert rules.known_blanks and any(isinstance(search.trail, list) for search in searches)
    assert {search.finished[0].cut for search in searches} >= {eagerness < 0}


@pytest.fixture
def tiny(portuguese):
    return Translator.load(source="en", target="pt")


@pytest.mark.parametrize("name", ["t5", "tiny"])
@pytest.mark.parametrize("exact", [False, True])
def test_a_real_model_with_its_screen_or_shortlist(request, name, exact):
    loaded = request.getfixturevalue(name).router.models[0]
    texts = ["translate English to German: " + text for text in ("Good morning!", "12 cats slept on the old roof.")]
    tokens = [[*loaded.tokenizer.encode(text), loaded.rules.end] for text in texts]
    arguments = [(each, loaded.rules, SearchSettings(beam=1, max_length=n)) for each in tokens for n in (4, 30)]
    assert_same(Lane(loaded.backend, loaded.banned, HEADS), arguments, exact=exact)


def test_a_bad_token_or_position_is_an_error():
    lane, rules = Lane(model(eagerness=-50)), Rules(0, 1, 60)
    for source, own in ([10**6], rules), ([-1], rules), ([3], replace(rules, longest=10**4)):
        with pytest.raises(IndexError):
            run(together([(lane, BeamSearch(source, own, SearchSettings(beam=1, max_length=10**4)))]))


def half_way(lane, count=200):
    batch, settings = Batch(lane), SearchSettings(beam=1, max_length=40)
    searches = [BeamSearch(source, Rules(0, 1, 60), settings) for source in sources(count)]
    for search in searches:
        batch.add(search)
    return batch, searches, batch.step()


def to_the_end(batch, searches, over):
    while batch:
        over += batch.step()
    return {searches.index(search): search.finished for search in over}


def test_a_patient_caller_gets_the_same_results_many_at_a_time():
    lane = Lane(model(threads=1))
    expected, (batch, searches, over), runs = to_the_end(*half_way(lane)), half_way(lane), []
    while batch:
        runs.append(batch.step(patient=True))
    assert to_the_end(batch, searches, over + [search for run in runs for search in run]) == expected
    assert max(map(len, runs)) > 10


def test_some_may_leave_and_the_batch_may_be_dropped_while_the_helpers_work():
    lane = Lane(model(threads=3, eagerness=-50))
    expected = to_the_end(*half_way(lane))
    batch, searches, over = half_way(lane)
    batch.remove(set(searches[100::2]))
    assert to_the_end(batch, searches, over) == {n: each for n, each in expected.items() if n < 100 or n % 2}
    for _ in range(5):
        assert len(half_way(Lane(model(threads=3, eagerness=-50)))[0])


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
def test_a_forked_child_finishes_the_batch_that_was_running():
    lane = Lane(model(threads=3, eagerness=-50))
    expected, running = to_the_end(*half_way(lane)), half_way(lane)
    if not (child := os.fork()):
        try:
            os._exit(to_the_end(*running) != expected)
        finally:
            os._exit(2)
    assert to_the_end(*running) == expected
    assert os.waitpid(child, 0)[1] == 0

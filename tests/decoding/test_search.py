import itertools

import numpy as np
import pytest
import torch
from helpers import backend_for, finish, random_weights, tiny_spec

from heedful.decoding.batch import Batch, Lane
from heedful.decoding.protocol import SearchSettings
from heedful.decoding.sampling import Generation, Sampling
from heedful.decoding.search import BeamSearch, Rules, Scoring
from heedful.nn.backend import build_model

START, END = 0, 1
RULES = Rules(start=START, end=END, longest=79)
KINDS = ["torch", "float32", "int8"]


def model_that_ends(seed=0, eagerness=1.5, vocab_size=41, **bias):
    spec = tiny_spec(vocab_size=vocab_size, output_bias=True, tie_output=False)
    weights = random_weights(spec, seed)
    weights["output_bias"][END] += eagerness
    for token, amount in bias.items():
        weights["output_bias"][int(token[1:])] += amount
    return spec, weights


def random_sources(count, seed=0):
    random = np.random.default_rng(seed)
    return [random.integers(2, 41, random.integers(1, 30)).tolist() for _ in range(count)]


def search(backend, sources, rules=RULES, banned=(), **settings):
    searches = [BeamSearch(source, rules, SearchSettings(**settings)) for source in sources]
    return [each.finished for each in finish(backend, searches, banned)]


@pytest.mark.parametrize("kind", ["torch", "float32"])
@pytest.mark.parametrize("alpha", [0, 0.6, 3])
@pytest.mark.parametrize("seed", range(3))
def test_a_wide_beam_finds_what_exhaustive_search_finds(kind, alpha, seed):
    spec, weights = model_that_ends(seed, eagerness=0, vocab_size=5)
    model, source, scores = build_model(spec, weights), [2, 4, 3, END], {}
    for length in range(1, 5):
        targets = list(itertools.product([2, 3, 4], repeat=length))
        logits = model(torch.tensor([source] * len(targets)), torch.tensor([[START, *each] for each in targets]))
        for tokens, log_p in zip(targets, logits.log_softmax(-1), strict=True):
            total = log_p[range(length + 1), [*tokens, END]].sum().item()
            scores[tokens] = total / ((5 + length + 1) / 6) ** alpha
    rules = Rules(start=START, end=END, longest=79)
    backend = backend_for(kind, spec, weights)
    (found,) = search(backend, [source], rules, [START], beam=128, n_best=5, max_length=4, length_penalty=alpha)
    assert [hypothesis.tokens for hypothesis in found] == sorted(scores, key=scores.get, reverse=True)[:5]
    assert [each.score for each in found] == pytest.approx([scores[each.tokens] for each in found], abs=1e-4)


@pytest.mark.parametrize("kind", KINDS)
def test_a_score_equals_its_rescoring(kind):
    backend, sources = backend_for(kind, *model_that_ends()), random_sources(12)
    results = search(backend, sources, n_best=4, max_length=6, length_penalty=2)
    pairs = [(source, each) for source, found in zip(sources, results, strict=True) for each in found]
    assert len(pairs) == 48 and {each.cut for _, each in pairs} == {True, False}
    rescored = finish(backend, [Scoring(source, [each.tokens], RULES) for source, each in pairs])
    expected = pytest.approx([each.score for _, each in pairs], abs=1e-4 if kind == "torch" else 1e-12)
    assert [scoring.hypotheses(2)[0].score for scoring in rescored] == expected


@pytest.mark.parametrize("lead", [(), (7,)])
def test_targets_that_are_scored_together_share_rows_and_keep_their_scores(lead):
    backend, rules = backend_for("int8", *model_that_ends()), Rules(START, END, 79, lead)
    for targets in [[5, 6, 7], [5, 6, 8, 9], [5, 6], [5, 6, 7], [4], []], [[3, 3], [3, 3, 3]]:
        together, *singles = finish(backend, [Scoring([3, 4], t, rules) for t in (targets, *zip(targets))])
        assert together.totals == [single.totals[0] for single in singles]
    assert Scoring([3], [[5, 6], [5, 7]], rules).tokens == [START]


def test_stopping_early_saves_steps_and_changes_nothing():
    class NeverStops(BeamSearch):
        hopeless = property(lambda self: -np.inf, lambda self, value: None)

    backend = backend_for("int8", *model_that_ends())
    for n_best in (1, 3):
        settings = SearchSettings(n_best=n_best)
        early, late = (
            finish(backend, [kind(source, RULES, settings) for source in random_sources(30)])
            for kind in (BeamSearch, NeverStops)
        )
        assert [each.finished for each in early] == [each.finished for each in late]
        assert sum(each.length for each in early) < sum(each.length for each in late) / 2


@pytest.mark.parametrize("beam", [1, 4])
def test_the_empty_string_never_wins(beam):
    rules = Rules(start=START, end=END, longest=79, is_blank=lambda token: token == 2)
    backend = backend_for("float32", *model_that_ends(eagerness=40, t2=20))  # it wants to end, or else write a space
    for max_length in (1, 5):
        for found in search(backend, random_sources(5), rules, beam=beam, n_best=beam, max_length=max_length):
            assert len(found) == beam and all(set(each.tokens) - {2} for each in found)


def test_the_limit_is_the_source_plus_fifty_within_the_models_positions():
    backend = backend_for("int8", *model_that_ends(eagerness=-50))
    found = search(backend, [[5] * 3, [5] * 20, [5] * 60])
    assert [(len(best.tokens), best.cut) for (best,) in found] == [(53, True), (70, True), (79, True)]


@pytest.mark.parametrize("kind", ["int8", "float32"])
def test_results_are_identical_in_any_batch_order_and_thread_count(kind):
    model, sources = model_that_ends(eagerness=0.5), random_sources(60)
    settings = [SearchSettings(beam=1 + n % 5, n_best=1 + n % 5 // 2, max_length=4 + n % 9) for n in range(60)]
    alone = backend_for(kind, *model, threads=1)
    expected = [finish(alone, [BeamSearch(s, RULES, o)])[0].finished for s, o in zip(sources, settings, strict=True)]
    for threads, rows in [(1, 7), (2, 500), (5, 40)]:
        backend = backend_for(kind, *model, threads=threads)
        backend.batch_rows = rows
        order = np.random.default_rng(rows).permutation(60)
        searches = [BeamSearch(sources[n], RULES, settings[n]) for n in order]
        finish(backend, [Scoring([3, 4], [[5] * 9], RULES), *searches])
        assert [each.finished for each in searches] == [expected[n] for n in order]


def test_a_sentence_joins_and_leaves_while_a_longer_one_runs():
    batch = Batch(Lane(backend_for("int8", *model_that_ends(eagerness=-50))))
    long, short = (BeamSearch([3, 4], RULES, SearchSettings(max_length=n)) for n in (30, 2))
    batch.add(long)
    assert batch.step() == batch.step() == []
    batch.add(short)
    assert [batch.step() for _ in range(3)] == [[], [], [short]] and len(batch) == 1


def test_a_neighbour_that_wants_the_distribution_leaves_a_beam_as_it_was():
    backend, source = backend_for("int8", *model_that_ends(eagerness=0.5)), [3, 4, 5]
    (alone,) = finish(backend, [BeamSearch(source, RULES, SearchSettings(n_best=3))])
    drawn = Generation(source, RULES.start, [], 70, Sampling(temperature=1.0, seed=0), None)
    beside, _ = finish(backend, [BeamSearch(source, RULES, SearchSettings(n_best=3)), drawn])
    assert beside.finished == alone.finished and len(drawn.written) == 70

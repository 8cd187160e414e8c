"""What the search and the engine leave out unless `exact` is asked for."""

import math

import pytest
from sacrebleu.metrics import CHRF

from heedful import Translator
from heedful.decoding.protocol import MARGIN, SearchSettings
from heedful.decoding.search import BeamSearch, Rules
from heedful.engine.backend import EngineDecoder
from heedful.translation.alignment.heads import probe_sentences

END = 1


def after(*steps, exact=False, **settings):
    """Each step gives each row's offers, as tokens with their log-probabilities."""
    search = BeamSearch([5, 6], Rules(start=0, end=END, longest=50), SearchSettings(**settings), exact=exact)
    for rows in steps:
        search.advance([list(row) for row in rows], [list(row.values()) for row in rows], [])
    return search


def beams(search):
    return [tokens for _, tokens, _ in search.beams]


def test_a_beam_that_is_far_behind_is_dropped():
    first = [{5: -1, 6: -1 - 0.9 * MARGIN, 7: -1 - 1.1 * MARGIN, 8: -9}]
    assert beams(after(first)) == [(5,), (6,)]
    for thorough in {"exact": True}, {"n_best": 2}, {"beam": 5}:
        search = after(first, **thorough)
        assert beams(search) == [(5,), (6,), (7,), (8,)] and not search.rough


def test_beams_that_end_alike_are_merged():
    steps = [{5: -1, 6: -1.1}], [{7: 0}, {7: 0}], [{8: 0}, {8: 0}]
    assert beams(after(*steps[:2])) == [(5, 7), (6, 7)]
    assert beams(after(*steps)) == [(5, 7, 8)]
    assert beams(after(*steps, exact=True)) == [(5, 7, 8), (6, 7, 8)]


def test_a_longer_translation_may_still_win_by_the_length_penalty():
    steps = [{5: -10}], [{END: -0.1, 6: -0.5}], [{7: -1}], [{END: -1}]
    assert after(*steps, length_penalty=1.4).finished[0].tokens == (5, 6, 7)
    assert not after(*steps[:3], length_penalty=0).tokens


def test_a_row_that_may_need_an_unlikely_token_is_not_rough():
    assert not after().rough and after([{5: -1}]).rough and not after([{5: -1}], max_length=1).rough


@pytest.fixture(scope="module")
def lines(t5):
    return probe_sentences("en", t5.router.models[0].tokenizer, 100)[:24]


@pytest.fixture
def rows(monkeypatch):
    """For each step, its rows and how many of them are rough."""
    counts, step = [], EngineDecoder.step

    def counted(self, handles, parents, tokens, want):
        counts.append((len(handles), len(want.rough_rows)))
        return step(self, handles, parents, tokens, want)

    monkeypatch.setattr(EngineDecoder, "step", counted)
    return counts


def test_a_real_model_does_far_less_work_for_nearly_the_same_text(t5, lines, rows):
    exact = t5.translate(lines, raw=True, exact=True)
    all_rows, rough = map(sum, zip(*rows, strict=True))
    rows.clear()
    quick = t5.translate(lines, raw=True)
    assert not rough and sum(count for count, _ in rows) < 0.55 * all_rows
    assert CHRF().corpus_score([each.text for each in quick], [[each.text for each in exact]]).score > 90
    assert [each.sentences[0].score for each in exact[:3]] == t5.score(lines[:3], [each.text for each in exact[:3]])


def test_the_screen_keeps_a_real_models_greedy_choices_and_raises_its_scores_a_little(t5, lines):
    exact, quick = (t5.translate(lines, raw=True, beam=1, exact=each) for each in (True, False))
    assert [each.text for each in quick] == [each.text for each in exact]
    gains = [a.sentences[0].score - b.sentences[0].score for a, b in zip(quick, exact, strict=True)]
    assert min(gains) > 0 and max(gains) < math.log(2)


def test_shortcuts_depend_on_neither_the_batch_nor_the_threads(t5, lines):
    alone = Translator.load(target="de", threads=1)
    assert t5.translate(lines[:8]) == [alone.translate([line])[0] for line in lines[:8]]

"""Attention as data, and the word links that come from it."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch
from folders import save_marian, save_t5
from helpers import SENTENCES, T5_SMALL, assert_refused, heedful
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from heedful import HeedfulError, Translator
from heedful.checkpoints import open_checkpoint
from heedful.engine.backend import EngineDecoder
from heedful.translation import calibration
from heedful.translation.alignment.offsets import Offsets

REVERSER = Path(__file__).parents[1] / "samples/model-v1"


@pytest.mark.parametrize("backend", ["native", "torch"])
@pytest.mark.parametrize("family", ["t5", "marian"])
def test_weights_match_transformers(marian, family, backend):
    model, prefix = (T5_SMALL, "translate English to German: ") if family == "t5" else (marian, "")
    reference = AutoModelForSeq2SeqLM.from_pretrained(model, attn_implementation="eager")
    tokenizer, translation = AutoTokenizer.from_pretrained(model), "Das Tier war zu müde."
    ids = tokenizer(prefix + SENTENCES[0], text_target=translation, return_tensors="pt")
    with torch.no_grad():
        expected = reference(**ids, output_attentions=True)
    ours = Translator.load(model, target="de", backend=backend, precision="float32").inspect(SENTENCES[0], translation)
    for kind in ("encoder", "decoder", "cross"):
        np.testing.assert_allclose(getattr(ours, kind), torch.cat(expected[f"{kind}_attentions"]), atol=1e-4)
    assert [token.piece for token in ours.source_tokens] == tokenizer.convert_ids_to_tokens(ids.input_ids[0])


def test_the_models_own_translation_is_read_as_if_it_were_given(t5):
    own = t5.inspect(SENTENCES[0])
    given = t5.inspect(SENTENCES[0], own.target)
    assert own.target == t5.translate(SENTENCES[:1])[0].text and own.target_tokens == given.target_tokens
    assert np.array_equal(own.cross, given.cross)


@pytest.mark.parametrize("translation", [None, "Dr. Li ist hier.  Sie schläft:\n- Danke"])
def test_several_sentences_are_read_one_at_a_time(t5, translation):
    sentences = ["Dr. Li is here.", "She is sleeping:", "- Thank you"]
    given = ["Dr. Li ist hier.", "Sie schläft:", "- Danke"] if translation else [None] * 3
    whole, row, column = t5.inspect("{} {}\n{}".format(*sentences), translation), 0, 0
    for alone in map(t5.inspect, sentences, given):
        rows, columns = alone.cross.shape[2:]
        assert np.array_equal(whole.cross[..., row : row + rows, column : column + columns], alone.cross)
        for ours, own in zip(whole.target_tokens[row:], alone.target_tokens, strict=False):
            assert whole.target[ours.start : ours.end] == alone.target[own.start : own.end]
        row, column = row + rows, column + columns
    assert (row, column) == whole.cross.shape[2:] == (len(whole.target_tokens), len(whole.source_tokens))
    np.testing.assert_allclose(whole.encoder.sum(-1), 1, atol=1e-3)
    assert [label.get_text() for label in whole.figure("cross").axes[0].get_yticklabels()].count("</s>") == 3


def test_sentences_that_cannot_be_paired_are_read_as_one_and_a_book_is_refused(t5, caplog):
    assert t5.inspect("Yes. It is late.", "Ja, es ist spät.").encoder[..., 0, -1].all()
    assert "2 sentences and its translation 1" in caplog.text
    with pytest.raises(HeedfulError, match="the limit is 20,000"):
        t5.inspect("Yes. " * 5000)


def test_tokens_know_their_characters(t5):
    text = " The  ﬁrst café… 🥖 ok"
    shown = [text[token.start : token.end] for token in t5.inspect(text, "x").source_tokens]
    assert shown == [""] * 5 + ["The", "ﬁrst", "café", "…", "🥖", "🥖", "o", "ok", ""]


@pytest.mark.parametrize("make", [lambda _: T5_SMALL, lambda _: REVERSER, save_t5, save_marian])
def test_spans_cover_the_text_in_order_whether_it_was_read_or_written(tmp_path, make):
    tokenizer, choose = open_checkpoint(make(tmp_path)).tokenizer, np.random.default_rng(0).choice
    for _ in range(100):
        text = " ".join(choose(["a", "Tier", "müde,", "🥖", "Öl", "b7", "東京", "(c)"], 5))
        tokens = tokenizer.encode(text, target=True)
        written = tokenizer.decode(tokens)
        for whole, spans in [
            (text, Offsets(tokenizer).read(text, text, target=True)),
            (written, Offsets(tokenizer).written(tokens, written)),
        ]:
            assert len(spans) == len(tokens) and [start for start, _ in spans] == sorted(start for start, _ in spans)
            covered = {place for start, end in spans for place in range(start, end)}
            assert covered == {place for place, character in enumerate(whole) if character != " "}


def test_nothing_is_watched_unless_links_are_asked_for(t5, monkeypatch):
    step, asked = EngineDecoder.step, []
    monkeypatch.setattr(EngineDecoder, "step", lambda *given: asked.extend(given[-1].heads) or step(*given))
    assert t5.translate(SENTENCES[:1], raw=True)[0].sentences[0].links is None and not asked
    assert t5.translate(SENTENCES[:1], links=True)[0].sentences[0].links and asked


@pytest.mark.parametrize(
    ("target", "text", "translation", "expected"),
    [
        ("fr", "the red house is old", "la maison rouge est vieille", "0-0 1-2 2-1 3-3 4-4"),
        ("de", "I have bought a car", "ich habe ein Auto gekauft", "0-0 1-1 2-4 3-2 4-3"),
        ("ro", "she has a black cat", "ea are o pisică neagră", "0-0 1-1 2-2 3-4 4-3"),
    ],
)
def test_links_follow_reordered_words(t5, target, text, translation, expected):
    (links,) = t5.align([(text, translation)], target=target)
    assert " ".join(f"{i}-{j}" for i, j in links) == expected


@pytest.mark.parametrize("backend", ["native", "torch"])
def test_heads_are_found_for_a_model_that_was_trained_here(backend):
    (links,) = Translator.load(REVERSER, backend=backend).align([("a b c d e", "e d c b a")])
    assert links == [(0, 4), (1, 3), (2, 2), (3, 1), (4, 0)]


def test_a_translations_links_are_those_of_aligning_it_and_change_nothing(t5):
    results = t5.translate(SENTENCES, links=True)
    assert [result.text for result in results] == [result.text for result in t5.translate(SENTENCES)]
    assert results == [t5.translate([sentence], links=True)[0] for sentence in SENTENCES]
    results = t5.translate(SENTENCES, links=True, raw=True)
    aligned = t5.align((sentence, result.text) for sentence, result in zip(SENTENCES, results, strict=True))
    assert list(aligned) == [result.sentences[0].links for result in results]


def test_heads_are_chosen_once_and_again_if_the_cache_is_damaged(marian, tmp_path, monkeypatch):
    choose, calls = calibration.choose_readings, []
    monkeypatch.setenv("HEEDFUL_CACHE", str(tmp_path))
    monkeypatch.setattr(calibration, "choose_readings", lambda *given: calls.append(1) or choose(*given))

    def links():
        return list(Translator.load(marian).align([(SENTENCES[0], "Das Tier war zu müde.")]))

    first = links()
    assert links() == first and len(calls) == 1
    next((tmp_path / "heads").iterdir()).write_text("[[99, 0, 0]]")
    assert links() == first and len(calls) == 2


def test_align_gives_a_line_for_each_line_and_names_a_malformed_one():
    lines = "red house ||| maison rouge\r\n\n ||| seul\nalone |||\n"
    assert heedful("align", "--from", "en", "--to", "fr", stdin=lines.encode()).stdout == "0-1 1-0\n\n\n\n"
    done = heedful("align", "--to", "fr", stdin=b"red ||| rouge\nno separator\n")
    assert_refused(done, "line 2", "source ||| target")
    assert done.stdout == "0-0\n"


def test_json_carries_links():
    done = heedful("translate", "--to", "de", "--json", "Good morning.")
    assert json.loads(done.stdout)["sentences"][0]["links"] == [[0, 0], [1, 1]]

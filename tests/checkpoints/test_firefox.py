"""Mozilla's files: against native Marian, on both back ends, damaged, and through all that a translator does."""

import gzip
import json
import shutil
import struct
from dataclasses import replace

import numpy as np
import pytest
from firefox import save_firefox
from helpers import SENTENCES, backend_for, stepped

from heedful import HeedfulError, Translator
from heedful.checkpoints import marian_file, open_checkpoint, save_checkpoint
from heedful.checkpoints.export import export_checkpoint
from heedful.checkpoints.families.firefox import begin_opening
from heedful.checkpoints.tokenizers import sentencepiece
from heedful.translation.backends import Runtime
from heedful.translation.calibration import ratio_of, readings_of
from heedful.translation.model import LoadedModel

MODEL = "model.ende.intgemm.alphas.bin"
# What native Marian (bergamot 0.4.5, by benchmarks/marian_peer.py) wrote with the same weights, in float32.
MARIAN_WROTE = [
    (
        {},
        "iedBchlosehyYodss bleionononon",
        "öööiedzlreere!GanananananananpppppSSSiiionzl Gldihananananed W, wpllbrBücionchYingldldre wße Wßeic W",
    ),
    (
        {"two_vocabularies": True, "decoder_layers": 4, "gzipped": True},
        "z Ti Dasdi w gerüßem ge ge ge ge ge ge müdesch",
        "WßeuczzzWße Wßerüßerüßezzzizzzzz sch schch sch sch sch sch sch schwss schwarum sch sch sch Bücherei ",
    ),
]


@pytest.fixture(scope="module")
def portuguese(firefox_files):
    return Translator.load(firefox_files / "en-pt", threads=1)


@pytest.fixture
def folder(tmp_path):
    return save_firefox(tmp_path / "model")


@pytest.mark.parametrize("backend", ["native", "torch"])
@pytest.mark.parametrize("recorded", MARIAN_WROTE, ids=["one vocabulary", "two"])
def test_random_weights_write_what_marian_wrote(random_firefox, recorded, backend):
    shape, *expected = recorded
    translator = Translator.load(random_firefox(**shape), backend=backend, precision="float32", raw=True)
    for ours, theirs in zip(translator.translate(SENTENCES[1:3]), expected, strict=True):
        assert ours.text[: len(theirs)] == theirs  # Marian stops at twice the source's length


def test_float32_files_hold_the_same_model(random_firefox):
    int8, float32 = (open_checkpoint(random_firefox(float32=wide)).read_weights()[1] for wide in (False, True))
    np.testing.assert_equal(int8, float32)


def test_real_weights_agree_on_both_back_ends(firefox_files):
    checkpoint = open_checkpoint(firefox_files / "pt-en")
    spec, weights = checkpoint.read_weights()
    source = [*checkpoint.tokenizer.encode("Por que a biblioteca está fechada?"), 0]
    target = checkpoint.tokenizer.encode("Why is the library closed?")
    ours, theirs = (stepped(backend_for(kind, spec, weights), source, [0, *target]) for kind in ("float32", "torch"))
    np.testing.assert_allclose(ours, theirs, atol=1e-3)
    assert ours.argmax(1).tolist() == [*target, 0]


@pytest.mark.parametrize("beam", [1, 3])
def test_the_same_bits_in_any_batch(portuguese, beam):
    together = portuguese.translate(SENTENCES, beam=beam)
    assert together == [portuguese.translate([text], beam=beam)[0] for text in SENTENCES]


def test_placeholders_tags_and_terms(portuguese):
    texts = ["Good morning.", "Save <b>the file</b> as {name}.", "%s deleted %d files."]
    results = portuguese.translate(texts)
    assert [each.text for each in results[:2]] == ["Bom dia.", "Salve <b>o arquivo</b> como {name}."]
    assert sorted(results[2].text.rstrip(".").split()) == ["%d", "%s", "apagou", "arquivos"]
    (termed,) = portuguese.translate(["Our train leaves at seven."], glossary={"train": "comboio"})
    assert "comboio" in termed.text and "trem" not in termed.text
    assert not any(each.warnings for each in [*results, termed])


def test_words_are_linked_across_a_change_of_order(portuguese):
    (links,) = portuguese.align([("I bought a red car", "Eu comprei um carro vermelho")])
    assert links == [(0, 0), (1, 1), (2, 2), (3, 4), (4, 3)]


@pytest.mark.parametrize("language", ["pt", "gl"], ids=["with probes", "without"])
def test_the_experiment_finds_the_head_that_was_guided(firefox_files, language, tmp_path, monkeypatch):
    checkpoint = open_checkpoint(firefox_files / "pt-en")
    loaded = Runtime(threads=1).load(checkpoint)
    monkeypatch.setenv("HEEDFUL_CACHE", str(tmp_path))
    unguided = replace(checkpoint, alignment_head=None, pairs=[replace(checkpoint.pairs[0], source=language)])
    (guided,) = readings_of(LoadedModel(checkpoint, *loaded))
    assert guided in readings_of(LoadedModel(unguided, *loaded))[:3]


def test_a_language_without_probes_has_its_usual_length(random_firefox):
    checkpoint = open_checkpoint(random_firefox("zhen"))
    ratio = ratio_of(LoadedModel(checkpoint, *Runtime().load(checkpoint)), checkpoint.pairs[0])
    assert ratio == pytest.approx(
        len("Weneedtoprotectthewaterandtheforests.") / len("我们需要保护水资源和森林。"), rel=0.2
    )


def test_there_is_no_decoder_attention_to_inspect(portuguese, show, tmp_path):
    attention = portuguese.inspect("A red car.")
    assert attention.decoder is None and attention.cross.shape[:2] == (2, 8)
    assert attention.target_tokens[0].piece == "<start>"
    page = show(attention.page("cross"))
    assert [page.locator("fieldset label", has_text=kind).count() for kind in ("Encoder", "Decoder")] == [1, 0]
    with pytest.raises(HeedfulError, match="kind must be encoder or cross"):
        attention.save(tmp_path / "figure.svg", "decoder")


def test_export_is_refused(folder, tmp_path):
    with pytest.raises(HeedfulError, match="no model with a recurrent decoder"):
        export_checkpoint(open_checkpoint(folder), tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("name", "stated", "pair"),
    [
        ("deen", None, ("de", "en")),
        ("enzh_hant", None, ("en", "zh_hant")),
        ("best", None, (None, None)),
        ("enzh", {"source": "en", "target": "zh-Hant", "more": 1}, ("en", "zh-Hant")),
    ],
)
def test_languages_are_stated_or_in_the_names(tmp_path, name, stated, pair):
    if stated:
        (tmp_path / "heedful.json").write_text(json.dumps(stated))
    checkpoint = open_checkpoint(save_firefox(tmp_path, name, shortlist=True, gzipped=True))
    assert [(each.source, each.target) for each in checkpoint.pairs] == [pair]
    assert (checkpoint.search.beam, checkpoint.shortlist_file.name) == (1, f"lex.50.50.{name}.s2t.bin.gz")


def test_a_packed_model_is_not_read_again_until_it_changes(folder, monkeypatch):
    def translated():
        return Translator.load(folder, raw=True).translate(SENTENCES[:1])

    first = translated()
    with monkeypatch.context() as patch:
        patch.delattr(marian_file, "_items")
        assert translated() == first
    assert save_firefox(folder, seed=1) and translated() != first


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        (MODEL, lambda content: b"", "ends too soon"),
        (MODEL, lambda content: content[:-300], "ends too soon"),
        (MODEL, lambda content: b"<html>Not found</html>", "does not begin as a Marian model"),
        (MODEL, lambda content: content[:16] + struct.pack("<Q", 2**63) + content[24:], "ends too soon"),
        (MODEL, lambda content: content[:24] + struct.pack("<Q", 0x4102) + content[32:], "type 0x4102"),
        (MODEL, lambda content: content.replace(b"l2_rnn_bf", b"l3_rnn_bf"), "missing: decoder_l2_rnn_bf"),
        (MODEL, lambda content: content.replace(b"ssru", b"lstm"), "dec-cell = 'lstm' is not supported"),
        (MODEL, lambda content: content.replace(b"dim-emb: 64", b"dim-emb: [4"), "damaged"),
        (MODEL, lambda content: content.replace(b"dim-emb: 64", b"dim-emb: -4"), "d_model must be at least 1"),
        (f"{MODEL}.gz", lambda content: gzip.compress(content, 1)[:-900], "truncated or damaged"),
        (f"{MODEL}.gz", lambda content: content, "Not a gzipped file"),
        ("vocab.ende.spm", lambda content: content[:99], "truncated or damaged"),
    ],
)
def test_a_damaged_file_is_named(folder, name, damage, message):
    original = folder / name.removesuffix(".gz")
    content = original.read_bytes()
    original.unlink()
    (folder / name).write_bytes(damage(content))
    with pytest.raises(HeedfulError, match=f"{name}.*{message}"):
        open_checkpoint(folder).read_weights()


def test_a_folder_must_hold_one_whole_model_of_a_sane_size(folder, monkeypatch):
    shutil.copy(folder / MODEL, folder / "model.deen.bin")
    with pytest.raises(HeedfulError, match="a folder of its own"):
        open_checkpoint(folder)
    (folder / "model.deen.bin").unlink()
    checkpoint = open_checkpoint(folder)
    monkeypatch.setattr(marian_file, "MOST_BYTES", 1000)
    with pytest.raises(HeedfulError, match="holds more than"):
        checkpoint.read_weights()
    (folder / "vocab.ende.spm").rename(folder / "srcvocab.ende.spm")
    with pytest.raises(HeedfulError, match="lacks vocab"):
        open_checkpoint(folder)


def test_only_a_model_that_needs_the_later_switches_saves_them(folder, marian, tmp_path):
    def saved_spec(original):
        old = open_checkpoint(original)
        save_checkpoint(tmp_path / "saved", *old.read_weights(), old.tokenizer, old.tokens, old.pairs)
        return json.loads((tmp_path / "saved/config.json").read_text())["spec"].keys()

    assert saved_spec(folder) - saved_spec(marian) == {"recurrent_decoder", "blank_start"}


def test_a_vocabulary_that_was_begun_early_is_used_once_and_its_damage_is_reported(folder):
    expected = open_checkpoint(folder).tokenizer.encode(SENTENCES[0])
    begin_opening(folder)
    assert sentencepiece._begun
    assert open_checkpoint(folder).tokenizer.encode(SENTENCES[0]) == expected and not sentencepiece._begun

    next(folder.glob("vocab*")).write_bytes(b"nonsense")
    begin_opening(folder)
    with pytest.raises(HeedfulError, match="vocab"):
        open_checkpoint(folder)

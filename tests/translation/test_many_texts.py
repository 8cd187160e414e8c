import multiprocessing
import pickle
import shutil

import numpy as np
import pytest
from in_process import REVERSER, letter_lines

from heedful import HeedfulError, Translator
from heedful.translation.leg import Leg


def test_a_translator_works_in_a_spawned_process_with_another_working_directory(tmp_path, monkeypatch):
    shutil.copytree(REVERSER, tmp_path / "model")
    (tmp_path / "terms.tsv").write_text("b\tbee\n")
    monkeypatch.chdir(tmp_path)
    translator, texts = Translator.load("model", threads=1, beam=2, glossary="terms.tsv"), letter_lines(6)
    expected, pickled = translator.translate(texts), pickle.dumps(translator)
    assert len(pickled) < 2000 and any("bee" in result.text for result in expected)
    monkeypatch.chdir(tmp_path.parent)
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        first, second = pool.map(pickle.loads(pickled).translate, [texts[:3], texts[3:]])
    assert first + second == expected


def test_a_process_loads_the_model_once_and_anew_when_it_has_changed(tmp_path):
    folder = shutil.copytree(REVERSER, tmp_path / "model")
    pickled = pickle.dumps(Translator.load(folder))
    assert pickle.loads(pickled).router is pickle.loads(pickled).router
    (folder / "config.json").write_text((folder / "config.json").read_text() + "\n")
    assert pickle.loads(pickle.dumps(Translator.load(folder))).router is not pickle.loads(pickled).router


@pytest.mark.parametrize("call", [Translator.translate, Translator.stream])
def test_a_repeated_text_is_translated_once(monkeypatch, call):
    searched, search = [], Leg.search
    translator = Translator.load(REVERSER, threads=1, raw=True)
    monkeypatch.setattr(Leg, "search", lambda leg, text, *more: searched.append(text) or search(leg, text, *more))
    results = list(call(translator, ["a b c d", "f e a"] * 50))
    assert [result.text for result in results] == ["d c b a", "a e f"] * 50
    assert sorted(searched) == ["a b c d", "f e a"]
    results[0].sentences.clear()
    assert results[2].sentences


@pytest.mark.parametrize("call", [Translator.translate, Translator.stream])
@pytest.mark.parametrize("missing", [None, float("nan"), np.float32("nan")])
def test_a_missing_value_is_named_by_its_position(call, missing):
    with pytest.raises(HeedfulError, match=f"text 3: .* not {missing}, at position 2 .*fillna"):
        list(call(Translator.load(REVERSER), ["a b", "a b", missing, "c d"]))

import gc
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest
from helpers import SENTENCES

from heedful import HeedfulError, Translator
from heedful.core.errors import UsageError
from heedful.core.languages import Pair, choose_pair
from heedful.core.machine import available_threads
from heedful.engine._kernels import instruction_sets


def test_one_model_serves_several_pairs(t5):
    assert t5.translate(["Good morning."])[0].text == "Guten Morgen."
    assert t5.translate(["Thank you."], source="EN_gb", target="fr-CA")[0].text.startswith(("Merci", "Je vous"))


def test_results_are_identical_alone_batched_streamed_and_from_many_threads(t5):
    expected = [t5.translate([sentence], n_best=2)[0] for sentence in SENTENCES]
    assert t5.translate(SENTENCES * 5, n_best=2) == expected * 5
    assert list(t5.stream(reversed(SENTENCES), n_best=2)) == expected[::-1]
    for threads in (1, 3):
        assert Translator.load(target="de", threads=threads).translate(SENTENCES, n_best=2) == expected
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(lambda text: t5.translate([text], n_best=2)[0], SENTENCES * 2)) == expected * 2


@pytest.mark.parametrize("name", instruction_sets())
def test_each_instruction_set_can_be_forced(t5, monkeypatch, name):
    monkeypatch.setenv("HEEDFUL_KERNELS", name)
    forced = Translator.load(target="de")
    assert forced.router.models[0].backend.cpu.instruction_set == name
    if name == "portable":  # it has no fused multiply-add, so its last bits differ
        assert forced.translate(SENTENCES[1:2])[0].text == t5.translate(SENTENCES[1:2])[0].text
    else:
        assert forced.translate(SENTENCES) == t5.translate(SENTENCES)


def test_n_best_is_ordered_and_its_scores_are_those_of_scoring(t5):
    (sentence,) = t5.translate(SENTENCES[:1], n_best=6)[0].sentences
    texts, scores = zip(*((each.text, each.score) for each in sentence.n_best), strict=True)
    assert len(set(texts)) == 6 and list(scores) == sorted(scores, reverse=True)
    assert (sentence.text, sentence.score) == (texts[0], scores[0])
    assert t5.score(SENTENCES[:1] * 6, texts) == pytest.approx(scores, abs=1e-9)


def test_blank_text_comes_back_as_it_is(t5):
    assert [(result.text, result.sentences) for result in t5.translate(["", " \t"])] == [("", []), (" \t", [])]
    assert t5.translate([]) == []


@pytest.mark.parametrize("text", ["word " * 600, "x" * 10_000_000])
def test_text_past_the_limit_is_refused_and_never_cut(t5, text):
    with pytest.raises(HeedfulError, match=r"text 2: .* takes 512 tokens"):
        t5.translate(["Hello.", text], raw=True)


def test_what_may_be_lost_is_a_warning(t5):
    def kinds(text, **options):
        return [warning.kind for warning in t5.translate([text], **options)[0].warnings]

    assert kinds("Good morning.") == []
    assert kinds(SENTENCES[0], max_length=3) == ["length_limit", "omission"]
    assert kinds(SENTENCES[0], max_length=3, raw=True) == []


@pytest.mark.parametrize(
    "options",
    [{"beam": 0}, {"beam": 2.5}, {"beam": 2, "n_best": 3}, {"length_penalty": float("nan")}, {"target": "../x"}],
)
def test_wrong_settings_are_refused(t5, options):
    with pytest.raises(UsageError):
        t5.translate(["Hello."], **options)


def test_wrong_texts_are_refused(t5):
    for texts, words in [("Hello.", "list"), ([None], "string"), (["\udc80"], "Unicode")]:
        with pytest.raises(HeedfulError, match=words):
            t5.translate(texts)
    with pytest.raises(TypeError, match="beams"):
        t5.translate(["Hello."], beams=3)


@pytest.mark.parametrize(
    ("asked", "tag"),
    [
        ("zh-TW", "cmn_Hant"),
        ("zh", "cmn"),
        ("pt-BR", "pob"),
        ("pt", "por"),
        ("sr-Latn", "srp_Latn"),
        ("tl", "tgl_Latn"),
    ],
)
def test_the_nearest_language_tag_is_chosen(asked, tag):
    tags = ["cmn", "cmn_Hans", "cmn_Hant", "pob", "por", "srp_Cyrl", "srp_Latn", "tgl_Latn"]
    assert choose_pair([Pair(target=each) for each in tags], None, asked, "it").target == tag


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, 16),
        ({"cpu.max": "max 100000"}, 16),
        ({"cpu.max": "350000 100000"}, 3),
        ({"cpu.max": "20000 100000"}, 1),
        ({"pod/cpu.max": "200000 100000", "pod/app/cpu.max": "max 100000"}, 2),
        ({"cpu/cpu.cfs_quota_us": "400000", "cpu/cpu.cfs_period_us": "100000"}, 4),
        ({"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 16),
    ],
)
def test_the_default_thread_count_respects_the_containers_limit(tmp_path, monkeypatch, files, expected):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(16), raising=False)
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()} | {"proc/self/cgroup": "0::/pod/app"}
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert available_threads(tmp_path) == expected


def test_a_dropped_translator_leaves_no_tokenizer_behind(marian):
    translator = Translator.load(marian)
    translator.translate(["Good morning."], links=True)
    tokenizer = weakref.ref(translator.router.models[0].tokenizer)
    del translator
    gc.collect()
    assert tokenizer() is None


def test_an_error_inside_a_batch_names_its_own_text(t5):
    glossary = {"door": "Tür " * 600}
    with pytest.raises(HeedfulError, match=r"^text 3: it has"):
        t5.translate(["Yes.", "Good morning.", "The door."], glossary=glossary)
    with pytest.raises(HeedfulError, match=r"^text 2, line 3: it has"):
        t5.translate(["Yes.", "<p>Yes.</p>\n\n<p>The door.</p>"], glossary=glossary, format="html")

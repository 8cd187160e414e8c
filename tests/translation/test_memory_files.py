"""Memories as files and as an option: their formats, the cached index, and a live translator."""

import pickle
import subprocess
import sys

import pytest

from heedful import HeedfulError, Translator
from heedful.translation.memory import files, stored

TMX = """<tmx version="1.4"><header/><body><tu>
<tuv xml:lang="en"><seg>Press <bpt i="1" x="1">[</bpt>Stop<ept i="1">]</ept> now</seg></tuv>
<tuv xml:lang="pt-BR"><seg>Já: <bpt i="4" x="1">[</bpt>Alto<ept i="4">]</ept></seg></tuv>
</tu></body></tmx>"""
PO = 'msgid ""\nmsgstr "Language: pt\\nContent-Type: ; charset=UTF-8\\n"\n\nmsgid "Press Stop now"\nmsgstr "Já: Alto"\n'
XLIFF = """<xliff version="2.0" srcLang="en" trgLang="pt"><file id="f"><unit id="1"><segment state="final">
<source>Press Stop now</source><target>Já: Alto</target></segment></unit></file></xliff>"""
SAMPLES = {
    "m.tmx": TMX,
    "m.po": PO,
    "m.xlf": XLIFF,
    "m.tsv": "Press Stop now\tJá: Alto\n",
    "m.csv": "pt,en\nJá: Alto,Press Stop now\n",
    "m.jsonl": '{"en": "Press Stop now", "pt": "Já: Alto"}\n',
}

pytestmark = pytest.mark.usefixtures("portuguese")


def written(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text, "utf-8")
    return path


def said(translator, text="Press Stop now", **options):
    return translator.translate([text], **options)[0].text


def loaded(memory):
    return Translator.load(source="en", target="pt", threads=1, memory=memory)


@pytest.mark.parametrize("name", [*SAMPLES, "m.mo"])
def test_every_corpus_format_is_a_memory_and_an_exact_match_loads_no_model(name, tmp_path):
    path = written(tmp_path / name, SAMPLES.get(name, ""))
    if name == "m.mo":
        subprocess.run(["msgfmt", "-o", path, written(tmp_path / "m.po", PO)], check=True)
    translator = loaded(path)
    assert said(translator) == "Já: Alto"
    assert translator.router.models == []


def test_a_tmx_files_codes_place_a_pages_tags(tmp_path):
    translator = loaded([written(tmp_path / "m.tmx", TMX)])
    assert said(translator, "<p>Press <a href='x'>Stop</a> now</p>", format="html") == "<p>Já: <a href='x'>Alto</a></p>"


def test_the_model_places_tags_that_the_entry_lacks_and_gives_links():
    translator = loaded([("The red car is here", "O carro vermelho está aqui")])
    (result,) = translator.translate(["<p>The <b>red</b> car is here</p>"], format="html", links=True)
    assert (result.text, result.warnings) == ("<p>O carro <b>vermelho</b> está aqui</p>", [])
    assert {(1, 2), (2, 1)} <= set(result.sentences[0].links)


def test_a_folder_gives_the_files_that_are_in_these_languages(tmp_path):
    written(tmp_path / "de" / "m.po", PO.replace("Language: pt", "Language: de").replace("Já", "Jetzt"))
    written(tmp_path / "README.txt", "Our memories.")
    with pytest.raises(HeedfulError, match="has a pair of en and pt"):
        said(loaded(tmp_path))
    written(tmp_path / "a" / "m.po", PO)
    assert said(loaded(tmp_path)) == "Já: Alto"


def test_bad_memories_are_named(tmp_path):
    german = "Press Stop now\tDrücken Sie jetzt bitte die rote Taste, damit die Maschine sofort anhält\n"
    for memory, message in [
        (tmp_path / "none.tmx", "none.tmx: No such file"),
        (written(tmp_path / "m.doc", "x"), "cannot tell the format"),
        (written(tmp_path / "m.tmx", TMX[:-9]), r"m.tmx, line \d"),
        (written(tmp_path / "m.tsv", german), "seem to be German"),
        ([("one",)], r"\(text, translation\)"),
        (7, "a path"),
    ]:
        with pytest.raises(HeedfulError, match=message):
            said(loaded(memory))
    with pytest.raises(HeedfulError, match="--raw"):
        said(loaded([("a", "b")]), raw=True)


def test_the_index_is_built_once_and_again_when_it_is_stale_or_damaged(tmp_path, monkeypatch):
    monkeypatch.setenv("HEEDFUL_CACHE", str(tmp_path / "cache"))
    builds, build = [], files._built
    monkeypatch.setattr(files, "_built", lambda *arguments: builds.append(1) or build(*arguments))
    path = written(tmp_path / "m.tsv", SAMPLES["m.tsv"])
    live = loaded(path)
    assert (said(live), said(loaded(path)), len(builds)) == ("Já: Alto", "Já: Alto", 1)
    written(path, "Press Stop now\tJá: Pare\n")
    assert (said(live), len(builds)) == ("Já: Pare", 2)
    (index,) = (tmp_path / "cache" / "memory").glob("*.index")
    for damage in [lambda old: old.replace(b"Pare", b"Xare"), lambda old: old[:-70], lambda old: b""]:
        content = damage(index.read_bytes())
        index.unlink()
        index.write_bytes(content)
        assert said(loaded(path)) == "Já: Pare"
    monkeypatch.setattr(stored, "FORMAT_VERSION", stored.FORMAT_VERSION + 1)
    assert (said(loaded(path)), len(builds)) == ("Já: Pare", 6)
    monkeypatch.setenv("HEEDFUL_CACHE", str(path))  # where nothing can be written
    assert said(loaded(path)) == "Já: Pare"


def test_two_processes_index_at_once(tmp_path):
    path = written(tmp_path / "m.tsv", "".join(f"Word w{n} is here\tPalavra w{n} aqui\n" for n in range(2000)))
    command = [sys.executable, "-m", "heedful", "translate", "--from", "en", "--to", "pt", "--memory", path]
    both = [subprocess.Popen([*command, "Word w77 is here"], stdout=subprocess.PIPE, text=True) for _ in range(2)]
    assert [each.communicate()[0] for each in both] == ["Palavra w77 aqui\n"] * 2


def test_remembered_entries_win_and_survive_pickling(tmp_path):
    translator = loaded([written(tmp_path / "m.tsv", SAMPLES["m.tsv"]), ("Yes", "Pois")])
    translator.remember([("Press Stop now", "Velho")])
    for n in range(40):
        translator.remember([(f"Word w{n}", f"Palavra w{n}")])
    translator.remember([("Press Stop now", "Novo")])
    translator.remember([("Yes", "Ja")], target="de")
    assert len(translator.holdings.remembered) < 8
    for each in [translator, pickle.loads(pickle.dumps(translator))]:
        assert [said(each, text) for text in ["Press Stop now", "Word w3", "Yes"]] == ["Novo", "Palavra w3", "Pois"]
    with pytest.raises(HeedfulError, match="which language"):
        Translator(translator.router, {}).remember([("a", "b")])


def test_a_pipe_is_read_once(tmp_path):
    with subprocess.Popen(["cat", written(tmp_path / "real", SAMPLES["m.tsv"])], stdout=subprocess.PIPE) as source:
        (tmp_path / "m.tsv").symlink_to(f"/dev/fd/{source.stdout.fileno()}")
        translator = loaded(tmp_path / "m.tsv")
        assert said(translator) == said(translator) == "Já: Alto"

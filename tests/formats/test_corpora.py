"""Parallel text in each format, and its cleaning."""

import csv
import gzip
import io
import json
import random
import subprocess

import pytest

from heedful import HeedfulError
from heedful.formats.corpora.corpus import read_corpus
from heedful.formats.corpora.mo import read_units
from heedful.formats.corpora.pairs import INLINE_CODE, Languages
from heedful.text.placeholders import placeholders, same_placeholders
from heedful.training import cleaning
from heedful.training.recipe import Recipe

EN_DE = Languages("en", "de")
PAIRS = [
    ("Good morning, Anna.", "Guten Morgen, Anna."),
    ('She said "no"; he left.', "Sie sagte „nein“; er ging."),
    ("A red\u2028car", "Ein rotes Auto"),
    ("Salt & pepper", "Salz & Pfeffer"),
]


@pytest.fixture
def read(tmp_path):
    def read(name, text, languages=EN_DE, encoding="utf-8"):
        content = text.encode(encoding)
        (tmp_path / name).write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
        return list(read_corpus([tmp_path / name], languages))

    return read


def as_table(rows, separator=",", **options):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, **options).writerows(rows)
    return text.getvalue()


def as_tmx(pairs, codes=("en-US", "DE_de"), doctype=""):
    units = (
        "<tu>" + "".join(f'<tuv xml:lang="{c}"><seg>{t}</seg></tuv>' for c, t in zip(codes, p, strict=True)) + "</tu>\n"
        for p in pairs
    )
    return f'<?xml version="1.0"?>{doctype}\n<tmx version="1.4"><header/><body>\n{"".join(units)}</body></tmx>'


ESCAPED = [tuple(side.replace("&", "&amp;") for side in pair) for pair in PAIRS]
FILES = {
    "plain.tsv": "".join(f"{s}\t{t}\n" for s, t in PAIRS),
    "excel.tsv": as_table([("English", "German"), *PAIRS], "\t"),
    "numbered.tsv": "".join(f"{n}\t{s}\t{t}\t\n" for n, (s, t) in enumerate(PAIRS)),
    "pharaoh.txt": "".join(f"{s} ||| {t}\n" for s, t in PAIRS),
    "plain.csv": as_table(PAIRS),
    "swapped.csv": as_table([("id", "de-DE", "note", "EN"), *((1, t, "checked", s) for s, t in PAIRS)]),
    "semicolons.csv": "sep=;\n" + as_table([("Source", "Target"), *PAIRS], ";"),
    "titled.csv": as_table([("Our memory", ""), ("", ""), ("English (US)", "Deutsch"), *PAIRS, ("", "")], ";"),
    "quoted.csv": as_table([("en", "de"), *PAIRS[:2], ("en", "de"), *PAIRS[2:]], "|", quoting=csv.QUOTE_ALL),
    "german.csv": as_table([("Deutsch", "Englisch"), *((t, s) for s, t in PAIRS)], ";"),
    "ids.csv": as_table([("en_id", "en_text", "de_id", "de_text"), *((1, s, 2, t) for s, t in PAIRS)]),
    "flat.jsonl": "".join(json.dumps({"id": 1, "de": t, "en": s}, ensure_ascii=False) + "\n" for s, t in PAIRS),
    "nested.jsonl": "".join(json.dumps({"translation": {"eng": s, "deu": t}}) + "\n\n" for s, t in PAIRS),
    "roles.jsonl": "".join(json.dumps({"src": s, "tgt": t}) + "\n" for s, t in PAIRS),
    "array.json": json.dumps([{"en": s, "de": t} for s, t in PAIRS]),
    "indented.json": json.dumps({"version": 1, "data": [{"text": s, "translation": t} for s, t in PAIRS]}, indent=2),
    "lists.json": json.dumps(PAIRS, indent=1),
    "tatoeba.txt": "".join(
        f"{s}\t{t}\tCC-BY 2.0 (France) Attribution: tatoeba.org #1 (a) & #2 (b)\n" for s, t in PAIRS
    ),
    "coded.tsv": "".join(f"{n}\teng\t{s}\t{n + 9}\tdeu\t{t}\n" for n, (s, t) in enumerate(PAIRS)),
    "deepl.csv": as_table([("Dog", "Chien", "EN", "FR"), *((t, s, "DE", "EN") for s, t in PAIRS)]),
    "memory.tmx": as_tmx(ESCAPED),
    "old.xlf": '<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2"><file source-language="de" target-language="en">'
    + "".join(f"<trans-unit><source>{t}</source><target>{s}</target></trans-unit>" for s, t in ESCAPED)
    + "</file></xliff>",
    "new.xliff": '<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" srcLang="en" trgLang="de-AT"><file><unit>'
    + "".join(f"<segment><source>{s}</source><target>{t}</target></segment>" for s, t in ESCAPED)
    + "</unit></file></xliff>",
    "de.po": 'msgid ""\nmsgstr "Language: de_DE\\n"\n\n'
    + "".join("msgid {}\nmsgstr {}\n\n".format(*(json.dumps(x, ensure_ascii=False) for x in p)) for p in PAIRS),
}


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_pairs_however_it_was_saved(read, name):
    windows = FILES[name].replace("\r\n", "\n").replace("\n", "\r\n")
    assert read(name, FILES[name]) == PAIRS
    assert read(name.upper() + ".gz", windows, encoding="utf-8-sig") == PAIRS
    assert read(name, windows, encoding="utf-16") == PAIRS
    assert read(name, windows.replace("\r\n", "\r")) == PAIRS


def test_tables_with_random_cells_read_back(read):
    choose = random.Random(0).choice
    for _ in range(200):
        rows = [
            tuple("a" + "".join(choose(['"', ",", ";", "\t", " b", "ü", "\n", "|"]) for _ in range(4)) for _ in "st")
            for _ in range(6)
        ]
        assert read("t.csv", as_table([("en", "de"), *rows], choose(",;\t|"))) == rows


def test_a_quote_in_plain_tsv_is_only_a_quote(read):
    pairs = [('"Stop, he said.', '"Halt, sagte er.'), ('"Why?"', '"Warum?"'), ('Go," she said.', 'Geh", sagte sie.')]
    assert read("t.tsv", "".join(f"{s}\t{t}\n" for s, t in pairs)) == pairs


def test_what_only_looks_like_a_header_is_not_one(read):
    pairs = [("Dog", "Hund"), ("English", "Deutsch"), ("Cat", "Katze")]
    assert read("t.csv", as_table(pairs)) == pairs
    assert read("t.csv", "id,English,Indonesian\n1,dog,anjing\n", Languages("en", "id")) == [("dog", "anjing")]


def test_a_spreadsheets_first_quoted_cell_may_come_late(read):
    pairs = [("Yes", "Ja")] * 1500 + [("one\ntwo", "eins\nzwei")]
    assert read("t.tsv", as_table(pairs, "\t")) == pairs


def test_regions_and_scripts_are_not_mixed_up(read):
    unit = "<trans-unit><source>comboio</source><target>trem</target></trans-unit>"
    file = f'<xliff><file source-language="pt-PT" target-language="pt-BR">{unit}</file></xliff>'
    assert read("a.xlf", file, Languages("pt-BR", "pt-PT")) == [("trem", "comboio")]
    memory = as_tmx([("train", "comboio"), ("bus", "ônibus")], ["en", "pt-BR"]).replace("pt-BR", "pt-PT", 1)
    assert read("a.tmx", memory, Languages("en", "pt-BR")) == [("", ""), ("bus", "ônibus")]
    with pytest.raises(HeedfulError, match="Its languages: en, zh-CN"):
        read("a.tmx", as_tmx([("car", "车")], ["en", "zh-CN"]), Languages("en", "zh-TW"))


def test_a_catalogue_read_without_english_is_a_warning(read, caplog):
    read("de.po", FILES["de.po"], Languages("fr", "de"))
    assert "taking its msgids for fr" in caplog.text


def test_line_files_stay_in_step(tmp_path):
    files = [tmp_path / "en", tmp_path / "de"]
    files[0].write_text("one\u2028two\x0cthree\x85four\rfive\nsix\n", newline="")
    files[1].write_text("eins\r\nsechs\r\n\r\n", newline="")
    assert [target for _, target in read_corpus(files, EN_DE)] == ["eins", "sechs"]
    files[1].write_text("eins\nzwei\ndrei\n")
    with pytest.raises(HeedfulError, match=r"en has 2 lines but .*de has 3"):
        list(read_corpus(files, EN_DE))


def test_tmx_codes_are_not_text_and_the_exact_language_wins(read):
    marked = 'Press <bpt i="1">&lt;b&gt;</bpt>O<hi>K</hi><ept i="1">&lt;/b&gt;</ept><!-- x --> <ph>{0}</ph>'
    memory = as_tmx([(marked, "Strasse", "Straße")], ["en", "de-CH", "de-DE"])
    assert read("m.tmx", memory, Languages("en", "de_DE")) == [(f"Press OK {INLINE_CODE}", "Straße")]


def test_xliff_gives_only_real_translations_sentence_by_sentence(read):
    sentences = '<mrk mtype="seg" mid="1">{}</mrk> <mrk mtype="seg" mid="2"><g id="1">{}</g></mrk>'
    units = f"""<xliff version="1.2"><file source-language="en"><body>
        <group translate="no"><trans-unit><source>Code</source><target>Code</target></trans-unit></group>
        <trans-unit><source>New</source><target state="needs-translation">New</target>
            <alt-trans><target>Guess</target></alt-trans></trans-unit>
        <trans-unit><source>Yes. No.</source><seg-source>{sentences.format("Yes.", "No.")}</seg-source>
            <target>{sentences.format("Ja.", "Nein.")}</target></trans-unit></body></file></xliff>"""
    assert read("u.xlf", units) == [("New", ""), ("Yes.", "Ja."), ("No.", "Nein.")]


def test_po_has_its_own_charset_plurals_and_unfinished_entries(read):
    catalogue = """msgid ""\nmsgstr "Content-Type: text/plain; charset=ISO-8859-1\\n"\n
        msgid "door"\nmsgid_plural "doors"\nmsgstr[0] "Tür"\nmsgstr[1] "T\\303\\274ren"\n
        #No space\n#,fuzzy\nmsgid"wall"\nmsgstr "Wal"\n\n#~ msgid "old"\n#~ msgstr "alt"\n"""
    assert read("de.po", catalogue, encoding="latin-1") == [("door", "Tür"), ("doors", "Türen"), ("wall", "")]


@pytest.mark.parametrize("order", ["little", "big"])
def test_mo_is_read_as_msgfmt_writes_it(tmp_path, order):
    catalogue = """msgid ""\nmsgstr "Language: de\\nContent-Type: text/plain; charset=ISO-8859-1\\n"\n
        msgid "door"\nmsgid_plural "doors"\nmsgstr[0] "Tür"\nmsgstr[1] "Türen"\n
        msgctxt "verb"\nmsgid "Open"\nmsgstr "Öffnen"\n"""
    path = tmp_path / "de.mo"
    subprocess.run(["msgfmt", f"--endianness={order}", "-o", path, "-"], input=catalogue.encode("latin-1"), check=True)
    assert list(read_units(path, EN_DE)) == [
        ("door", "Tür", "[0]"),
        ("doors", "Türen", "[1]"),
        ("Open", "Öffnen", "verb"),
    ]
    assert next(read_corpus([path], Languages("de", "en"))) == ("Tür", "door")
    with pytest.raises(HeedfulError, match="Its languages: de"):
        list(read_corpus([path], Languages("en", "fr")))
    content = path.read_bytes()
    for size in range(4, len(content) - 1, 7):
        path.write_bytes(content[:size])
        with pytest.raises(HeedfulError, match="cut short"):
            list(read_corpus([path], EN_DE))


BOMB = "<!DOCTYPE tmx [<!ENTITY a0 'ha'>" + "".join(f"<!ENTITY a{n + 1} '{f'&a{n};' * 9}'>" for n in range(10)) + "]>"


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("a.tmx", as_tmx(ESCAPED, ["en-US", "fr-FR"]), "Its languages: en-US, fr-FR"),
        ("a.tmx", as_tmx(PAIRS), "line 6"),
        ("a.tmx", as_tmx(ESCAPED)[:-20], "not valid XML"),
        ("a.tmx", "", "not valid XML"),
        ("a.tmx", as_tmx([("&a10;", "x")], doctype=BOMB), "amplification"),
        ("a.tmx", as_tmx([("<hi>" * 999 + "</hi>" * 999, "x")]), "nested more than 256"),
        ("a.xlf", as_tmx(ESCAPED), "root is <tmx>"),
        ("a.xlf", FILES["new.xliff"].replace("de-AT", "it"), "Its languages: en, it"),
        ("a.po", FILES["de.po"].replace("de_DE", "fr"), "Its languages: fr"),
        ("a.po", 'msgid "a"\nmsgstr "b"\nnonsense\n', "line 3"),
        ("a.po", 'msgid "a"\nmsgstr "cut sho', "line 2: a string has no closing quote"),
        ("a.csv", as_table([("en", "fr"), *PAIRS]), "Its languages: en, fr"),
        ("a.csv", "en,de\nYes,Ja\nWell, no,Nein\n", "line 3: 3 cells"),
        ("a.csv", 'en,de\nYes,Ja\n"Open,Auf\nNo,Nein\n', "line 3: broken quoting"),
        ("a.tsv", "Yes\tJa\tOui\nNo way\tNein\tNon\n", "3 columns hold text"),
        ("a.txt", "Just one side\nof a corpus\n", "--train-pair"),
        ("a.jsonl", '{"en": "a", "de": "b"}\n{"en": \n', "line 2: not valid JSON"),
        ("a.jsonl", '{"en": "a", "de": ["b"]}\n', "line 1: expected a string"),
        ("a.jsonl", '{"en": "a", "it": "b"}\n', "Its languages: en, it"),
        ("a.jsonl", '{"source": "wiki", "src": "a", "tgt": "b"}\n', "cannot choose among source, src, tgt"),
        ("a.json", '[\n{"en": "a", "de": "b"},\n{"en": \n', "line 4: not valid JSON"),
        ("a.json", '[{"en": "a", "de": "b"}, {"en": "a", "de": 1.5}]', "entry 2: expected a string"),
        ("a.jsonl", '{"en": ' + "[" * 99_999, "nested deeper"),
        ("a.csv", "en,de\n" + "Yes,Ja\n" * 9 + "No," + "n" * 140_000, "line 11: a cell has more than 131,072"),
        ("a.tsv", "".join(f"{n}\teng\t{s}\n" for n, (s, _) in enumerate(PAIRS)), "no two columns"),
        ("a.mo", "text", "not a compiled gettext catalogue"),
        ("a.docx", "", "cannot tell the format"),
    ],
    ids=lambda value: value[:25],
)
def test_a_fault_is_named(read, name, text, words):
    with pytest.raises(HeedfulError, match=f"{name}.*{words}"):
        read(name, text)


def test_xml_loads_nothing_from_outside(read, tmp_path):
    (tmp_path / "secret").write_text("hidden")
    (tmp_path / "tmx.dtd").write_text("<!ENTITY broken")
    assert read("a.tmx", as_tmx(ESCAPED, doctype=f'<!DOCTYPE tmx SYSTEM "{tmp_path / "tmx.dtd"}">')) == PAIRS
    with pytest.raises(HeedfulError, match="entity from another file"):
        read("a.tmx", as_tmx([("&x;", "b")], doctype=f'<!DOCTYPE tmx [<!ENTITY x SYSTEM "{tmp_path / "secret"}">]>'))


def test_placeholders():
    assert placeholders("%s of %d in {dir} <a title='x'>") == placeholders("<a title='y'> {dir}: %2$d, %1$s")
    assert placeholders("Save 20% on it, 100%% sure, a < b") == placeholders("20%iger Rabatt") == {}
    assert same_placeholders("50% of <none>", "<yok> %50") and not same_placeholders("%1 of %2", "%1")
    assert len(placeholders("%(name)s %5.2f {{ user }} ${HOME} $PATH %1 {0:>4} </b>")) == 8


def test_each_dropped_pair_is_counted_by_its_reason(tmp_path):
    good = [(f"Sentence {n}", f"Satz\xa0{n}") for n in range(20)]
    bad = {
        cleaning.EMPTY: [("", "Leer"), ("Blank", " \t")],
        cleaning.DUPLICATE: [("Sentence  1\n", "Satz\xa01")],
        cleaning.OVERLONG: [("word " * 2000, "Wort " * 2000)],
        cleaning.PROPORTION: [("Yes", "Ja, und dann kam noch ein ganz anderer, sehr langer Satz dazu")],
        cleaning.PLACEHOLDERS: [("Open %s", "Öffnen"), (f"See {INLINE_CODE}", "Siehe"), ("<b>Bold</b>", "Fett")],
        cleaning.VALIDATION: [("Known", "Bekannt")],
    }
    pairs = good + [pair for each in bad.values() for pair in each]
    cleaned = cleaning.clean(pairs, [("Known", "Gewusst")], Recipe(steps=1), tmp_path / "text")
    assert cleaned.dropped == {reason: len(each) for reason, each in bad.items()}
    assert list(cleaned.pairs()) == good and cleaned.read == len(pairs)


def test_proportion_is_judged_against_the_corpus(tmp_path):
    pairs = [(f"A rather long English sentence about the weather on day {n} " * 2, f"{n}日天气" * 3) for n in range(30)]
    assert cleaning.clean(pairs, [], Recipe(steps=1), tmp_path / "text").kept.all()


def test_held_out_sources_are_never_trained_on(tmp_path):
    pairs = [(f"Sentence {n // 2}", f"Satz {n}") for n in range(200)]
    cleaned = cleaning.clean(pairs, None, Recipe(steps=1), tmp_path / "text")
    held, trained = {source for source, _ in cleaned.validation}, {source for source, _ in cleaned.pairs()}
    assert (len(held), len(trained), held & trained) == (10, 90, set())

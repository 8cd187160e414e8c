"""What holds for every row of the registry. A new row fails here until it has a sample."""

import gzip
import json
import os
import threading
from pathlib import Path

import polib
import pytest

from heedful import HeedfulError
from heedful.formats.corpora.corpus import read_corpus
from heedful.formats.corpora.glossary import read_glossary
from heedful.formats.corpora.pairs import Languages
from heedful.formats.registry import CORPUS_MODULES, FORMATS, format_of, open_document, read_file
from heedful.formats.storage import Text
from heedful.text.parts import as_string

TEXT, TRANSLATION = "A café door.", "Eine Tür, ș."
UNIT = "<xliff>\n<file><trans-unit>\n<source>{}</source>{}</trans-unit></file></xliff>"
ENTRY = 'msgid ""\nmsgstr "Language: de\\nContent-Type: text/plain; charset=UTF-8\\n"\n{}msgid "{}"\nmsgstr "{}"\n'
STRINGS = '{"sourceLanguage": "en",\n"strings": {\n"%s": {"localizations":{%s"fr":{}}}}}'
LOCALIZED = '"de" : {"stringUnit" : {"state" : "needs_review","value" : "%s"}},'
MESSAGES = '<TS language="de">\n<context>\n{}</context></TS>'
MESSAGE = "<message><source>{}</source><translation{}>{}</translation></message>"


def in_place(template):
    return lambda translation: template.replace("{}", translation or TEXT)


# Each gives a file with TEXT on line 3, or that file as it is with a translation.
SAMPLES = {
    "lines": in_place("1\n\n{}\n"),
    "text": in_place("\n\n  {}\n"),
    "html": in_place("<!DOCTYPE html>\n<script>a < b</script>\n<P class=x>{}\n"),
    "markdown": in_place("***\n\n> # {}\n"),
    "mdx": in_place("import A from 'a'\n\n- {}\n\n<A b={1} />\n"),
    "quarto": in_place("::: {.aside}\n\n{}\n:::\n"),
    "ipynb": in_place('{"cells": [{"cell_type": "markdown",\n"source": [\n"{}"]}]}'),
    "rst": in_place(".. _a:\n\n.. note:: {}\n"),
    "po": lambda translation: ENTRY.format("#, fuzzy\n" if translation else "", TEXT, translation),
    "json": in_place('{\n"n": 1.50,\n"a" : ["{}"]}'),
    "jsonc": in_place('{ // "b": "c"\n/* d */\n"a": "{}",}'),
    "yaml": in_place("# b: c\na:\n- '{}' # d\n"),
    "android": in_place('<resources>\n<!-- b -->\n<string name="a">{}</string></resources>'),
    "strings": in_place('/* "b" = "c"; */\n\n"a" = "{}";\n'),
    "stringsdict": in_place("<plist>\n<dict><key>a</key>\n<string>{}</string></dict></plist>"),
    "xcstrings": lambda translation: STRINGS % (TEXT, translation and LOCALIZED % translation),
    "qt": lambda translation: MESSAGES.format(MESSAGE.format(TEXT, ' type="unfinished"', translation)),
    "fluent": in_place("# b = c\n\na = {}\n"),
    "properties": in_place("# b=c\n\na : {}\n"),
    "resx": in_place('<root>\n<data name="a">\n<value>{}</value></data></root>'),
    "xliff": lambda translation: UNIT.format(
        TEXT, translation and f'\n<target state="needs-review-translation">{translation}</target>'
    ),
    "csv": in_place('1;"a_b"\n2;=A1\n3;"{}"\n'),
    "tsv": in_place("1\t2\n\n3\t{}\n"),
    "srt": in_place("1\n00:00:01,000 --> 00:00:02,000\n<i>{}</i>\n"),
    "vtt": in_place("\n00:01.000 --> 00:02.000\n<v Ann>{}\n"),
    "ass": in_place("[Events]\nFormat: Start, End, Text\nDialogue: 0:00:01.00,0:00:02.00,{\\an8}{}\n"),
}
CORPORA = {
    "corpora.table": lambda pairs: "".join(f"{s}\t{t}\n" for s, t in pairs),
    "corpora.json_lines": lambda pairs: "".join(f'["{s}", "{t}"]\n' for s, t in pairs),
    "corpora.tmx": lambda pairs: "<tmx>{}</tmx>".format(
        "".join(f'<tu><tuv lang="en"><seg>{s}</seg></tuv><tuv lang="de"><seg>{t}</seg></tuv></tu>' for s, t in pairs)
    ),
    "catalogues.xliff": lambda pairs: "<xliff>{}</xliff>".format(
        "".join(f"<trans-unit><source>{s}</source><target>{t}</target></trans-unit>" for s, t in pairs)
    ),
    "catalogues.po": lambda pairs: "".join(f'msgid "{s}"\nmsgstr "{t}"\n' for s, t in pairs),
    "catalogues.qt": lambda pairs: MESSAGES.format("".join(MESSAGE.format(s, "", t) for s, t in pairs)),
    "catalogues.xcstrings": lambda pairs: json.dumps(
        {
            "sourceLanguage": "en",
            "strings": {
                s: {"localizations": {"de": {"stringUnit": {"state": "translated", "value": t}}}} for s, t in pairs
            },
        },
        ensure_ascii=False,
    ),
    "corpora.mo": lambda pairs: polib.pofile(CORPORA["catalogues.po"](pairs)).to_binary(),
}
MANY = [(f"café {n}", f"Tür {n}") for n in range(8000)]


@pytest.mark.parametrize("kind", [name for name, row in FORMATS.items() if isinstance(row.stored_as, Text)])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("mark", "encoding"), [("", "utf-8"), ("\ufeff", "utf-8"), ("\ufeff", "utf-16-be"), ("\ufeff", "utf-32-le")]
)
def test_only_the_text_changes_on_a_round_trip(kind, newline, mark, encoding, tmp_path):
    def saved(text):
        return (mark + text.replace("\n", newline)).encode(encoding)

    (path := tmp_path / "sample.gz").write_bytes(gzip.compress(saved(SAMPLES[kind](""))))
    document = open_document(read_file(path), kind, "sample", "en", "de")
    assert [as_string(segment.parts) for segment in document.segments] == [TEXT]
    assert (document.name, document.lines) == ("sample", [3])
    for translation in (TEXT, TRANSLATION):
        expected = SAMPLES[kind](translation)
        is_streamed = FORMATS[kind].is_streamed  # and so always written as UTF-8 with LF
        assert document.write([(translation,)]).content == (expected.encode() if is_streamed else saved(expected))
        assert document.render([(translation,)]).replace("\r\n", "\n") == expected


def test_each_extension_leads_to_its_own_row():
    for row in FORMATS.values():
        for extension in [*row.extensions, *row.output_extensions.values()]:
            assert format_of(Path(f"a{extension.upper()}.gz")) == row.name


@pytest.fixture
def piped(tmp_path):
    if not hasattr(os, "mkfifo"):
        pytest.skip("this system has no named pipes")

    def piped(name, text):
        os.mkfifo(path := tmp_path / name)
        threading.Thread(
            target=path.write_bytes, args=[text if isinstance(text, bytes) else text.encode()], daemon=True
        ).start()
        return path

    return piped


@pytest.mark.parametrize(("module", "extension"), {module: each for each, module in CORPUS_MODULES.items()}.items())
def test_a_corpus_from_a_pipe_is_read_whole(piped, module, extension):
    pairs = read_corpus([piped(f"a{extension}", CORPORA[module](MANY))], Languages("en", "de"))
    assert list(pairs) == (sorted(MANY) if module == "corpora.mo" else MANY)


def test_a_glossary_from_a_pipe_is_read_whole(piped):
    assert read_glossary(piped("terms", CORPORA["corpora.table"](MANY)), "en", "de") == dict(MANY)


def test_a_memory_that_must_be_read_twice_cannot_be_a_pipe(piped):
    with pytest.raises(HeedfulError, match=r"a\.tmx is a pipe"):
        list(read_corpus([path := piped("a.tmx", "<tmx/>")], Languages("en", "pt-BR")))
    assert path.read_bytes() == b"<tmx/>"

"""What holds for every catalogue with keys: its keys pair a source with its translation, and any text fits in it."""

import random

import consumers
import pytest

from heedful import HeedfulError
from heedful.formats.registry import open_document
from heedful.text.parts import as_string

STRINGSDICT = """<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0"><dict>
  <key>left</key>
  <dict>
    <key>NSStringLocalizedFormatKey</key><string>Only %#@n@ left</string>
    <key>n</key>
    <dict>
      <key>NSStringFormatSpecTypeKey</key><string>NSStringPluralRuleType</string>
      <key>NSStringFormatValueTypeKey</key><string>ld</string>
      <key>zero</key>
      <string>no files</string>
      <key>one</key>
      <string>one file</string>
      <key>other</key>
      <string>%ld files</string>
    </dict>
  </dict>
</dict></plist>
"""
FILES = {  # each with its keys for Romanian
    "json": (
        '{"a": {"b": "Open", "c": ["Shut", 1]}, "n_one": "A file", "n_other": "{{count}} files", "a.b": "Again"}',
        "a.b a.c.0 n_one n_few n_other a.b#2",
    ),
    "jsonc": ('{\n  // one\n  "n_other": "{{count}} files", // two\n  "n_one": "A file",\n}', "n_one n_few n_other"),
    "yaml": (
        "en:\n  é😀: Open # it\n  b: ['Shut', Go, 1]\n  c: |\n    Two\n    lines\n\n  n:\n    one: A file\n"
        "    other: >-\n      All %{count}\n      files\n",
        "é😀 b.0 b.1 c n.one n.few n.other",
    ),
    "android": (
        """<resources xmlns:xliff="urn:oasis:names:tc:xliff:document:1.2">
    <string name="a">It\\'s <b>open</b> for <xliff:g id="x">%1$s</xliff:g></string>
    <string name="a" product="tablet">"  Tablet"</string>
    <string name="fixed" translatable="false">Fixed</string>
    <string-array name="b"><item><![CDATA[<i>Shut</i>]]></item><item>@string/a</item></string-array>
    <plurals name="n">
        <item quantity="one">A file</item>
        <item quantity="other">%d files</item>
    </plurals>
</resources>""",
        "a a.tablet b.0 n.one n.few n.other",
    ),
    "strings": ('"a" = "Say \\"hi\\"\\n";\nb = Shut; // c\n"Own";\n/* Do not translate */\n"d" = "Fixed";', "a b Own"),
    "stringsdict": (STRINGSDICT, "left left.n.zero left.n.one left.n.few left.n.other"),
    "properties": ("a\\:b = It''s \\\n   open {0}\n! c\nb:Shut\n# NOI18N\nc Fixed\n", "a:b b"),
    "resx": (
        '<root><data name="a.Text"><value>E&amp;xit</value></data><data name="b"><value>Shut\nit</value></data>'
        '<data name="c"><value>Fixed</value><comment>{Locked}</comment></data>'
        '<data name="&gt;&gt;a.Name"><value>Name</value></data>'
        '<data name="d" type="System.Drawing.Color"><value>Blue</value></data></root>',
        "a.Text b",
    ),
    "fluent": (
        "-brand = Fox\n-tab = tab\n    .gender = male\na = Open { -brand }\n    .label = Shut\n    .accesskey = S\n"
        "n = { $n ->\n  [one] A file\n *[other] { $n } files\n}\n",
        "-tab a a.label n",
    ),
    "xcstrings": (
        '{"sourceLanguage": "en", "strings": {"Open": {}, "n": {"localizations": {"en": {"variations": {"plural": '
        '{"other": {"stringUnit": {"value": "%lld files"}}}}}}}, "Fixed": {"shouldTranslate": false}}}',
        "Open n.one n.few n.other",
    ),
    "qt": (
        '<TS><context><name>W</name><message><source>Open</source></message><message id="n" numerus="yes">'
        '<source>%n file(s)</source><translation type="unfinished"/></message></context></TS>',
        "W.Open n[0] n[1] n[2]",
    ),
}
PIECES = [
    *"'\"\\<>&#@?:=;,[]*.!|-` \t\n",
    "  ",
    "\n\n",
    "é",
    "字",
    "😀",
    "\u2028",
    "\xa0",
    "]]>",
    "\\n",
    "/*",
    ": ",
    " #",
]


def awkward(count):
    choose = random.Random(count)
    texts = ["".join(choose.choices([*PIECES, "word", "no"], k=choose.randint(1, 6))) for _ in range(count)]
    return [*texts, "", "no", "Yes", "1,000", "null", "12:30", "—", "@string/a b"][-count:]


def opened(text, kind, source="en", target="ro"):
    return open_document(text, kind, "doc", source, target)


@pytest.mark.parametrize("kind", FILES)
def test_keys(kind):
    assert [segment.key for segment in opened(FILES[kind][0], kind).segments] == FILES[kind][1].split()


@pytest.mark.parametrize("kind", FILES)
@pytest.mark.parametrize("target", ["ja", "ar", "pt-BR", "no"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_translation_reads_back_by_key_and_is_written_again_the_same(kind, target, newline):
    source = opened(FILES[kind][0].replace("\n", newline), kind, target=target)
    written = source.render([("L'été \"", *segment.parts) for segment in source.segments])
    back = opened(written, kind, target, target)
    assert sorted(segment.key for segment in back.segments) == sorted(segment.key for segment in source.segments)
    assert source.render([back.values[segment.key] for segment in source.segments]) == written
    assert newline == "\n" or "\n" not in written.replace("\r\n", "")


@pytest.mark.parametrize("kind", sorted(FILES.keys() - {"fluent"}))  # which trims its text
def test_any_text_comes_back(kind):
    source = opened(FILES[kind][0], kind)
    for text in awkward(60):
        back = opened(source.render([(text,)] * len(source.segments)), kind, "ro", "ro").values
        assert {as_string(back[segment.key]) for segment in source.segments} == {text}


@pytest.mark.parametrize("kind", FILES)
def test_a_file_that_is_cut_short_is_read_or_refused(kind):
    text, refused = FILES[kind][0], 0
    for end in range(0, len(text), 2):
        try:
            document = opened(text[:end], kind)
            document.render([("So", *segment.parts) for segment in document.segments])
        except HeedfulError as error:
            refused += str(error).startswith("doc, line ")
    assert refused or kind == "properties"


def test_forms_that_a_translation_lacks_are_not_made_up():
    back = opened('{"x": "Extra", "n_other": "{{count}} de fișiere", "n_one": "—"}', "json", "ro", "ro")
    assert back.values == {"x": ("Extra",), "n_other": ("{{count}} de fișiere",), "n_one": ("—",)}


def test_a_copied_value_can_be_given_another():
    document = opened('en:\n  separator: "."\n  date:\n    order: [year, day]\n', "yaml")
    document.copied |= {"separator": (",",), "date.order.0": ("day",), "date.order.1": ("year",)}
    assert document.render([]) == 'ro:\n  separator: ","\n  date:\n    order: [day, year]\n'


def filled(kind, frame, entry, texts):
    document = opened(frame.format("".join(entry.replace("KEY", f"k{n}") for n in range(len(texts)))), kind)
    return document.render([(text,) for text in texts])


def needs(program):
    return pytest.mark.skipif(not program, reason="the consumer is not installed")


@pytest.mark.parametrize(
    ("kind", "frame", "entry", "consumer"),
    [
        *(
            ("yaml", "{}", f"KEY: {value}\n", consumers.by_yaml)
            for value in ["a", "'a'", '"a"', "|\n  a\n", "|- # b\n  a", ">\n  a\n  b", ">-\n  a", "|+\n  a\n", "&KEY a"]
        ),
        ("yaml", "{{{}}}", "KEY: a, ", consumers.by_yaml),
        ("stringsdict", "<plist><dict>{}</dict></plist>", "<key>KEY</key><string>a</string>", consumers.by_plistlib),
        ("resx", "<root>{}</root>", '<data name="KEY"><value>a</value></data>', consumers.by_lxml),
        pytest.param("properties", "{}", "KEY a\n", consumers.by_java, marks=needs(consumers.JAVA)),
    ],
)
def test_the_consumer_reads_what_was_written(kind, frame, entry, consumer):
    texts = [*awkward(150), *(f"a{text}b\n" for text in awkward(50))]
    assert consumer(filled(kind, frame, entry, texts)) == {f"k{n}": text for n, text in enumerate(texts)}


def test_fluent_reads_what_was_written():
    texts = [f"{text.strip()}a{{ }}{text}b" for text in awkward(150)]
    written = filled("fluent", "{}", "KEY = a\n", texts)
    assert consumers.by_fluent(written) == {f"k{n}": text for n, text in enumerate(texts)}


@needs(consumers.AAPT2)
@pytest.mark.parametrize("value", ["a", '"a"', "<![CDATA[a]]>"])
def test_aapt2_reads_what_was_written(value):
    texts = [f"{text}k{n}{text}" for n, text in enumerate(awkward(150))]
    table = consumers.by_aapt2(
        filled("android", "<resources>{}</resources>", f'<string name="KEY">{value}</string>', texts)
    )
    assert [text for text in texts if bytes([len(text.encode())]) + text.encode() not in table] == []

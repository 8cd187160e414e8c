"""What is particular to each catalogue with keys: its plurals, its marks and its refusals."""

import json
import re

import consumers
import pytest
from stand_in import StandIn, foreign
from test_catalogues import FILES, STRINGSDICT, needs, opened

from heedful import HeedfulError
from heedful.decoding.runner import run
from heedful.formats.registry import is_of_format, stated_languages
from heedful.text.bitext import Unit
from heedful.text.glossary import Glossary
from heedful.text.parts import as_string
from heedful.translation.pipeline.segment import translate_segment
from heedful.translation.routing import Route


def counted(text, kind, target, source="en"):
    """Each translation is its source in brackets, with the number that it is for."""
    document = opened(text, kind, source, target)
    results = [("(", *each.parts, ")" if each.count is None else f" @{each.count})") for each in document.segments]
    return document.render(results)


def piped(text, kind, target, change=foreign):
    model = StandIn(lambda words: [(change(word), n) for n, word in enumerate(words)])
    document, route = opened(text, kind, target=target), Route((model,), "en", target, Glossary({}), links=False)
    return document.render([run(translate_segment(segment, route)).parts for segment in document.segments])


def test_i18next_gets_cardinals_ordinals_and_contexts():
    source = {
        "n_male_zero": "None",
        "n_male_one": "One man",
        "n_male_other": "{{count}} men",
        **{f"at_ordinal_{form}": f"{{{{count}}}} {form}" for form in ("one", "two", "few", "other")},
        "sex_male": "Male",
        "sex_other": "Other",
    }
    assert json.loads(counted(json.dumps(source), "json", "ru")) == {
        "n_male_zero": "(None @0)",
        "n_male_one": "({{count}} man @1)",  # it also serves 21
        "n_male_few": "({{count}} men @3)",
        "n_male_many": "({{count}} men @5)",
        "n_male_other": "({{count}} men @1.5)",
        "at_ordinal_other": "({{count}} other @5)",
        "sex_male": "(Male)",
        "sex_other": "(Other)",
    }


@pytest.mark.parametrize(
    ("kind", "text", "expected"),
    [
        ("json", '{\n  "n_one": "A",\n  "n_other": "B"\n}', '{\n  "n_other": "(B @5)"\n}'),
        ("json", '{\n  "n_other": "B", // c\n  "n_one": "A"\n}', '{\n  "n_other": "(B @5)" // c\n}'),
        ("json", '{"a_other":"B","b_one":"A","a_one":"A","b_other":"B"}', '{"a_other":"(B @5)","b_other":"(B @5)"}'),
        ("yaml", "en:\n  a: {other: B, one: A}\n", "ja:\n  a: {other: (B @5) }\n"),
        ("yaml", "a:\n  one: |\n    A\n  other: B # c\n", "a:\n  other: (B @5) # c\n"),
        ("yaml", "a: {one: A, two: B, other: C}", "a: {one: (A), two: (B), other: (C)}"),
    ],
)
def test_forms_that_the_target_lacks_go(kind, text, expected):
    assert counted(text, kind, "ja") == expected


def test_a_source_with_more_forms_gives_the_one_for_each_number():
    text = "ru:\n  n:\n    one: '%{count} A'\n    few: '%{count} B'\n    many: '%{count} C'\n    other: '%{count} D'\n"
    assert counted(text, "yaml", "en", "ru") == "en:\n  n:\n    one: '(%{count} A @1)'\n    other: '(%{count} C @5)'\n"


def test_an_extension_has_only_its_messages_translated():
    text = '{"hi": {"message": "Hi $user$", "description": "Note", "placeholders": {"user": {"content": "Some $1"}}}}'
    assert piped(text, "json", "de") == text.replace("Hi ", "Hio ")


def test_yaml_keeps_what_is_no_text():
    text = "en:\n  a: &x Open\n  b: *x\n  c: [true, 2020-01-02, !ruby/sym day]\n  e: :day\n"
    text += "  # Do not translate\n  d: [Go]\n"
    assert counted(text, "yaml", "no") == text.replace("Open", "(Open)").replace("en:", '"no":')
    assert stated_languages(text, "yaml", "doc") == ("en", None)


def test_rails_gets_cldrs_days_and_months():
    text = f"en:\n  date:\n    day_names: [{'Day, ' * 7}]\n    abbr_month_names: [~{', Month' * 12}]\n"
    text += "    month_names: [May]"
    found = consumers.by_yaml(counted(text, "yaml", "de"))
    keys = ["day_names.0", "day_names.6", "abbr_month_names.5", "month_names.0"]
    assert [found[f"de.date.{key}"] for key in keys] == ["Sonntag", "Samstag", "Mai", "(May)"]


@pytest.mark.parametrize(
    ("text", "message"),
    [("de:\n  a: Auf\n", "root key de stays"), ("n:\n  one: &a A\n  other: B\n", "keeps the source's forms")],
)
def test_yaml_warnings(text, message):
    document = opened(text, "yaml")
    assert message in document.write([segment.parts for segment in document.segments]).warnings[0].message


@needs(consumers.AAPT2)
def test_android():
    written = counted(FILES["android"][0], "android", "fr")
    assert written.partition("\n")[2] == (
        """    <string name="a">(It\\'s <b>open</b> for <xliff:g id="x">%1$s</xliff:g>)</string>
    <string name="a" product="tablet">"( \\u0020Tablet)"</string>
    <string-array name="b"><item><![CDATA[(<i>Shut</i>)]]></item><item>@string/a</item></string-array>
    <plurals name="n">
        <item quantity="one">(%d file @1)</item>
        <item quantity="many">(%d files @1000000)</item>
        <item quantity="other">(%d files @5)</item>
    </plurals>
</resources>"""
    )
    assert b"(It's open for %1$s)" in consumers.by_aapt2(written)


@pytest.mark.parametrize(
    ("raw", "text"),
    [
        ("\n  a\n  b ", "a b"),
        ('" a  b" c\\u0020', " a  b c "),
        ('\\@a \\"b\\"\\n', '@a "b"\n'),
        ("a<!-- b -->", "a<!-- b -->"),
    ],
)
def test_android_spaces_and_escapes(raw, text):
    assert as_string(opened(f'<resources><string name="a">{raw}</string></resources>', "android").values["a"]) == text


def test_a_percent_sign_from_the_model_does_not_break_a_format():
    document = opened('a = "%d percent"; b = "Ten percent";', "strings")
    assert document.render([("%d %",), ("10 %",)]) == 'a = "%d %%"; b = "10 %";'


def test_apple_escapes():
    assert opened(r'a = "\U00e9\UD83D\UDE00\101\"";', "strings").values == {"a": ('é😀A"',)}


def test_stringsdict_keeps_zero_and_its_rules():
    assert consumers.by_plistlib(counted(STRINGSDICT, "stringsdict", "ja")) == {
        "left.NSStringLocalizedFormatKey": "(Only %#@n@ left)",
        "left.n.NSStringFormatSpecTypeKey": "NSStringPluralRuleType",
        "left.n.NSStringFormatValueTypeKey": "ld",
        "left.n.zero": "(no files @0)",
        "left.n.other": "(%ld files @5)",
    }


@needs(consumers.JAVA)
def test_java_formats_a_message_with_apostrophes():
    text = "a=Open item {0}\nb=It''s item {0}\nc=Open item\nd={0,choice,0#no item|1<{0} item} for {1}\n"
    written = piped(text, "properties", "fr", lambda word: word.replace("item", "l'été"))
    assert {key: value.replace("’", "'") for key, value in consumers.by_java(written).items()} == {
        "a": "Open l'été 5",
        "b": "It's l'été 5",
        "c": "Open l'été",
        "d": "5 l'été for Ann",
    }


def test_a_lone_apostrophe_in_a_choice_turns_typographic():
    written = piped("é={0,choice,0#no item|1#many}", "properties", "fr", lambda word: word.replace("item", "l'été"))
    assert written == "é={0,choice,0#no l’été|1#many}"


def test_resx_keeps_a_shortcut_and_locked_words():
    entry = '<data name="{}"><value>{}</value><comment>{}</comment></data>'
    text = f"<root>{entry.format('a', 'E&amp;xit', '')}{entry.format('b', 'Open fox', '{Locked=fox}')}</root>"
    assert consumers.by_lxml(piped(text, "resx", "de")) == {"a": "E&xito", "b": "Openo fox"}


FLUENT = """n = You have { $n ->
        [0] nothing
        [one] one file
       *[other] { $n } files in #general
    } here
place = { NUMBER($n, type: "ordinal") ->
    [one] first
   *[other] later
}
who = { $who ->
    [she] her
   *[he] his
} long line that is
  wrapped
"""


def test_fluent_gets_the_targets_variants():
    written = piped(FLUENT, "fluent", "ru")
    assert " ".join(re.findall(r"\*?\[\w+\]", written)) == "[0] [1] [one] [few] [many] *[other] *[other] [she] *[he]"
    assert '{ NUMBER($n, type: "ordinal") ->' in written
    written = written.replace(', type: "ordinal"', "")  # which this runtime lacks
    found = [consumers.by_fluent(written, "ru", n=n, who="x") for n in (1, 21)]
    assert [each["n"] for each in found] == [f"Youo haveo {n} hereo" for n in ("oneo fileo", "21 fileso ino #generalo")]
    assert found[0]["who"] == "hiso longo lineo thato iso wrappedo"


def test_a_persons_fluent_variants_survive_where_the_source_has_none():
    theirs = opened(FLUENT.replace("*[other] {", "*[many] {"), "fluent", "pl", "pl")
    source = opened("who = A\nn = B\nplace = C\n", "fluent", target="pl")
    written = source.render([theirs.values[segment.key] for segment in source.segments])
    assert opened(written, "fluent", "pl", "pl").values == theirs.values
    assert "*[many] { $n } files in #general" in written


def unit(value, state="translated"):
    return {"stringUnit": {"state": state, "value": value}}


def plural(**forms):
    return {"variations": {"plural": forms}}


def as_xcode(strings):
    table = {"sourceLanguage": "en", "strings": strings, "version": "1.0"}
    return json.dumps(table, indent=2, separators=(",", " : "), sort_keys=True)


def test_xcstrings_gets_only_what_it_lacks_in_xcodes_layout():
    files = plural(one=unit("%arg file"), other=unit("%arg files"))
    strings = {
        "Bare": {},
        "Noted": {"comment": "A note"},
        "Old": {"extractionState": "stale"},
        "done": {"localizations": {"en": unit("Done"), "ro": unit("Gata")}},
        "new": {"localizations": {"en": unit("New"), "ro": unit("New", "new"), "sv": unit("Ny")}},
        "own": {"localizations": {"en": files, "ro": unit("Toate", "needs_review")}},
        "part": {"localizations": {"en": files, "ro": plural(one=unit("Unul"))}},
        "sub": {"localizations": {"en": unit("See %#@a.b@") | {"substitutions": {"a.b": {"argNum": 1} | files}}}},
    }
    text = as_xcode(strings)

    def ours(value):
        return unit(f"({value})", "needs_review")

    rest = {"few": ours("%arg files @5"), "other": ours("%arg files @20")}
    strings["Bare"]["localizations"] = {"ro": ours("Bare")}
    strings["Noted"]["localizations"] = {"ro": ours("Noted")}
    strings["new"]["localizations"]["ro"] = ours("New")
    strings["part"]["localizations"]["ro"] = plural(one=unit("Unul"), **rest)
    substitutions = {"a.b": {"argNum": 1} | plural(one=ours("%arg file @1"), **rest)}
    strings["sub"]["localizations"]["ro"] = ours("See %#@a.b@") | {"substitutions": substitutions}
    written = counted(text, "xcstrings", "ro")
    assert written == as_xcode(strings)
    again = opened(written, "xcstrings")
    assert (again.segments, again.has_translations, again.render([])) == ([], True, written)
    assert again.finished == [Unit("Done", "Gata", "done"), Unit("%arg file", "Unul", "part.one")]


QT = """<!DOCTYPE TS>
<TS version="2.1"><context><name>W</name>
    <message><source>Done</source><translation>Gata</translation></message>
    <message><source>Draft</source><translation type="unfinished">Ciornă</translation></message>
    <message><source>Gone</source><translation type="vanished"></translation></message>
    <message><source>&amp;Open "it"</source><translation type="unfinished"/></message>
    <message numerus="yes">
        <source>%n file(s)</source>
        <translation type="unfinished">
            <numerusform></numerusform>
        </translation>
    </message>
</context></TS>
"""


def test_qt_fills_only_empty_translations():
    document, written = opened(QT, "qt"), counted(QT, "qt", "ro")
    assert (document.finished, document.has_translations) == ([Unit("Done", "Gata", "W.Done")], True)
    assert written.splitlines()[1:6] == [
        '<TS version="2.1" language="ro"><context><name>W</name>',
        *QT.splitlines()[2:5],
        '    <message><source>&amp;Open "it"</source>'
        '<translation type="unfinished">(&amp;Open &quot;it&quot;)</translation></message>',
    ]
    assert re.findall("<numerusform>(.*)<", written) == ["(%n file @1)", "(%n files @5)", "(%n files @20)"]
    assert not opened(written, "qt").segments


@needs(consumers.LRELEASE)
@pytest.mark.parametrize(("target", "count"), [("tr", 1), ("fr", 2), ("pl", 3), ("sl", 4), ("cy", 5), ("ar", 6)])
def test_lrelease_takes_the_forms(target, count):
    forms = consumers.by_lrelease(counted(QT, "qt", target))["%n file(s)"]
    assert len(forms) == count and all(forms)


@pytest.mark.parametrize(
    ("kind", "text", "message"),
    [
        ("android", "<LinearLayout/>", "line 1: not Android's string resources"),
        ("qt", "export const a = <TS>b;\n", "line 1: not a Qt translation file. TypeScript"),
        ("qt", '<TS language="fr"/>', "is for fr, not ro"),
        ("xcstrings", '{"a": "b"}', "not a string catalogue"),
        ("xcstrings", '{"sourceLanguage": "de", "strings": {}}', "is for de, not en"),
        ("yaml", "a: b\nc: d: e\n", "line 2: not valid YAML"),
        ("yaml", "a: é\nc: \x01\n", "line 2: not valid YAML"),
        ("yaml", "en:\n  a: b\nde:\n  a: c\n", "line 3: holds several languages"),
        ("yaml", "[" * 1000, "nested more than"),
        ("strings", 'a = "b";\nc = "d"\n', "line 2: not a valid entry"),
        ("properties", "a=b\nc=C:\\users\n", "line 2: .u lacks its four hex digits"),
        ("fluent", "a = b\nc = { d\n", "line 2: not valid Fluent"),
        ("fluent", "a = " + "{" * 1000, "nested too deeply"),
        ("json", '{"a": "' + '\\"' * 30_000, "not valid JSON"),
    ],
    ids=lambda value: value[:20],
)
def test_refusals(kind, text, message):
    with pytest.raises(HeedfulError, match=message):
        opened(text, kind)


def test_a_folder_leaves_out_other_files_with_the_same_extension(tmp_path):
    (ours := tmp_path / "a.ts").write_text(QT, "utf-16")
    (other := tmp_path / "b.ts").write_text("let a = 1;")
    assert (is_of_format(ours, "qt"), is_of_format(other, "qt")) == (True, False)

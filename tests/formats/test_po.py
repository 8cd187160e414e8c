"""gettext's format flags and plural forms, with msgfmt as the judge."""

import re
import shutil
import subprocess

import polib
import pytest
from stand_in import StandIn, foreign, marked, route_of, through, unruly

from heedful.decoding.runner import run
from heedful.formats.catalogues.po_formats import GRAMMARS
from heedful.formats.registry import open_document
from heedful.translation.pipeline.documents import Plan

BACKWARDS = StandIn(lambda words: [(foreign(word), n) for n, word in enumerate(words)][::-1])
SIGNS = StandIn(lambda words: [*((foreign(word), n) for n, word in enumerate(words)), ("l'an(5%,~,{)", 0)])
DIRECTIVES = {  # the first is a number
    "awk": ["%5d", "%s"],
    "boost": ["%1%", "%|2$+5|", "%3$s"],
    "c": ["%<PRIu64>", "% d", "%m", "%-10.3s", "%zu"],
    "c++": ["{:>{}}", "{}"],
    "csharp": ["{0,-10:C2}", "{1}", "{{"],
    "d": ["%,3d", "%s"],
    "elisp": ["%d", "%S"],
    "gcc-internal": ["%wu", "%qs", "%q+D", "%<static%>", "%.*s"],
    "gfc-internal": ["%d", "%L", "%C", "%s"],
    "go": ["%[1]d", "%[2]q", "%+v"],
    "java": ["{0,number,#.##}", "'{'", "{1}"],
    "java-printf": ["%,d", "%tY", "%<tm", "%n"],
    "javascript": ["%d", "%j"],
    "kde": ["%1", "%2"],
    "kde-kuit": ["%1", "%2"],
    "librep": ["%d", "%S"],
    "lisp": ["~5,'0D", "~:A", "~%"],
    "lua": ["%d", "%q"],
    "modula2": ["%d", "%s"],
    "objc": ["%ld", "%@"],
    "object-pascal": ["%0:d", "%-8s"],
    "ocaml": ["%Ld", "%S"],
    "perl": ["%d", "%vd", "%s"],
    "perl-brace": ["{count}", "{name}"],
    "php": ["%'010d", "%b", "%s"],
    "python": ["%d", "%r"],
    "python-brace": ["{count:d}", "{user.name}", "{{"],
    "qt": ["%L1", "%2"],
    "qt-plural": ["%Ln"],
    "ruby": ["%<count>05d", "%{name}"],
    "rust": ["{}", "{:?}"],
    "scheme": ["~d", "~a", "~s"],
    "sh": ["$count", "${name}"],
    "sh-printf": ["%d", "%b"],
    "smalltalk": ["%1", "%2"],
    "tcl": ["%ld", "%s"],
    "ycp": ["%1", "%2"],
}
HEADER = 'msgid ""\nmsgstr "Content-Type: text/plain; charset=UTF-8\\n"\n'


def entry(flag, text, plural=None):
    strings = f'msgid_plural "{plural}"\nmsgstr[0] ""' if plural else 'msgstr ""'
    return f'\n#, {flag}-format\nmsgid "{text}"\n{strings}\n'


def translation(model, flag, text):
    return polib.pofile(through(model, entry(flag, text), "po"))[0].msgstr


@pytest.mark.parametrize("flag", GRAMMARS)
def test_a_flag_finds_its_own_directives(flag):
    assert GRAMMARS[flag].arguments("see " + " and ".join(DIRECTIVES[flag]) + " now") == [
        each for each in DIRECTIVES[flag] if each != "{{"
    ]


@pytest.mark.skipif(not shutil.which("msgfmt"), reason="gettext is not installed")
@pytest.mark.parametrize("model", [BACKWARDS, SIGNS, unruly(1)], ids=["backwards", "signs", "unruly"])
def test_msgfmt_accepts_every_flag_whatever_the_model_does(model):
    text = HEADER
    for flag, directives in DIRECTIVES.items():
        name = re.sub(r"\W", "x", flag)
        text += entry(flag, f"{name} has " + " and ".join(directives) + " now")
        text += entry(flag, f"{name} has one file", f"{name} has {directives[0]} files")
    written = through(model, text, "po")
    assert model is not BACKWARDS or not re.search(r"msgstr.*\bhas\b", written)
    command = ["msgfmt", "--check", "--use-fuzzy", "-o", "-", "-"]
    done = subprocess.run(command, input=written.encode(), capture_output=True)
    faults = [written.split("\n")[int(line) - 2] for line in re.findall(rb":(\d+): (?!warning)", done.stderr)]
    assert done.returncode == 0, (faults, done.stderr)


def test_directives_are_numbered_where_the_language_can_and_else_keep_their_order():
    assert translation(BACKWARDS, "c", "%<PRIu64> of %s and %m") == "%m ando %2$s ofo %1$<PRIu64>"
    assert translation(BACKWARDS, "scheme", "~a of ~s") == "~a ofo ~s"
    assert translation(BACKWARDS, "boost", "%1% of %2%") == "%2% ofo %1%"


def test_the_model_sees_plain_signs_and_the_program_gets_them_doubled():
    document = open_document(entry("java", "Can''t open") + entry("c", "100%% full"), "po", "doc", "en", "fr")
    assert [each.parts for each in document.segments] == [("Can't open",), ("100% full",)]
    written = polib.pofile(document.render([("l'ouvrir",), ("plein à 100 %",)]))
    assert [each.msgstr for each in written] == ["l''ouvrir", "plein à 100 %%"]


def test_the_branches_of_a_java_choice_are_translated():
    text = marked(entry("java", "Got {0,choice,0#Jo''s file|1<{0,number} files}"), "po")
    assert polib.pofile(text)[0].msgstr == "«Got {0,choice,0#«Jo’s file»|1<«{0,number} files»}»"


def test_a_translation_that_would_break_the_format_is_not_written():
    document = open_document(entry("sh", "Open $name"), "po", "doc", "en", "de")
    written = document.write([(*document.segments[0].parts, "s")])
    assert 'msgstr "Open $name"' in written.text and [each.kind for each in written.warnings] == ["untranslated"]


def test_a_shortcut_never_lands_in_a_directive():
    assert translation(BACKWARDS, "lisp", "_Add ~A") == "~A _Addo"


@pytest.mark.parametrize(
    ("target", "singular", "first"),
    [
        ("fr", "One file", "%d file"),
        ("fr", "The file", "%d files"),
        ("pt-BR", "A single file", "%d file"),
        ("pt-PT", "One file", "One file"),
        ("de", "One file", "One file"),
    ],
)
def test_a_form_that_also_serves_zero_keeps_its_number(target, singular, first):
    text = marked(entry("c", singular, "%d files"), "po", target=target)
    assert polib.pofile(text)[0].msgstr_plural[0] == f"«{first}»"


def test_credits_are_left_for_people_and_gtk_gets_its_direction():
    text = marked('msgid "translator-credits"\nmsgstr ""\n\nmsgid "default:LTR"\nmsgstr ""\n', "po", target="ar")
    assert [each.msgstr for each in polib.pofile(text)] == ["", "default:RTL"]


@pytest.mark.parametrize(
    ("kind", "text", "expected"),
    [
        ("po", 'msgid "Yes"\nmsgstr "Ja"\n', []),
        ("po", HEADER, ["nothing"]),
        ("xliff", "<xliff><trans-unit><source>Yes</source><target>Ja</target></trans-unit></xliff>", []),
    ],
)
def test_a_catalogue_with_nothing_left_to_fill_is_a_success(kind, text, expected):
    plan = Plan([open_document(text, kind, "doc", "en", "de")], route_of(BACKWARDS))
    ((result, _),) = plan.finish(map(run, plan.jobs()))
    assert [warning.kind for warning in result.warnings] == expected

"""A language's plural forms, the placeholder that shows the number, and ICU's branches."""

import pytest
from babel import Locale
from stand_in import StandIn, foreign, through

from heedful.core.plurals import plural_forms
from heedful.text.counts import count_place
from heedful.text.masking import mask
from heedful.text.parts import as_string
from heedful.text.placeholders import same_placeholders
from heedful.translation.routing import Route


@pytest.mark.parametrize("language", ["ar", "cs", "en", "fr", "ja", "lv", "pt_PT", "ro", "ru", "sl"])
@pytest.mark.parametrize("ordinal", [False, True])
def test_every_category_has_a_number_that_it_serves(language, ordinal):
    rule = Locale.parse(language).ordinal_form if ordinal else Locale.parse(language).plural_form
    forms = plural_forms(language, ordinal=ordinal)
    assert {form.category for form in forms} == rule.tags | {"other"}
    assert [rule(form.number) for form in forms] == [form.category for form in forms]


def test_a_form_that_also_serves_zero_or_twenty_one_says_so():
    languages = ["de", "pt-PT", "pt-BR", "fr", "ru"]
    assert [plural_forms(each)[0].serves_one_number for each in languages] == [True, True, False, False, False]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("%s sent %d files", "%d"),
        ("%1$d of %2$d files", "%2$d"),
        ("{{name}} has {{count}} files", "{{count}}"),
        ("%(user)s sent %(num)s files", "%(num)s"),
        (":name has :count files", ":count"),
        ("%n file(s) in %1", "%n"),
        ("Deleted {0} files", "{0}"),
        ("Files in {folder}", None),
    ],
)
def test_which_placeholder_shows_the_number(text, expected):
    masked = mask([text], str.isascii)
    place = count_place(masked)
    assert (None if place is None else as_string(masked.items[place].parts)) == expected


def numbering(words):
    """It shows which number it was given, and writes a million with spaces."""
    shown = next((word for word in words if word[0].isdigit()), "")
    marks = {"": "", "1": "a", "21": "a", "3": "b", "5": "c", "1.5": "d", "0": "z", "1000000": "m"}
    return [
        (w.replace("1000000", "1 000 000") if w == shown else foreign(w) + marks[shown], n) for n, w in enumerate(words)
    ]


def into(target, text, write=numbering, **options):
    return through(Route([StandIn(write)], "en", target), text, **options)


def test_the_model_reads_the_number_and_the_placeholder_comes_back():
    assert into("ru", "%d files", count=3) == ("%d filesob", [])
    assert into("fr", "%d files", count=1_000_000) == ("%d filesom", [])


def test_a_number_that_is_spelt_out_falls_back_to_the_stand_in():
    def spelling(words):
        return [("drei" if word == "3" else foreign(word), n) for n, word in enumerate(words)]

    assert into("de", "%d files", spelling, count=3) == ("%d fileso", [])


@pytest.mark.parametrize(
    ("target", "branches", "expected"),
    [
        ("ru", "one {# cat} other {# cats}", "one {# catoa} few {# catsob} many {# catsoc} other {# catsod}"),
        ("ja", "one {# cat} other {# cats}", "other {# catsoc}"),
        ("de", "=1{Cat} other{{n} cats}", "=1{Cato} other{{n} catsoc}"),
        ("fr", "one {Cat} other {# cats}", "=1 {Cato} one {# catsoz} many {# catsom} other {# catsoc}"),
        ("de", "offset:1 =1 {Me} one {# cat} other {# cats}", "offset:1 =1 {Meo} one {# catoa} other {# catsoc}"),
    ],
)
def test_an_icu_plural_gets_the_targets_branches(target, branches, expected):
    source, written = f"{{n, plural, {branches}}}", f"{{n, plural, {expected}}}"
    assert into(target, source) == (written, [])
    assert same_placeholders(source, written) and not same_placeholders(source, written.replace("{n,", "{m,"))


def test_deeply_nested_plurals_do_not_multiply():
    text = "{n, plural, other {" * 12 + "cats" + "}}" * 12
    written, warnings = into("ar", text)
    assert written.count("catso") == 6**3 and set(warnings) == {"fallback"}


def test_javas_choice_is_translated_inside_its_frame():
    assert into("de", "See {0,choice,0#no cat|1<{0} cats}")[0] == "Seeo {0,choice,0#noo cato|1<{0} catso}"

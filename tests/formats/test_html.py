"""HTML as sites and templates write it, against lxml and a real browser."""

import pytest
from lxml import etree
from pages import assert_reads_back, rewritten, shouting, shown
from stand_in import StandIn, foreign, marked, through, unruly

from heedful.formats.documents.tagged import Tagging, find_segments
from heedful.formats.registry import open_document

PAGES = {
    "PHP": '<p><?php if ($a > 1) echo "big ?> house"; // it\'s\n?> «Save it.»</p><p>«Hi» <?= $a->b ?>, «go.»<?php x("a',
    "code in a tag": '<a href="<?= $a["b"] ?>" <?php if ($a > 1): ?>title="«Big» <?= f("c") ?>"<?php endif ?>>«Go»</a>',
    "Jinja": '{# a <b> note #}{% if a < b %}\n «Dear» {{ n|default("a <guest>") }}\n{% else %}«You»{% endif %}',
    "Liquid": "---\nlayout: page\ntitle: «Home»\n---\n{% highlight c %}\nint a<b;\n{% endhighlight %}«Text»",
    "ERB": "<% if a > b %><p>«Hi» <%= link_to 'the top', a %></p><% end %>",
    "Handlebars and Go": "{{#each a}}«One»{{/each}}{{!-- a }} note --}}{{ if gt .A 1 }}«Two»{{ end }}",
    "Blade": "@if ($a->b > count($c))\n«Yes» {!! $a->b !!}\n@else\n«No»\n@endif @php echo 'a word'; @endphp",
    "Razor": "@model Shop.Cart\n@if (a > 1) {\n«Hi» @Model.Name\n} else {\n«No»\n}\n",
    "Vue": """<b @click="title='a b'" :title="name" title="«Tip»">«Go»</b>""",
    "stray braces": "<code>{{</code> «opens and» <code>}}</code> «closes»",
    "icons": '<i class="material-icons" title="«Wet»">warning</i> «Wet» <mat-icon>home</mat-icon><i '
    "class=icon>«An icon»</i>",
    "attributes": '<meta name=Description content="«A»"><meta name=robots content=all><th '
    'abbr="«B»"><track label="«C»">'
    '<a download="«D»" href=x aria-description="«E»"></a><optgroup label="«F»"><textarea '
    'placeholder="«G»">a <b></textarea>',
    "buttons": '<input type=submit value="«Go»"><input type=submit name=do value=Save><input '
    'type=reset name=a value="«No»">',
    "translate": '<div translate=no><p translate=maybe>a<p translate="">«b»</div><code translate=yes>«c»</code>',
    "languages": '<p xml:lang="fr">Oui</p><p lang="{{ lang }}">«Yes»</p>',
    "address": "«See» a.com/?a=1&copy=2 «and» &product;",
    "comment left open": "«Text» <!-- a & b\n",
    "code left open": "«Text» <code>a\n",
    "subset": '<!DOCTYPE html [\n<!ENTITY a "b > c">\n]><p>«Text»</p>',
}


@pytest.mark.parametrize("name", PAGES)
def test_only_the_prose_changes(name):
    text, expected = shouting(PAGES[name])
    assert rewritten(text, "html", str.upper) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Click <button>Save</button> now", ["Click ‹<button>›Save‹</button>› now"]),
        ("<button>Save</button> <button> Undo </button>", ["Save", "Undo"]),
        ("<a>Home</a> | <a>About us</a>", ["Home", "About us"]),
        (
            "It is <nobr>big</nobr> and <my-tip>red</my-tip>",
            ["It is ‹<nobr>›big‹</nobr>› and ‹<my-tip>›red‹</my-tip>›"],
        ),
        ("<x-list><x-item>One</x-item><x-item>Two</x-item></x-list>", ["One", "Two"]),
        ("Before <x-card>Title<p>Text</p></x-card>", ["Before", "Title", "Text"]),
        ("A <ruby>house<rt>home</rt></ruby> here", ["A ‹<ruby>›house‹<rt>home</rt></ruby>› here"]),
        ("Show <select><option value=1>all</select> rows", ["all", "Show ‹<select><option value=1>all</select>› rows"]),
        ('<iframe srcdoc="<p>A &amp;amp; b</p>"></iframe>', ["A & b"]),
    ],
)
def test_an_element_is_part_of_a_sentence_only_where_there_is_one(text, expected):
    assert shown(text, "html") == expected
    rewritten(text, "html", str.upper)


def test_a_form_submits_what_it_did(show):
    text = """<form>Pick <select name=a><option> Red &amp;\n "pink" <option>Green</select>
    <select name=b><option value=2>Two</option></select><textarea name=c>Hello</textarea>
    <input type=submit name=d value=Save></form>"""
    submitted = "[...new FormData(document.forms[0], document.querySelector('input'))]"
    before = show(text).evaluate(submitted)
    page = show(rewritten(text, "html", str.upper))
    assert page.evaluate(submitted) == before and len(before) == 4
    assert page.locator("option").last.text_content() == "TWO" and "GREEN" in page.content()


def test_a_value_that_cannot_be_kept_apart_is_a_warning():
    document = open_document(
        "<option>{{ n }} rows</option><input type=submit name=a value=Go>", "html", "doc", "en", "de"
    )
    assert not document.segments
    assert [warning.kind for warning in document.write([]).warnings] == ["untranslated"] * 2


def test_a_translation_never_becomes_markup_or_code():
    written = rewritten('<p title="a">b', "html", lambda _: '<?php "{{ a }}" {% b %} ${c} @if')
    assert not any(mark in written for mark in ("<?", "{{", "{%", "${", "@"))
    assert shown(written, "html") == ['<?php "{{ a }}" {% b %} ${c} @if'] * 2


XHTML = """<?xml version="1.0"?><html xmlns="http://www.w3.org/1999/xhtml" xml:lang="en"><head><title/><script src="a"/>
</head><body><p>one&#160;two <a id="p1"/> <img src="a" alt="a cat"/> and <img src="b" alt="a&#160;dog"/> go
<button>on <b>now</b></button> or <select><option>red one</option></select> stop</p><![CDATA[a < b]]></body></html>"""


def test_xhtml_stays_well_formed_and_reads_back_however_words_move():
    for seed in range(40):
        etree.fromstring(through(unruly(seed), XHTML, "html").encode())
    written = through(StandIn(lambda words: [(foreign(w), n) for n, w in enumerate(words)][::-1]), XHTML, "html")
    assert_reads_back(XHTML, written, "html")
    assert 'xml:lang="de"' in written and shown(written, "html")[0] == "cato ao"
    assert etree.fromstring(rewritten(XHTML, "html", lambda _: "a\xa0\x0b&<").encode()) is not None


@pytest.mark.parametrize(
    ("head", "expected"),
    [
        ('<!-- <meta charset="iso-8859-1"> --><meta charset="utf-8">', "ü".encode()),
        ("<!-- <meta charset=ascii> --><meta charset=latin1>", b"\xfc"),
        ("<meta name=a content='charset=ascii'>", "ü".encode()),
        ("<meta charset=US-ASCII>", b"&#252;"),
    ],
)
def test_the_charset_is_the_one_that_a_browser_finds(head, expected):
    assert open_document(f"{head}<p>a".encode(), "html", "doc", "", "").write([("ü",)]).content.endswith(expected)


def test_a_doctype_in_tagged_text_comes_back_whole():
    prolog = """<?xml version="1.0"?>\n<!DOCTYPE a [\n<!ENTITY b "c ]> ?> d"><!-- it's ] -->\n]>\n"""
    written = marked(prolog + "<a><p>The &b; wheel</p></a>", lambda document: find_segments(document, Tagging()))
    assert written == prolog + "<a><p>«The &b; wheel»</p></a>"

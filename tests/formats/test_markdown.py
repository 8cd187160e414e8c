"""Markdown, through translators that mark, reverse or scramble its words."""

import random
import re
import time

import pytest
from fuzzing import markdown_structure
from markdown_it import MarkdownIt
from stand_in import StandIn, foreign, marked, through, unruly

from heedful import HeedfulError
from heedful.formats.registry import open_document

BACKWARDS = StandIn(lambda words: [(word, n) for n, word in enumerate(words)][::-1])
IN_ORDER = StandIn(lambda words: [(foreign(word), n) for n, word in enumerate(words)])
PAGE = """---
layout: Kept
---
## «A heading» ##

«Some *stressed* text, `code`, a [link](a_b.md "t") and ![a cat](c.png).»

> - [ ] «A quoted item»
>   1. «Deeper»

```sh
make all
```

    indented code

| «Name» | «The `a\\|b` sign» |
|---|:-:|
| 17 | «Two words» |

<div title="«Raw»">«Raw HTML»</div>

[ref]: https://example.org "Kept"
"""


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_every_segment_is_marked_and_nothing_else_changes(newline):
    expected = PAGE.replace("\n", newline)
    text = expected.replace("«", "").replace("»", "")
    assert marked(text, "markdown") == expected
    document = open_document(text, "markdown", "doc", "en", "de")
    assert document.render([segment.parts for segment in document.segments]) == text


def test_a_wrapped_paragraph_is_one_segment():
    assert marked("> We have\n> sent [it].\n\n[it]: /x\n", "markdown") == "> «We have sent [it][it].»\n\n[it]: /x\n"


@pytest.mark.parametrize(
    "text",
    [
        "> [!NOTE]\n> Hi\n\n::: tip\nHi\n:::\n\n[^1]: Hi 1\n[^2]: Hi 2\n\n$$\nab\n$$\n",
        '[Hi]( a/b ) <i translate="no">no</i>\n\n<div translate="no">\n\nno\n\n</div>\n\n- <p>Hi</p>',
    ],
)
def test_markup_that_is_easily_damaged(text):
    assert through(IN_ORDER, text, "markdown") == text.replace("Hi", "Hio")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("> " * 100_000 + "a", "nested more than"),
        (": " * 100_000 + "a", "nested more than"),
        ("```{note}\n" * 999, "more than 50"),
    ],
    ids=["quotations", "definitions", "fences"],
)
def test_a_malformed_document_is_refused(text, words):
    with pytest.raises(HeedfulError, match=words):
        marked(text, "markdown")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("one <div>two</div>", "one <div>two</div>"),
        ("one <!-- two -->", "&#32;<!-- two --> one"),
        ("\\|\nname\n--", "name &#124;\n--"),
        ("- a\n  - b\n\n    one 1. two -", "- a\n  - b\n\n    1\\. one two -"),
        ("one `a\nb` two", "two `a\nb` One"),
        ("<b>\none two\n</b>", "<b>\ntwo one </b>"),
        ("One - <a) b\nc>", "c b <a) - One>"),
        ("One ```two", "\\```two One"),
    ],
)
def test_moved_words_leave_the_structure_as_it_was(text, expected):
    assert through(BACKWARDS, text, "markdown") == expected


@pytest.mark.parametrize("start", ["- ", "+ ", "## ", ">", "~~~"])
def test_a_line_of_markdown_never_opens_a_new_block(start):
    document = open_document("One  \ntwo", "markdown", "doc", "en", "de")
    _, hard_break, _ = document.segments[0].parts
    assert document.render([(f"{start}eins", hard_break, f"{start}zwei")]) == f"\\{start}eins  \n\\{start}zwei"


def test_a_dash_before_markup_is_no_list_until_a_space_follows():
    document = open_document("-`x` one", "markdown", "doc", "en", "de")
    assert document.render([("- ", document.segments[0].parts[1], " eins")]) == "\\- `x` eins"


def test_a_paragraph_never_becomes_a_links_definition():
    document = open_document("[*One*]: two three", "markdown", "doc", "en", "de")
    assert document.render([(*document.segments[0].parts[:-1], "]: zwei")]) == "\\[*One*]: zwei"


def test_what_only_looks_like_a_links_title_keeps_no_line_break():
    assert open_document("one](a 'two\nthree')", "markdown", "doc", "en", "de").segments[0].parts == (
        "one](a 'two three')",
    )


@pytest.mark.parametrize(
    ("text", "translate", "expected"),
    [
        ("One  \ntwo", lambda parts: ("Eins", parts[1], "==="), "Eins  \n\\==="),
        ("See [it](a)", lambda parts: ("Da!", *parts[1:]), "Da\\![it](a)"),
        ("See `it`", lambda parts: ("Da ` max_size ", parts[1]), "Da \\` max_size `it`"),
        ("See\n\n[it]: /x", lambda parts: ("Da [it]",), "Da \\[it\\]\n\n[it]: /x"),
        ("[it]: /x\nSee", lambda parts: ("(Da)",), "[it]: /x\n&#32;(Da)"),
        ("**Hi.** You", lambda parts: (parts[0], "好。", parts[2], "你"), "<strong>好。</strong>你"),
        ("|See|\n|-|", lambda parts: ("Da | so",), "|Da &#124; so|\n|-|"),
        ("bar |\nname\n---", lambda parts: ("name | Bar",), "name | Bar\n---"),
        ("one `a\n|--|--|\nb` | two", lambda parts: ("Da | ", parts[1]), "Da &#124; `a\n|--|--|\nb`"),
        ("> one `a\n|--|--|\nb` | two", lambda parts: ("Da | ", parts[1]), "> Da &#124; `a\n|--|--|\nb`"),
        ("1|2\n-|-\nSee | 3", lambda parts: ("# Da",), "1|2\n-|-\n\\# Da | 3"),
        ("See | `a|b\n|--|--|\nc` it", lambda parts: (parts[1], " Da"), "`a|b |--|--| c` Da"),
        ("[^1]: See it", lambda parts: ("# Da",), "[^1]: \\# Da"),
        ("See it", lambda parts: ("2 * 3 [so]",), "2 * 3 [so]"),
        (
            "# See\n\n`a` or `b`",
            lambda parts: (parts[0], parts[-1]) if len(parts) > 1 else ("Da",),
            "# Da\n\n`a` or `b`",
        ),
    ],
)
def test_a_translation_gets_only_the_remedy_that_it_needs(text, translate, expected):
    document = open_document(text, "markdown", "doc", "en", "de")
    assert document.render([translate(segment.parts) for segment in document.segments]) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("See [it](a_(b_(c))) now", "See ‹[›it‹](a_(b_(c)))› now"),
        ("**big *and red*** now", "‹**›big ‹*›and red‹*›‹**› now"),
        ("[![a *cat*](c.png)](file:x)", "‹[›‹![›a ‹*›cat‹*›‹](c.png)›‹](file:x)›"),
        ("Use $HOME or `$PATH`", "Use $HOME or ‹`$PATH`›"),
        ("See [it][elsewhere], not [this]", "See ‹[›it‹][elsewhere]›, not [this]"),
        ("> a *b\r\n> c* \\\r\n> <a@b.c> \\* C:\\d", "a ‹*›b c‹*› ‹\\\r\n> ›‹<a@b.c>› ‹\\*› C:\\d"),
        ("2 * 3, a_b_c, http://a.org/_b_/ &amp; <!-- c -->", "2 * 3, a_b_c, http://a.org/_b_/ &amp; ‹<!-- c -->›"),
    ],
)
def test_inline_markup_is_found_as_commonmark_reads_it(text, expected):
    (segment,) = open_document(text, "markdown", "doc", "en", "de").segments
    assert "".join(part if isinstance(part, str) else f"‹{part.raw}›" for part in segment.parts) == expected


def test_links_and_code_survive():
    pieces = ["[a {n} word](a_b{n}.md)", "![word](p{n}.png 't')", "`x*{n}`", "``a\n|--|--|\n`{n}``", "<http://a.b/{n}>"]
    pieces += ["[*word* `{n}`][it]", "**word**", "word", "word", "|", "-", "#", "1.", "!", "]", "(word)"]
    for seed in range(200):
        choose = random.Random(seed)
        words = " ".join(choose.choice(pieces).format(n=n) for n in range(8))
        text = f"{choose.choice(['', '> ', '- '])}word {words}\n\n[it]: /x\n"
        if "table_open" in str(markdown_structure(text)):
            continue
        written = through(unruly(seed), text, "markdown")
        assert markdown_structure(written) == markdown_structure(text), written
        assert MarkdownIt().render(written).count("<strong>") == MarkdownIt().render(text).count("<strong>"), written
        assert not re.search(r"\bword\b", written), written  # keeping the source would be too easy


@pytest.mark.parametrize("run", ["[", "[a](", "*a ", "`a``", "<!--", " ", "[^", "\n>"])
def test_time_grows_in_line_with_awkward_text(run):
    def seconds(count):
        start = time.process_time()
        marked(f"a {run * count} b", "markdown")
        return time.process_time() - start

    assert seconds(4000) < 24 * seconds(500) + 0.05  # 8 times is linear, and 64 quadratic


def test_a_translation_that_no_escape_can_save_is_a_warning():
    document = open_document("# Title\n\nSee [this](a.md).\n", "markdown", "doc", "en", "de")
    written = document.write([("Titel",), document.segments[1].parts[::-1]])
    assert written.text == "# Titel\n\nSee [this](a.md).\n"
    assert [(each.kind, each.line) for each in written.warnings] == [("untranslated", 3)]

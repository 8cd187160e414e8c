"""Markdown, through translators that mark, reverse or scramble its words."""

import pytest
from stand_in import StandIn, foreign, marked, through

from heedful import HeedfulError
from heedful.formats.registry import open_document

BACKWARDS = StandIn(lambda words: [(word, n) for n, word in enumerate(words)][::-1])
IN_ORDER = StandIn(lambda words: [(foreign(word), n) for n, word in enumerate(words)])
PAGE = """---
title: Kept
---
## «A heading» ##

«Some *stressed* text, `code`, a [link](a_b.md "t") and ![a cat](c.png).»

> - «[ ] A quoted item»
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
    [("> " * 100_000 + "a", "nested more than"), ("# Title\r\rText\r", "CR alone")],
    ids=["deep", "CR"],
)
def test_a_malformed_document_is_refused(text, words):
    with pytest.raises(HeedfulError, match=words):
        marked(text, "markdown")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("one <div>two</div>", "&#32;<div>two</div> one"),
        ("bar |\nname\n---", "name &#124; Bar\n---"),
        ("\\|\nname\n--", "name &#124;\n--"),
        ("- `one |\ntwo\n---", "- two &#124; `one\n---"),
        ("One - <a) b\nc>", "c b <a) - One>"),
        ("One ```two", "\\```two One"),
    ],
)
def test_moved_words_leave_the_structure_as_it_was(text, expected):
    assert through(BACKWARDS, text, "markdown") == expected


@pytest.mark.parametrize("start", ["- ", "+ ", "## ", ">", "~~~", "=== "])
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

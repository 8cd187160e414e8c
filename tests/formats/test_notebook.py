"""Notebooks, against nbformat."""

import nbformat
import pytest
from nbformat import v4
from pages import rewritten

from heedful import HeedfulError
from heedful.formats.registry import open_document


def notebook(*texts):
    code = v4.new_code_cell("print('a word')  # a comment", id="code")
    code.outputs = [v4.new_output("display_data", {"text/markdown": "A word"})]
    cells = [v4.new_markdown_cell(text, id=f"cell{n}") for n, text in enumerate(texts)]
    return nbformat.writes(v4.new_notebook(cells=[*cells, code, v4.new_raw_cell("A word", id="raw")]))


def test_the_result_is_what_jupyter_would_save():
    text = notebook("See [it](#Two-words) and\n$a b$.\n\n    code\n", "", '## Two words\n\nA "café"')
    written = rewritten(text, "ipynb", lambda words: words.upper().replace("TWO", "ZWEI"))
    heading = '## ZWEI WORDS<a id="Two-words"></a>\n\nA "CAFÉ"'
    assert written == notebook("SEE [IT](#Two-words) AND $a b$.\n\n    code\n", "", heading)
    nbformat.validate(nbformat.reads(written, 4))


def test_a_source_may_be_one_string_and_escapes_stay():
    frame = '{"cells":[{"source":"%s\\n\\n`a`","cell_type":"markdown"}]}'
    assert rewritten(frame % "caf\\u00e9", "ipynb", str.upper) == frame % "CAF\\u00c9"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{\n"cells": [', "line 2: not valid JSON"),
        ('{"worksheets": []}', "not a notebook of format 4"),
        ('{"cells": [\n{"cell_type": "markdown", "source": [null]}]}', "line 2: this cell's source is not text"),
        ("[" * 100_000, "nested more than"),
    ],
    ids=["cut", "old", "no text", "deep"],
)
def test_a_malformed_notebook_is_refused(text, words):
    with pytest.raises(HeedfulError, match=words):
        open_document(text, "ipynb", "doc", "en", "de")

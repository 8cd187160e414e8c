"""reStructuredText, against Docutils."""

import random
from collections import Counter

import pytest
from docutils import nodes
from docutils.core import publish_doctree
from pages import assert_reads_back, rewritten, shouting, shown
from stand_in import through, unruly

from heedful import HeedfulError
from heedful.formats.registry import open_document

PAGE = """\
=========
 «A guide»
=========

.. _start:

«First steps»
-----------

«Use» ``pip install a``, *«gently»* «and» **«now»**, «see» |name| «and» http://a.org/b_c [1]_ «or» Python_.

«Run this»::

    print("a word")

>>> print("a word")
a word

- «An item»

  1. «Deeper»
  2. «Second»::

       some code

«A term» : str
    «Its meaning.»

:param a: «A field.»
:type a: list of str

-v, --verbose  «Says more.»

| «A line»
| «Another»

.. note:: «Close the door.»

   «More of it.»

.. admonition:: «A title»
   :class: wide

   «Its text.»

.. code:: python

   some code

.. figure:: a.png
   :alt: «A cat»

   «A caption.»

.. list-table:: «Sizes»

   * - «Small»
     - «Large»

.. a comment
   that goes on

..

   «A quotation.»

   -- «Someone»

.. [1] «A footnote.»
.. |name| replace:: Some name
.. _Python: https://python.org
"""
SPHINX = """\
.. toctree::
   :caption: «Contents»

   «Start here» <start>
   usage

.. versionadded:: 2.0 «It is new.»

.. py:function:: run(a word)

   «See» :ref:`«the start» <start>`, :func:`a.b` «and» :class:`Response <a.Response>`.

.. glossary::

   a term
      «Its meaning.»
"""
TABLES = """\
+-------+-------+--------+
| Name  | Two columns    |
+=======+=======+========+
| Spans | *one* | - red  |
| rows  +-------+ - blue |
|       | 日本  |        |
+-------+-------+--------+

- An item

  =====  =====  ======
     Inputs     Output
  ------------  ------
  One    Two    Either of them
  =====  =====  ======
  No     Yes    Long text
                goes on

  Yes    ``a``  No
  =====  =====  ======
"""
LINKS = """\
See `Common problems`_, Usage_, `the site`_, `this <http://a.org>`_ and `that <http://b.org>`_, `one`__ and `two`__.
Also `Named <http://c.org>`_, `Named`_ again, and `below <Common problems_>`_.

Common problems
===============

Usage
=====

.. _the site: http://d.org
__ http://one.org
__ http://two.org
"""
AWKWARD = [
    "*a*",
    "`b`",
    "c_",
    "|d|",
    "[1]_",
    "- e",
    "1. f",
    ".. g::",
    ":h:",
    "::",
    "\\",
    ">>> i",
    "====",
    "<j>",
    "k : l",
]
AWKWARD += ["(m)", "__", "+--+", "中文", "\n", "A.", "``", "-v  n", '"', "(", ":"]


def parsed(text):
    """Any warning is an error."""
    return publish_doctree(text, settings_overrides={"halt_level": 2, "syntax_highlight": "none"})


def skeleton(text):
    elements = parsed(text).findall(nodes.Element)
    kept = (each for each in elements if not isinstance(each, nodes.target | nodes.system_message))
    return Counter((each.tagname, each.get("refuri"), each.get("morecols"), each.get("morerows")) for each in kept)


@pytest.mark.parametrize("page", [PAGE, SPHINX], ids=["Docutils", "Sphinx"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_only_the_prose_changes(page, newline):
    text, expected = shouting(page.replace("\n", newline))
    assert rewritten(text, "rst", str.upper) == expected


@pytest.mark.parametrize("page", [shouting(PAGE)[0], TABLES, LINKS], ids=["blocks", "tables", "links"])
def test_the_page_is_the_same_whatever_its_translation_holds(page):
    wanted = skeleton(page)
    for seed in range(12):
        choose = random.Random(seed)

        def awkward(_, choose=choose):
            return f"{choose.choice(AWKWARD)} z{choose.randrange(1000)} {choose.choice(AWKWARD)}"

        written = rewritten(page, "rst", awkward)
        assert skeleton(written) == wanted, written
        assert all("z" in segment for segment in shown(written, "rst")), written
        written = through(unruly(seed), page, "rst")
        assert skeleton(written) == wanted, written
        assert_reads_back(page, written, "rst")


def test_references_reach_what_they_did():
    tree = parsed(rewritten(LINKS, "rst", lambda words: "Same" if words in ("this", "that") else words + "o"))
    sections = {name: section[0].astext() for section in tree.findall(nodes.section) for name in section["ids"]}
    reached = {
        each.astext(): sections.get(each.get("refid")) or each["refuri"] for each in tree.findall(nodes.reference)
    }
    assert reached == {
        "Common problemso": "Common problemso",
        "belowo": "Common problemso",
        "Usageo": "Usageo",
        "the siteo": "http://d.org",
        "Same": "http://b.org",
        "oneo": "http://one.org",
        "twoo": "http://two.org",
        "Named": "http://c.org",
        "Namedo": "http://c.org",
    }


def test_each_cell_is_a_segment_and_wide_letters_fit():
    assert shown(TABLES, "rst")[:7] == ["Name", "Two columns", "Spans rows", "‹*›one‹*›", "red", "blue", "日本"]
    entries = parsed(rewritten(TABLES, "rst", lambda words: f"很长的{words}e\u0301")).findall(nodes.entry)
    assert [entry.astext() for entry in entries][-4] == "很长的Long text goes one\u0301"


@pytest.mark.parametrize("text", ["+--+--+\n| a | b |\n+--+--+\n", ".. unheard-of::\n\n   Some text\n"])
def test_what_cannot_be_read_is_kept_with_a_warning(text):
    written = open_document(text, "rst", "doc", "en", "de").write([])
    assert (written.text, [warning.kind for warning in written.warnings]) == (text, ["untranslated"])


def test_deep_nesting_is_refused():
    with pytest.raises(HeedfulError, match="line 1: nested more than 50 deep"):
        open_document("- " * 100_000 + "a", "rst", "doc", "en", "de")

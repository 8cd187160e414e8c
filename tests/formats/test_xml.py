"""The one XML reader, against lxml."""

import pytest
from lxml import etree
from stand_in import marked

from heedful import HeedfulError
from heedful.formats import xml
from heedful.formats.document import TextDocument
from heedful.formats.documents.tagged import Tagging, find_segments
from heedful.formats.registry import open_document

REFERENCES = "a&#x85;b&#150;&#x000009F;&#xFDD0;&amp;copy; &#x1F956;"


def fragment(document):
    find_segments(document, Tagging())


@pytest.mark.parametrize(
    ("kind", "frame"), [("xliff", "<xliff><trans-unit><source>{}</source></trans-unit></xliff>"), (fragment, "{}")]
)
def test_references_are_read_by_xmls_rules(kind, frame):
    (segment,) = open_document(frame.format(REFERENCES), kind, "doc", "en", "de").segments
    assert segment.parts == (etree.fromstring(f"<a>{REFERENCES}</a>").text,)


def test_each_node_knows_its_place():
    inner = ["é🥖\r\n&lt;", '<b c=">é"/>', "<!-- é -->", "<x:d>中<e></e></x:d >", "<![CDATA[<é\n]]>", "<?é é?>"]
    text = f'<?xml version="1.0"?><!DOCTYPE a SYSTEM "é"><a é="é">{"".join(inner)}</a>\n'
    root = xml.tree(TextDocument(text, "doc", "", ""), "a")
    assert [text[child.start : child.end] for child in root.children] == inner
    assert text[root.content_start : root.content_end] == "".join(inner)
    assert root.words({}) == "é🥖\n<中<é\n"


@pytest.mark.parametrize(
    "expected",
    ["«Tom &amp; Ann, a &lt; b»", '<?xml version="1.0"?><!DOCTYPE a><a>«One&nbsp;<b>two</b>»</a><a>«Three»</a>'],
)
def test_a_fragment_need_not_be_a_document(expected):
    text = expected.replace("«", "").replace("»", "").replace("&amp;", "&").replace("&lt;", "<")
    assert marked(text, fragment) == expected


@pytest.mark.parametrize("encoding", ["shift_jis", "koi8-r"])
def test_a_corpus_may_declare_its_encoding_and_its_own_entities(tmp_path, encoding):
    text = f'\n<?xml version="1.0" encoding="{encoding}"?><!DOCTYPE a [<!ENTITY e "ом">]><a>' + "<u>д&e;</u>" * 20_000
    (path := tmp_path / "a.xml").write_bytes(f"{text}</a>".encode(encoding))
    assert [unit.words({}) for unit in xml.units(path, "a", "u")] == ["дом"] * 20_000


def test_a_corpus_with_a_stray_byte_is_named_with_its_line(tmp_path):
    (path := tmp_path / "a.xml").write_bytes(b"<a>\n<u/>\n<u>\xfc</u></a>")
    with pytest.raises(HeedfulError, match="line 3: not valid UTF-8"):
        list(xml.units(path, "a", "u"))

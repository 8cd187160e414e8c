"""What XLIFF and PO files tell their reviewer, checked by the OASIS schemas and by gettext."""

import subprocess
from pathlib import Path

import polib
import pytest
from lxml import etree

from heedful import Translator

SCHEMAS = Path("/usr/share/php/Symfony/Component/Translation/Resources/schemas")  # Debian's copy of OASIS's
EXACT, CARRIED, NEAR, ODD = "Close the window", "Page 7", "Hide the <red> layer & its mask", "Blit flange wonk hue."
THEIRS = ("Remove the <red> layer & its mask", "Excluir a camada <vermelha> & sua máscara")
MEMORY = [(EXACT, "Fechar a janela"), ("Page 2", "Página 2"), THEIRS]
SOURCES = [text.replace("&", "&amp;").replace("<", "&lt;") for text in (EXACT, CARRIED, NEAR, ODD)]
SIZES = 'xmlns:slr="urn:oasis:names:tc:xliff:sizerestriction:2.0" slr:'


@pytest.fixture
def translate(portuguese):
    translator = Translator.load(source="en", target="pt", threads=1)
    return lambda text, kind="xliff": translator.translate([text], format=kind, memory=MEMORY)[0]


class XmlNamespace(etree.Resolver):
    def resolve(self, url, _, context):
        return self.resolve_filename(str(SCHEMAS / "xml.xsd"), context) if url.endswith("/xml.xsd") else None


def valid(text, schema):
    parser = etree.XMLParser()
    parser.resolvers.add(XmlNamespace())
    root = etree.fromstring(text)
    etree.XMLSchema(etree.parse(SCHEMAS / f"xliff-core-{schema}.xsd", parser)).assertValid(root)
    return root


def version_1(sources, said="", after=""):
    units = [f'<trans-unit id="{n}" {said}><source>{s}</source>{after}</trans-unit>' for n, s in enumerate(sources)]
    file = f'<file original="a" datatype="plaintext" source-language="en"><body>{"".join(units)}</body></file>'
    return f'<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2" version="1.2">{file}</xliff>'


def version_2(sources, said="", before=""):
    unit = f'<unit id="u" {said}>{before}{"".join(f"<segment><source>{s}</source></segment>" for s in sources)}</unit>'
    root = 'xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" version="2.0" srcLang="en"'
    return f'<{root}><file id="f">{unit}</file></xliff>'


@pytest.mark.parametrize("after", ["", '<target state="new"/><note>Theirs</note>'])
def test_version_1_has_states_notes_and_alternatives(translate, after):
    written = translate(version_1(SOURCES, after=after)).text
    exact, _, near, odd = units = valid(written, "1.2-strict").findall(".//{*}trans-unit")
    assert [tuple(unit.find("{*}target").attrib.values()) for unit in units] == [
        ("translated", "exact-match"),
        ("needs-review-translation", "fuzzy-match"),
        *[("needs-review-translation", "mt-suggestion")] * 2,
    ]
    assert tuple(each.text for each in near.find("{*}alt-trans")) == THEIRS
    assert odd.findtext("{*}note[@from='Heedful']").startswith("low confidence")
    assert [note.text for note in exact.findall("{*}note")] == ["Theirs"] * bool(after)
    assert translate(written).text == written


@pytest.mark.parametrize("before", ["", "<notes><note>Theirs</note></notes>"])
def test_version_2_has_states_notes_and_matches(translate, before):
    written = translate(version_2(SOURCES, before=before)).text
    root = valid(written, "2.0")
    segments = root.findall(".//{*}segment")
    kinds = ["exact-match", "fuzzy-match", "mt-suggestion", "mt-suggestion"]
    assert [each.get("subState") for each in segments] == [f"heedful:{kind}" for kind in kinds]
    matches = root.iter("{urn:oasis:names:tc:xliff:matches:2.0}match")
    (match,) = (each for each in matches if each.get("ref") == f"#{segments[2].get('id')}")
    assert tuple(each.text for each in match) == THEIRS and 50 <= float(match.get("similarity")) < 100
    assert any(note.text.startswith("segment 4: low confidence") for note in root.iter("{*}note"))
    assert translate(written).text == written


@pytest.mark.parametrize(
    ("version", "said", "problem"),
    [
        (version_1, 'maxwidth="8" size-unit="char"', None),
        (version_1, 'maxwidth="7" size-unit="char"', "8 characters, and the unit allows 7"),
        (version_1, 'maxwidth="7" size-unit="em"', None),
        (version_1, 'maxbytes="8"', "9 bytes, and the unit allows 8"),
        (version_2, SIZES + 'sizeRestriction="2,7"', "8 characters, and the unit allows 7"),
        (version_2, SIZES + 'storageRestriction="9"', None),
    ],
)
def test_a_translation_that_does_not_fit_is_a_warning_and_a_note(translate, version, said, problem):
    result = translate(version(["Page 2"], said))
    expected = [f"the translation has {problem}"] if problem else []
    assert [warning.message for warning in result.warnings] == expected
    assert [note.text for note in etree.fromstring(result.text).iter("{*}note")] == expected
    assert ("exact-match" in result.text) == (not problem)


def test_po_has_comments_and_only_an_exact_match_is_not_fuzzy(translate):
    entries = "".join(f'# Theirs\n#: a.c:1\nmsgid "{text}"\nmsgstr ""\n\n' for text in (EXACT, CARRIED, NEAR, ODD))
    written = translate(entries, "po").text
    subprocess.run(["msgfmt", "--check-format", "-o", "-", "-"], input=written.encode(), check=True)
    exact, _, near, odd = catalogue = polib.pofile(written)
    assert [entry.fuzzy for entry in catalogue] == [False, True, True, True]
    assert exact.tcomment == "Theirs" and "low confidence" in odd.tcomment
    assert 'match: "{}" is "{}"'.format(*THEIRS) in near.tcomment
    assert translate(written, "po").text == written

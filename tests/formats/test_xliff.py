"""XLIFF's locked stretches, states and fixed codes, and Trados's own statuses."""

import pytest
from stand_in import StandIn, foreign, marked, through

from heedful.formats.registry import open_document

BACKWARDS = StandIn(lambda words: [(foreign(word), n) for n, word in enumerate(words)][::-1])
DONE = ' state="translated"'


def unit(*segments, attributes=""):
    return f'<xliff srcLang="en" trgLang="de"><file><unit{attributes}>{"".join(segments)}</unit></file></xliff>'


def segment(source, target=None, attributes=""):
    target = "" if target is None else f"<target>{target}</target>"
    return f"<segment{attributes}><source>{source}</source>{target}</segment>"


def test_text_between_sm_and_em_stays_even_across_segments():
    kept = '<sm id="m" translate="no"/>the <pc id="1">red</pc> door<em startRef="m"/>'
    written = through(BACKWARDS, unit(segment(f"open {kept} now")), "xliff")
    assert f"<target>nowo {kept} openo</target>" in written.replace("Openo", "openo")
    sources = ['say <sm id="m" translate="no"/>one', "two", 'three<em startRef="m"/> again']
    document = open_document(unit(*map(segment, sources)), "xliff", "doc", "en", "de")
    assert [[part for part in each.parts if isinstance(part, str)] for each in document.segments] == [
        ["say "],
        [" again"],
    ]


@pytest.mark.parametrize(
    ("source", "attributes"),
    [
        ('Brand <mrk translate="yes">{}</mrk>', ' translate="no"'),
        ('<mrk translate="no">Brand <mrk translate="yes">{}</mrk> name</mrk>', ""),
    ],
)
def test_a_mark_may_open_up_what_is_locked(source, attributes):
    written = through(BACKWARDS, unit(segment(source.format("green garden")), attributes=attributes), "xliff")
    assert f"<target>{source.format('gardeno greeno')}</target>" in written


def test_states():
    before = [segment("A", "A", ' state="initial" subState="x:mt"'), segment("B", "B", DONE), segment("C", "Zeh")]
    assert marked(unit(*before), "xliff") == unit(segment("A", "«A»", DONE), *before[1:])


def test_an_empty_target_that_is_final_stays_with_a_warning():
    text = unit(segment("A", "", ' state="final"'))
    written = open_document(text, "xliff", "doc", "en", "de").write([])
    assert written.text == text and [each.kind for each in written.warnings] == ["untranslated"]


def test_codes_that_may_not_be_reordered_are_not():
    source = '<pc id="1" canReorder="firstNo">{}</pc> <pc id="2" canReorder="no">{}</pc>'
    written = through(BACKWARDS, unit(segment(source.format("red", "house"))), "xliff")
    assert f"<target>{source.format('houseo', 'redo')}</target>" in written


def trados(sources, targets, statuses, state=""):
    def marks(texts):
        return " ".join(f'<mrk mtype="seg" mid="{n}">{text}</mrk>' for n, text in enumerate(texts))

    target = f"<target{state}>{marks(targets)}</target>" if targets else ""
    listed = "".join(f'<sdl:seg id="{n}"{status}/>' for n, status in enumerate(statuses))
    inside = f"<source/><seg-source>{marks(sources)}</seg-source>{target}<sdl:seg-defs>{listed}</sdl:seg-defs>"
    return f'<xliff xmlns:sdl="urn:sdl"><file><body><trans-unit>{inside}</trans-unit></body></file></xliff>'


OURS = ' conf="Draft" origin="mt" origin-system="Heedful"'


def test_trados_targets_with_only_tags_or_a_copy_are_filled_and_marked_as_ours():
    sources = ['<g id="1">One</g><x id="2"/>', "Two", "Three", "Four", "Five"]
    targets = ['<g id="1"/><x id="2"/>', "Two", "Drei", "", "Five"]
    statuses = [
        ' percent="0"',
        ' origin="source"',
        ' conf="Draft"',
        ' locked="true"',
        ' origin="source" conf="Translated"',
    ]
    expected = trados(sources, [f"«{sources[0]}»", "«Two»", *targets[2:]], [OURS, OURS, *statuses[2:]])
    assert marked(trados(sources, targets, statuses), "xliff") == expected
    assert marked(expected, "xliff") == expected


def test_a_missing_target_gets_the_sources_sentences():
    expected = trados(["One", "17"], ["«One»", "17"], [OURS, ""], ' state="needs-review-translation"')
    assert marked(trados(["One", "17"], None, ["", ""]), "xliff") == expected

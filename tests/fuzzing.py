"""What must hold for any bytes that reach a parser. `python tests/fuzzing.py TARGET` searches for a counter-example.

Further arguments go to libFuzzer, such as -max_total_time=300. Each find belongs in test_fuzzing.py.
"""

import gc
import json
import logging
import re
import sys
import tempfile
from collections import Counter
from contextlib import suppress
from functools import partial
from html.parser import HTMLParser
from itertools import pairwise
from pathlib import Path
from types import FunctionType

from markdown_it import MarkdownIt
from stand_in import route_of, through, unruly

from heedful import HeedfulError
from heedful.decoding.runner import run
from heedful.formats.catalogues.po_syntax import entries
from heedful.formats.charsets import encoding_of
from heedful.formats.corpora.corpus import read_corpus
from heedful.formats.corpora.glossary import read_glossary
from heedful.formats.corpora.pairs import Languages
from heedful.formats.document import TextDocument
from heedful.formats.documents import subtitles, tagged
from heedful.formats.registry import open_document
from heedful.text.masking import MASK
from heedful.translation.pipeline.segment import translate_segment

FUZZED = {"formats", "text", "pipeline"}
CUT_TAG = re.compile(r"""<[^>]*(?:<|\n\s*\n|=\s*"[^"]*>|=\s*'[^']*>|\Z)""")  # becomes text
# CommonMark is no judge of footnotes, nor of a block of HTML with a cut tag or comment.
UNJUDGED = {"markdown": re.compile(rf"(?ms)\[\^|^[-+*>\d.) \t]*(?=<).*(?:{CUT_TAG.pattern}|<!--(?!.*-->))")}
XLIFF = (
    '<xliff version="1.2"><file source-language="en"><body><trans-unit id="1"><source>Open <g id="1">the door</g> '
    '<x id="2"/> &amp; go.</source>\n<target state="new"/></trans-unit></body></file></xliff>'
)
PO = (
    'msgid ""\nmsgstr "Language: de\\nPlural-Forms: nplurals=2; plural=n!=1;\\n"\n\n#, c-format\nmsgid "_Open %s"\n'
    'msgstr ""\n\nmsgid "A file"\nmsgid_plural "%d files"\nmsgstr[0] ""\nmsgstr[1] "Dateien"\n'
)
SEEDS = {
    "lines": [
        "Open <b>the door</b> of %s, see https://a.org/x?y=1. Then 5 p.m.… 👩🏽‍🍳 Kraków\tOK",
        "{n, plural, =0 {No door} one {# door} other {# {a, select, x {it's} other {y}} doors}} for {name}",
    ],
    "text": ["A title\n=====\n\n> The first line of this paragraph is rather long and\n> goes on.\n\n- One\n1. Two\n"],
    "html": [
        '<!DOCTYPE html><meta charset="utf-8"><p title="A door">Some <b>bold <i>text</b></i> &amp; <code>x</code><br>'
        "<!-- c --><img alt='A cat'><li translate=no>No<script>a<b</script>{{ a > b }}"
    ],
    "markdown": [
        "---\na: b\n---\n# A *door*\n\n> - [ ] A `x` [link](a 't') **and**\n>   [it]  \nmore\n\n| A door | b |\n"
        '|--|--|\n| c\\|d | e |\n\n<div title="A">Raw</div>\n\n[it]: /x\n\n```\ncode\n```\n',
        "1. One | `two\n   |--|--|\n   x` ![a _cat_](c.png) \\* <http://a.b>\n\n   - It [goes][it]! (a) ~~a~~ ``a``\n\n"
        '[it]: /x\n"Go" on\n---\n\nOne - door | 1. two\n-|-\n[a] b | <b>c</b> $d$\n',
    ],
    "json": ['{"@@locale": "en", "a": ["One door.\\n", 1.5, {"b": "Two \\"%s\\" \\u00e9"}], "@a": {"c": "d"}}'],
    "po": [PO],
    "xliff": [
        XLIFF,
        '<xliff srcLang="en"><file><unit><segment><source xml:space="preserve">A <pc id="1">door</pc><![CDATA[a<b]]>'
        '<sc id="2"/>b<ec startRef="2"/></source></segment></unit></file></xliff>',
    ],
    "vtt": [
        "WEBVTT\n\nNOTE x\n\nid\n00:01.000 --> 00:02.000\n<v Ann>A door &amp; it,\n\n00:02.000 --> 00:03.000\nopens.\n",
        "1\n00:00:01,000 --> 00:00:02,000\n{\\an8}<i>- A door.\n- Who\\N is</i>\n\n"
        "2\n00:00:02,000 --> 00:00:03,000\nit\n",
    ],
    "tagged": ['<a><b x="1">Open <c>the door</c> &amp; &e; <d/></b><![CDATA[Go on]]><!-- c --><e>Two</e></a>'],
    "corpus": [
        'en,de\n"A, door",Eine Tür\nb;c\td,e\n',
        '{"translation": {"en": "A door", "de": "Eine Tür"}}\n',
        '<tmx><body><tu><tuv xml:lang="en"><seg>A <ph>x</ph></seg></tuv>'
        '<tuv lang="de"><seg>B</seg></tuv></tu></body></tmx>',
        XLIFF,
        PO,
    ],
}


def shape(value):
    if isinstance(value, dict | list):
        return [(key, shape(each)) for key, each in (value.items() if isinstance(value, dict) else enumerate(value))]
    return "" if isinstance(value, str) else repr(value)


def html_tags(text):
    names, parser = Counter(), HTMLParser()
    parser.handle_starttag = lambda name, _: names.update([name])
    parser.feed(text)
    parser.close()
    return names


def markdown_structure(text):
    """The blocks, each with its links, images and code, as plain CommonMark with tables reads them."""

    def marks(tokens):
        for token in tokens or ():
            if token.type in ("link_open", "image", "code_inline"):
                code = token.content.split() if token.type == "code_inline" else ""
                yield f"{token.type} {token.attrGet('href') or token.attrGet('src') or code}"
            yield from marks(token.children)

    blocks = MarkdownIt().enable("table").parse(re.sub(r"\r(?!\n)", " ", text))
    return [(b.type, b.tag, b.content if b.tag == "code" else "", sorted(marks(b.children))) for b in blocks]


# What translating must leave as it was.
STRUCTURES = {
    "json": lambda text: shape(json.loads(text, parse_int=str)),
    "vtt": lambda text: [cue[0] for cue in map(subtitles._TIMING.match, text.split("\n")) if cue],
    "markdown": markdown_structure,
    "html": html_tags,
    "po": lambda text: [each.fields["msgid"] for each in entries(TextDocument(text, "", "", "")) if not each.is_header],
}


def check_document(kind, data):
    finder = partial(tagged.find_segments, tagging=tagged.Tagging()) if kind == "tagged" else kind
    try:
        document = open_document(data, finder, "doc", "en", "de" if kind in ("po", "xliff") else "")
    except HeedfulError:
        return
    places = sorted(edit[:2] for edit in document._edits)
    assert all(a <= b for a, b in pairwise(sum(places, ()))), "edits overlap"
    if kind not in ("po", "xliff"):  # those get new entries
        assert document.render([each.parts for each in document.segments]) == document.text, "the same text differs"

    model = unruly(len(data), glossary={"door": "Pforte"})
    written = document.render([run(translate_segment(each, route_of(model))).parts for each in document.segments])
    assert MASK not in written or any(MASK in str(each.parts) for each in document.segments) or MASK in document.text
    # A stray CR may be all that is left of the line ends once a paragraph is joined, hence the last line feed.
    if kind != "vtt":  # whose reader is wary of a line that is only a number
        open_document(written + "\n", finder, "out", "en", "de")
    assert document.encode(written).startswith(encoding_of(data, "doc")[1])
    if kind in STRUCTURES and not UNJUDGED.get(kind, CUT_TAG).search(document.text):
        assert STRUCTURES[kind](written) == STRUCTURES[kind](document.text), "the structure differs"


def check_line(data):
    text = data.decode(errors="ignore").replace("\n", " ")
    with suppress(HeedfulError):
        written, _ = through(unruly(len(data), glossary={"door": "Pforte"}), text)
        assert "\n" not in written and written.count(MASK) == text.count(MASK)
        assert all(span in written for span in re.findall(r"(?<!\S)(?:%s|\{name\})(?!\S)", text)), "a span is lost"


def check_corpus(data):
    extensions = {b"<": [".tmx", ".xlf"], b"{": [".jsonl"], b"m": [".po"]}.get(data[:1], [".csv", ".tsv"])
    with tempfile.TemporaryDirectory() as folder:
        for extension in extensions:
            (path := Path(folder, f"corpus{extension}")).write_bytes(data)
            with suppress(HeedfulError):
                for source, target in read_corpus([path], Languages("en", "de")):
                    (source + target).encode()
                if extension == ".csv":
                    read_glossary(path, "en", "de")


CHECKS = {kind: partial(check_document, kind) for kind in SEEDS} | {"lines": check_line, "corpus": check_corpus}


def main(target, *options):
    import atheris

    logging.disable()
    for seed in SEEDS[target]:  # imports the format's module
        CHECKS[target](seed.encode())
    # Not atheris' import hook: an editable install's own comes first, and the search would silently be blind.
    for each in gc.get_objects():
        if type(each) is FunctionType and FUZZED & {*Path(each.__code__.co_filename).parts}:
            atheris.instrument_func(each)
    with tempfile.TemporaryDirectory() as folder:
        seeds, words = Path(folder, "seeds"), Path(folder, "words")
        seeds.mkdir()
        for number, seed in enumerate(SEEDS[target]):
            (seeds / str(number)).write_bytes(seed.encode())
        # The fuzzer cannot see into a regular expression, so it is told the words of the format.
        found = set(re.findall(r"</?\w+>?|\w+|[^\w\s]{1,4}|\s+", "".join(SEEDS[target] + SEEDS["lines"])))
        found |= {*"\r\x0c\x85\xa0\u2028\ufeff\u0301İß²٣中", MASK, "\r\n", "&#0;", "\\ud800", "X1"}
        words.write_text("".join('"' + "".join(f"\\x{byte:02x}" for byte in each.encode()) + '"\n' for each in found))
        atheris.Setup(
            [sys.argv[0], str(seeds), f"-dict={words}", "-max_len=600", "-timeout=10", *options], CHECKS[target]
        )
        atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])

"""What must hold for any damaged office file. `python tests/office_fuzzing.py SECONDS FILE...` looks for a fault.

Random bytes never get past a zip's checksums, so it is mostly the elements of a part that are changed.
"""

import copy
import random
import sys
import time
import traceback
import warnings
from itertools import count
from pathlib import Path

from lxml import etree
from office_files import ECHO, members, translated, zipped
from stand_in import unruly

from heedful import HeedfulError
from heedful.formats.registry import FORMATS, format_of, open_document

VALUES = [
    "",
    " ",
    "0",
    "-1",
    "1e9",
    "9" * 30,
    "٣",
    "²",
    "A0",
    "ZZZ9999999",
    "../..",
    "/",
    "%",
    "begin",
    "end",
    "s",
    "str",
]
TEXTS = [
    *VALUES,
    "A door. And <b>more</b> & %s",
    "_xD800_",
    "_x0000_ door",
    "&P &",
    '="a',
    "a\n\tb ",
    "中文",
    "İß",
    "[",
]
SIGNS = [b"", b'"', b",", b";", b"\t", b"\r", b"\n", b"=", b"\0", b"\xff", b"sep=", b"A door"]


def _change_element(root, choose):
    elements = [each for each in root.iter("{*}*") if each is not root]
    with_text = [each for each in elements if each.text and each.text.strip()] or elements
    if not elements:
        return
    near = [choose.choice(with_text)]
    near += [*near[0].iterancestors()][:-1][:3]
    element, other = choose.choice(choose.choice([elements, near])), choose.choice(choose.choice([elements, near]))
    match choose.randrange(9):
        case 0:
            element.getparent().remove(element)
        case 1:
            element.addnext(copy.deepcopy(other))
        case 2:
            element.insert(0, copy.deepcopy(other))
        case 3:
            element.tag = other.tag
        case 4:
            element.text = choose.choice([*TEXTS, etree.CDATA("<a> door")])
        case 5:
            element[:], element.text = [], None
        case 6:
            element.insert(0, etree.Comment(choose.choice(["", "<w:t>"])))
        case 7 if element.attrib:
            del element.attrib[choose.choice(element.keys())]
        case _ if element.attrib:
            element.set(choose.choice(element.keys()), choose.choice(TEXTS))


def mutated(content, kind, seed):
    choose = random.Random(seed)
    if not FORMATS[kind].is_zip or choose.random() < 0.1:
        changed = bytearray(content)
        for place in (choose.randrange(len(content)) for _ in range(3)):
            changed[place : place + 1] = choose.randbytes(1) if FORMATS[kind].is_zip else choose.choice(SIGNS)
        return bytes(changed)
    parts = members(content)
    read = [part.name for part in open_document(content, kind, "a", "en", "de").parts.values()]
    names = [name for name in parts if name in read or name.endswith("html")]
    for name in dict.fromkeys(choose.choices(names, [min(len(parts[name]), 5000) for name in names], k=3)):
        root = etree.fromstring(parts[name])
        for _ in range(choose.randint(1, 8)):
            _change_element(root, choose)
        parts[name] = etree.tostring(root, encoding="utf-8")
    return zipped(parts)


def check(content, kind, seed):
    """It is refused, or else its translation is well-formed and can be read again. A copy changes no text."""
    options = {"columns": ["A", "B"]} if seed % 5 == 0 else {}
    try:
        written, _ = translated(content, kind, unruly(seed), target=("de", "ar")[seed % 2], **options)
    except HeedfulError:
        return
    open_document(written, kind, "again", "en", "de")
    assert translated(content, kind, ECHO, target="", **options)[0] == content


def main(seconds, *names):
    warnings.simplefilter("ignore")
    files, end, seen = [Path(name) for name in names], time.process_time() + float(seconds), set()
    for seed in count():
        if time.process_time() > end:
            return print(f"{seed:,} files, {len(seen)} faults")
        path = random.Random(-seed).choice(files)
        content = mutated(path.read_bytes(), format_of(path), seed)
        try:
            check(content, format_of(path), seed)
        except Exception as error:
            if (place := (traceback.extract_tb(error.__traceback__)[-1][:2], path.suffix)) not in seen:
                seen.add(place)
                print(path, seed, *traceback.format_exception(error, limit=-3), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])

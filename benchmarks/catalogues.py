"""Translates every catalogue in a folder, and gives each result to the format's real consumer.

A file passes if its translation reads back with the same keys, is written again to the same values, and
is taken by the consumer. Without --model a stand-in doubles, drops and reorders words.
Real files: the `formats` samples of Okapi, rails-i18n, Now in Android, Sparkle, Spring PetClinic, Excalidraw and
xcstrings-tool, or an unpacked omni.ja of Firefox. --node names a folder in which `npm install i18next` was run.
"""

import argparse
import json
import sys
from collections import Counter
from functools import partial
from pathlib import Path

from common import machine, save

from heedful import HeedfulError, Translator
from heedful.decoding.runner import run
from heedful.formats.registry import EXTENSIONS, is_of_format, open_document, stated_languages
from heedful.text.glossary import Glossary
from heedful.translation.pipeline.segment import translate_segment
from heedful.translation.routing import Route

sys.path += [str(Path(__file__).parents[1] / folder) for folder in ("tests", "tests/formats")]
import consumers
from fluent.syntax import ast, parse
from stand_in import unruly

BILINGUAL = ("qt", "xcstrings")
I18NEXT = """
const [folder, lng] = process.argv.slice(1), i18next = require(folder + "/node_modules/i18next");
const translation = JSON.parse(require("fs").readFileSync("a.json", "utf8"));
i18next.init({lng, fallbackLng: false, showSupportNotice: false, resources: {[lng]: {translation}}});
for (const key of JSON.parse(require("fs").readFileSync("keys.json", "utf8"))) {
  const [, stem, ordinal] = key.match(/^(.*?)(_ordinal)?_other$/) || [];
  for (const count of stem ? [0, 1, 2, 3, 5, 11, 21, 100, 1000000] : [])
    if (!i18next.exists(stem, {count, ordinal: !!ordinal})) console.log(stem, count);
}
"""


def by_i18next(text: str, folder: Path, language: str) -> None:
    """Each plural must have a form for each number."""
    keys = [key for key, value in consumers.by_json(text).items() if "{{count" in str(value)]
    files = {"a.json": text, "keys.json": json.dumps(keys)}
    missing = consumers.run(["node", "-e", I18NEXT, str(folder.resolve()), language], files=files)
    assert not missing, missing


def by_fluent_syntax(text: str) -> None:
    assert not any(isinstance(entry, ast.Junk) for entry in parse(text).body)


def by_openstep(text: str) -> None:
    import openstep_plist

    openstep_plist.loads(f"{{{text}\n}}")


def translated(content: bytes, kind: str, target: str, translator: Translator | None) -> str:
    document = open_document(content, kind, "source", "en", target)
    if translator:
        return translator.translate([document.text], format=kind, source="en", target=target)[0].text
    route = Route((unruly(len(content)),), "en", target, Glossary({}), links=False)
    return document.render([run(translate_segment(segment, route)).parts for segment in document.segments])


def check_keys(content: bytes, kind: str, target: str, text: str) -> int:
    source, back = (
        open_document(content, kind, "source", "en", target),
        open_document(text, kind, "out", target, target),
    )
    values = back.values
    if kind in BILINGUAL:
        assert not open_document(text, kind, "out", "en", target).segments, "entries are left to fill"
    else:
        assert values.keys() == source.values.keys(), "the keys differ"
        again = open_document(
            source.render([values[each.key] for each in source.segments]), kind, "out", target, target
        )
        assert again.values == values, "the values differ when they are written again"
    return len(source.segments)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--to", default="pt")
    parser.add_argument("--model")
    parser.add_argument("--node", type=Path)
    parser.add_argument("--save", metavar="NAME")
    arguments = parser.parse_args()
    translator = Translator.load(arguments.model, threads=1) if arguments.model else None
    judges = {
        "json": partial(by_i18next, folder=arguments.node, language=arguments.to) if arguments.node else json.loads,
        "yaml": consumers.by_yaml,
        "android": consumers.by_aapt2,
        "strings": by_openstep,
        "stringsdict": consumers.by_plistlib,
        "xcstrings": json.loads,
        "properties": consumers.by_java,
        "resx": consumers.by_lxml,
        "qt": consumers.by_lrelease,
        "fluent": by_fluent_syntax,
    }
    files, segments, failures = Counter[str](), 0, list[str]()
    for path in sorted(arguments.folder.rglob("*")):
        kind = EXTENSIONS.get(path.suffix, "")
        if kind not in judges or not is_of_format(path, kind):
            continue
        content = path.read_bytes()
        try:
            if stated_languages(content, kind, path.name)[0] not in (None, "en"):
                continue
            files[kind] += 1
            text = translated(content, kind, arguments.to, translator)
            segments += check_keys(content, kind, arguments.to, text)
            judges[kind](text)
        except (AssertionError, HeedfulError) as error:
            failures.append(f"{path.relative_to(arguments.folder)}: {error}"[:300])
    results = {"to": arguments.to, "model": arguments.model, "files": files, "segments": segments, "failures": failures}
    print(json.dumps(results, indent=1, ensure_ascii=False))
    if arguments.save:
        save(arguments.save, {"machine": machine("heedful"), **results})
    sys.exit(bool(failures))


if __name__ == "__main__":
    main()

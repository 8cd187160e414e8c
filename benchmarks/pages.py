"""Translates real pages, and lets each format's own tools compare them with their sources.

DATA holds the folders markdown, mdx, rst and ipynb. Ours are pages from the public repositories of Material for MkDocs,
Excalidraw, Requests and Jupyter Notebook. The judges are not among Heedful's dependencies:

    python -m venv judges && judges/bin/pip install sphinx mkdocs-material
    npm install --prefix judges @mdx-js/mdx remark-frontmatter remark-gfm remark-directive
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import nbformat
from lxml import html

from heedful import Translator
from heedful.formats.registry import open_document

MKDOCS = """site_name: Pages
theme: material
markdown_extensions: [admonition, attr_list, def_list, footnotes, md_in_html, pymdownx.details, pymdownx.superfences,
  pymdownx.keys, {pymdownx.tabbed: {alternate_style: true}}]
"""
COMPILE = """
import {compile} from '@mdx-js/mdx'; import {readFileSync} from 'fs'
import a from 'remark-frontmatter'; import b from 'remark-gfm'; import c from 'remark-directive'
console.log(String(await compile(readFileSync(process.argv[1]), {remarkPlugins: [a, b, c]})))
"""

Facts = Counter[str]  # what translating must leave as it was


def run(*command: str | Path, folder: Path) -> str:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
    return done.stdout + done.stderr


def facts_of_html(path: Path, selector: str) -> Facts:
    (page,) = html.parse(path).xpath(selector)
    facts = Counter(f"<{each.tag}>" for each in page.iter(html.etree.Element) if each.tag not in ("a", "span"))
    facts.update(f"code {' '.join(each.text_content().split())}" for each in page.iter("pre", "code"))
    anchors = {"", *page.xpath("//@id")}
    for link in page.xpath(".//a/@href"):
        facts[f"link {link}" if link[:1] != "#" else "living link" if link[1:] in anchors else "dead link"] += 1
    return facts


def by_mkdocs(folder: Path, judges: Path) -> dict[str, Facts]:
    (folder.parent / "mkdocs.yml").write_text(f"{MKDOCS}docs_dir: {folder.name}\n")
    run(judges / "bin/mkdocs", "build", "--quiet", folder=folder.parent)
    built = {page.name: folder.parent / "site" / page.stem / "index.html" for page in folder.iterdir()}
    return {name: facts_of_html(path, "//article") for name, path in built.items()}


def by_sphinx(folder: Path, judges: Path) -> dict[str, Facts]:
    pages = sorted(folder.iterdir())
    log = run(judges / "bin/sphinx-build", "-qC", f"-Droot_doc={pages[0].stem}", ".", "../built", folder=folder)
    facts = {page.name: facts_of_html(folder.parent / f"built/{page.stem}.html", "//*[@role='main']") for page in pages}
    for name, message in re.findall(r"([\w-]+\.rst):[\d:]* (.*)", log):
        facts[name][message] += 1
    return facts


def by_mdx(folder: Path, judges: Path) -> dict[str, Facts]:
    scripts = {p.name: run("node", "--input-type=module", "-e", COMPILE, p, folder=judges) for p in folder.iterdir()}
    pattern = (
        r'_jsxs?\((?:_components\.(?:pre|code), \{[^}]*?children: "(?:\\.|[^"])*"|[\w.]+)|(?:href|src|value): ".*"'
    )
    found = {name: re.findall(pattern, script.replace("_jsxs", "_jsx")) for name, script in scripts.items()}
    return {name: Counter(each for each in facts if each != '_jsx("a"') for name, facts in found.items()}


def by_nbformat(folder: Path, _: Path) -> dict[str, Facts]:
    facts = {}
    for page in folder.iterdir():
        nbformat.validate(notebook := nbformat.read(page, 4))
        cells = (cell | {"source": ""} if cell.cell_type == "markdown" else cell for cell in notebook.cells)
        facts[page.name] = Counter(json.dumps(cell | {"id": ""}) for cell in cells)
    return facts


JUDGES: dict[str, Callable[[Path, Path], dict[str, Facts]]] = {
    "markdown": by_mkdocs,
    "mdx": by_mdx,
    "rst": by_sphinx,
    "ipynb": by_nbformat,
}


def reads_back(source: Path, written: Path, kind: str, target: str) -> bool:
    document = open_document(source.read_bytes(), kind, source.name, "en", target)
    again = [each.parts for each in open_document(written.read_bytes(), kind, source.name, target, "").segments]
    return len(again) == len(document.segments) and document.write(again).content == written.read_bytes()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("judges", type=Path)
    parser.add_argument("--to", default="pt")
    parser.add_argument("--keep", type=Path, help="a new folder for the translations and the built sites")
    arguments = parser.parse_args()
    translator, faults = Translator.load(source="en", target=arguments.to, threads=1), 0
    with tempfile.TemporaryDirectory() as temporary:
        for kind, judge in JUDGES.items():
            folders = [(arguments.keep or Path(temporary)) / kind / side / "pages" for side in ("source", "target")]
            pages = sorted(page for page in (arguments.data / kind).iterdir() if page.name != "SOURCE.md")
            for folder in folders:
                folder.mkdir(parents=True)
            for page in pages:
                (folders[0] / page.name).write_bytes(page.read_bytes())
                result = translator.translate_file(page, folders[1] / page.name)
                kept = [warning for warning in result.warnings if "was kept" in warning.message]
                is_stable = reads_back(page, folders[1] / page.name, kind, arguments.to)
                print(f"{page.name}: {len(result.sentences)} sentences, {len(kept)} kept, reads back: {is_stable}")
                faults += not is_stable
            before, after = (judge(folder, arguments.judges.resolve()) for folder in folders)
            for name, facts in before.items():
                lost, gained = facts - after[name], after[name] - facts
                print(f"{name}: {facts.total()} facts, lost {dict(lost)}, gained {dict(gained)}")
                mended = lost.keys() == {"dead link"} and gained.keys() == {"living link"}  # an old anchor was added
                faults += bool(lost or gained) and not mended
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()

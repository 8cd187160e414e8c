"""Office files and EPUBs, judged by LibreOffice, poppler, epubcheck and PyPI's openxml-audit, which must be installed.

    python benchmarks/office.py identity FOLDER...
    python benchmarks/office.py coverage FOLDER... [--keep DIR]
    python benchmarks/office.py validity FOLDER...
    python benchmarks/office.py growth TEXT

The folders hold real files, such as the test resources under okapi/filters of https://github.com/mihnita/okapi and the
books of https://github.com/IDPF/epub3-samples. TEXT has an English sentence on each line, as a WMT test set does.
The real model is the default from English to Portuguese: `heedful models get en-pt`.
"""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tempfile
import time
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from io import BytesIO
from pathlib import Path
from string import ascii_letters

import numpy as np
from common import run
from echo import Echo
from lxml import html
from office_large import BUILDERS

from heedful import HeedfulError, Translator
from heedful.decoding.runner import Job, in_order
from heedful.formats.registry import EXTENSIONS, FORMATS, format_of, open_document
from heedful.translation.leg import Attempt
from heedful.translation.pipeline.documents import Plan
from heedful.translation.routing import Route
from heedful.translation.translator import plan_for

CYRILLIC = str.maketrans(ascii_letters, (letters := "абцдефгхийклмнопярстувшжыз") + letters.upper())
HEBREW = str.maketrans(ascii_letters, "אבגדהוזחטיכלמנסעפצקרשתךםןף" * 2)
COUNTED = "hyperlink a fldChar footnoteReference endnoteReference note bookmarkStart bookmarkEnd br tab drawing f p"
WORD = re.compile(r"[^\W\d_]{2,}")
PROSE = "//text()[not(ancestor::style | ancestor::script | ancestor::code | ancestor::pre)]"


class Rewriter(Echo):
    def __init__(self, rewrite: Callable[[str], str]) -> None:
        self.rewrite = rewrite

    def attempts(self, text: str, at_least: int) -> Job[list[Attempt]]:
        yield []
        return [Attempt(self.rewrite(text), 0, 0, False, lambda a, b: np.eye(len(b), len(a), dtype=np.float32))]

    def likelihoods(self, text: str, translations: Sequence[str]) -> Job[list[float]]:
        yield []
        return [0.0] * len(translations)


def files_in(folders: Sequence[Path]) -> list[Path]:
    paths = (path for folder in folders for path in sorted(folder.iterdir()))
    return [path for path in paths if path.suffix in EXTENSIONS and FORMATS[format_of(path)].is_zip]


def accepted(folders: Sequence[Path]) -> Iterator[Path]:
    for path in files_in(folders):
        try:
            open_document(path.read_bytes(), format_of(path), path.name, "en", "")
        except HeedfulError as error:
            print(f"refused: {error}")
        else:
            yield path


def transliterated(path: Path, letters: dict[int, int], target: str) -> bytes:
    document = open_document(path.read_bytes(), format_of(path), path.name, "en", target)
    results = [tuple(p.translate(letters) if isinstance(p, str) else p for p in s.parts) for s in document.segments]
    return document.write(results).content


def members(content: bytes) -> dict[str, bytes]:
    with zipfile.ZipFile(BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def identity(folders: Sequence[Path]) -> None:
    """The whole pipeline, around a model that returns its input. A book's language is still set."""
    paths, same = list(accepted(folders)), 0
    for path in paths:
        document = open_document(path.read_bytes(), format_of(path), path.name, "en", "de")
        plan = Plan([document], Route([Rewriter(str)], "en", "de"))
        ((_, content),) = plan.finish(in_order(plan.jobs()))
        old, new = members(path.read_bytes()), members(content)
        if path.suffix == ".epub":
            old, new = (
                {name: re.sub(rb'(lang="|language>)[\w-]+', b"", data) for name, data in side.items()}
                for side in (old, new)
            )
        if differing := [name for name in old | new if old.get(name) != new.get(name)]:
            print(f"{path.name}: {', '.join(differing)} changed")
        same += not differing
    print(f"{same} of {len(paths)} files come back with every part byte for byte")


def rendered(folder: Path) -> dict[str, list[str]]:
    """The words on the pages of each file that LibreOffice opens, and those of each book."""
    paths = [path for path in files_in([folder]) if path.suffix != ".epub"]
    if waiting := [path for path in paths if not path.with_suffix(".pdf").exists()]:
        profile = f"-env:UserInstallation={(folder.parent / 'profile').absolute().as_uri()}"
        subprocess.run(
            ["soffice", profile, "--headless", "--convert-to", "pdf", "--outdir", folder, *waiting],
            capture_output=True,
            check=True,
        )
    texts = {
        path.name: run(["pdftotext", pdf, "-"]).output for path in paths if (pdf := path.with_suffix(".pdf")).exists()
    }
    for book in folder.glob("*.epub"):
        pages = (html.fromstring(data) for name, data in members(book.read_bytes()).items() if name.endswith("html"))
        texts[book.name] = " ".join(text for page in pages for text in page.xpath(PROSE))
    return {name: WORD.findall(text) for name, text in texts.items()}


def coverage(folders: Sequence[Path], work: Path) -> None:
    """Twice: which visible words the real model was given, and which stay Latin if each segment turns Cyrillic."""
    translator, given = Translator.load(source="en", target="pt", threads=1), {}
    for folder in ("real", "marked"):
        shutil.rmtree(work / folder, ignore_errors=True)
    for folder in ("source", "real", "marked"):
        (work / folder).mkdir(parents=True, exist_ok=True)
    for path in (paths := list(accepted(folders))):
        name = f"{path.stem}-{path.suffix[1:]}{path.suffix}"  # each needs a PDF of its own
        shutil.copyfile(path, work / "source" / name)
        result = translator.translate_file(path, work / "real" / name)
        given[name] = " ".join(each.source for each in result.sentences).lower()
        (work / "marked" / name).write_bytes(transliterated(path, CYRILLIC, "ru"))
    source, real, marked = (rendered(work / folder) for folder in ("source", "real", "marked"))
    print(f"{len(source)} of {len(paths)} sources open, and {len(real.keys() & source)} of their translations")
    latin = {name: [word for word in words if word.isascii()] for name, words in source.items()}
    unread = {name: [word for word in words if word.lower() not in given[name]] for name, words in latin.items()}
    left = {name: [word for word in marked.get(name, words) if word.isascii()] for name, words in latin.items()}
    for label, missed in [("were given to the real model", unread), ("turned Cyrillic", left)]:
        total = sum(map(len, latin.values()))
        print(f"{1 - sum(map(len, missed.values())) / total:.2%} of {total:,} visible words in Latin letters {label}")
        for name, words in missed.items():
            if words:
                print(f"  {name}: {len(words)} of {len(latin[name])}, {Counter(words).most_common(8)}")


def errors_in(path: Path) -> Counter[str]:
    from openxml_audit import OpenXmlValidator
    from openxml_audit.odf import OdfValidator

    if path.suffix == ".epub":
        done = subprocess.run(["java", "-jar", shutil.which("epubcheck"), path], capture_output=True, text=True)
        assert "EPUBCheck completed" in done.stdout, done.stderr
        return Counter(re.findall(r"(?:ERROR|FATAL)\([\w-]+\)", done.stderr))
    validator = OdfValidator() if path.suffix.startswith(".o") else OpenXmlValidator()
    return Counter(error.description for error in validator.validate(path).errors)


def structure_of(path: Path) -> Counter[str]:
    """Its links, fields, notes, breaks, pictures, formulas and paragraphs."""
    names = rf"<(?:\w+:)?({COUNTED.replace(' ', '|')})[\s/>]".encode()
    parts = members(path.read_bytes()).items()
    return Counter(tag.decode() for name, data in parts if name.endswith("ml") for tag in re.findall(names, data))


def validity(folders: Sequence[Path], work: Path) -> None:
    """Of the real model's translation, and of one into Hebrew letters, which turns the direction."""
    translator, paths, sound = Translator.load(source="en", target="pt", threads=1), list(accepted(folders)), 0
    for path in paths:
        translator.translate_file(path, real := work / f"real{path.suffix}")
        (turned := work / f"turned{path.suffix}").write_bytes(transliterated(path, HEBREW, "he"))
        known, faults = errors_in(path), []
        for output in (real, turned):
            old, new = structure_of(path), structure_of(output)
            faults += [f"{output.stem}: {error}" for error in errors_in(output) - known]
            faults += [
                f"{output.stem}: {old[tag]} {tag} became {new[tag]}" for tag in old | new if old[tag] != new[tag]
            ]
        for fault in faults:
            print(f"{path.name}, {fault:.300}", flush=True)
        sound += not faults
    print(f"{sound} of {len(paths)} files gain no error, and keep their structure")


def timed(path: Path) -> None:
    """Prints the seconds of reading, translating and writing."""
    guide = Translator.load(source="en", target="pt").guide({})
    marks = [time.perf_counter()]
    document = open_document(path.read_bytes(), format_of(path), path.name, "en", "pt")
    marks.append(time.perf_counter())
    done = list(in_order((plan := plan_for([document], guide, guide.given())).jobs()))
    marks.append(time.perf_counter())
    plan.finish(done)
    marks.append(time.perf_counter())
    print(json.dumps(np.diff(marks).tolist()))


def growth(text: Path, kinds: Sequence[str], shares: Sequence[float]) -> None:
    print("| file | size | read | translate | write | reading and writing | peak memory |")
    print("|---" * 7 + "|")
    with tempfile.TemporaryDirectory() as folder:
        for kind in kinds:
            _, largest, unit = BUILDERS[kind]
            for size in (round(share * largest) for share in shares):
                path = Path(folder, f"a.{kind}")
                run([sys.executable, Path(__file__).with_name("office_large.py"), text, size, path])
                done = run([sys.executable, __file__, "timed", path])
                read, translate, write = json.loads(done.output)
                share = (read + write) / (read + translate + write)
                seconds = f"{read:.2f} s | {translate:.1f} s | {write:.2f} s"
                figures = f"{share:.0%} | {done.peak_megabytes:.0f} MB"
                print(f"| .{kind} | {size:,} {unit} | {seconds} | {figures} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("measure", choices=["identity", "coverage", "validity", "growth", "timed"])
    parser.add_argument("paths", type=Path, nargs="+")
    parser.add_argument("--keep", type=Path, help="a folder for the translations and their PDFs")
    parser.add_argument("--kinds", nargs="+", default=list(BUILDERS))
    parser.add_argument("--shares", type=float, nargs="+", default=[0.25, 1], help="of the full size")
    asked = parser.parse_args()
    if asked.measure == "identity":
        identity(asked.paths)
    elif asked.measure in ("coverage", "validity"):
        with tempfile.TemporaryDirectory() as scratch:
            (coverage if asked.measure == "coverage" else validity)(asked.paths, asked.keep or Path(scratch))
    elif asked.measure == "growth":
        growth(asked.paths[0], asked.kinds, asked.shares)
    else:
        timed(asked.paths[0])

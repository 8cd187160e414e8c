"""How truly a PDF is read, how its cost grows, and whether damage ever gives more than a message.

Chromium and LibreOffice lay out articles of news sentences, so their paragraphs, items and rows are known.
"""

import argparse
import gc
import random
import subprocess
import sys
import tempfile
import time
import tracemalloc
from contextlib import suppress
from itertools import cycle, pairwise
from pathlib import Path

import pypdfium2
from common import WMT_HELP, machine, save

from heedful import HeedfulError, Translator
from heedful.formats.registry import open_document

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from pdfs import article, lines_in

LAYOUTS = {
    "one column": "",
    "two columns, justified": "body {columns: 2; text-align: justify}",
    "three columns, indented": "body {columns: 3; font-size: 9pt} p {margin: 0; text-indent: 1.5em}",
}


def text_of(content: bytes, extension: str = ".txt") -> str:
    document = open_document(content, "pdf", "sample", "en", "de", converted_to=extension)
    return document.write([segment.parts for segment in document.segments]).text


def printed(html: str, folder: Path, program: str) -> bytes:
    (page := folder / "page.html").write_text(html)
    if program == "Chromium":
        command = ["chromium", "--headless", "--no-sandbox", "--no-pdf-header-footer", "--print-to-pdf=page.pdf"]
        command.append(f"--user-data-dir={folder}/chromium")
    else:
        page.write_text(html.replace("<body>", "<body><multicol cols=2 gutter=30>"))
        command = ["soffice", f"-env:UserInstallation={folder.as_uri()}/office", "--convert-to", "pdf"]
    subprocess.run([*command, page], cwd=folder, check=True, capture_output=True)
    return (folder / "page.pdf").read_bytes()


def agreement(content: bytes, truth: list[str]) -> dict[str, float]:
    found = lines_in(text_of(content))
    words, true_words = (" ".join(lines).split() for lines in (found, truth))
    pairs = set(pairwise(words))
    return {
        "pages": len(pypdfium2.PdfDocument(content)),
        "blocks": len(truth),
        "blocks read exactly": sum(line in found for line in truth),
        "share of words before the right word": round(
            sum(p in pairs for p in pairwise(true_words)) / (len(true_words) - 1), 4
        ),
    }


def cost(content: bytes, pages: int) -> dict[str, float]:
    source, longer = pypdfium2.PdfDocument(content), pypdfium2.PdfDocument.new()
    while len(longer) < pages:
        longer.import_pages(source, list(range(min(len(source), pages - len(longer)))))
    with tempfile.TemporaryFile() as file:
        longer.save(file)
        file.seek(0)
        content = file.read()
    start = time.process_time()
    words = len(text_of(content, ".docx").split())
    seconds = time.process_time() - start
    gc.collect()  # or what was read would be found again
    tracemalloc.start()
    text_of(content, ".docx")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return {"words": words, "cpu seconds": round(seconds, 2), "python megabytes": round(peak / 1e6)}


def share_of_the_time(book: Path, pages: int, target: str) -> dict[str, float]:
    """With a real model, which is loaded already."""
    translator, shorter = Translator.load(source="en", target=target), pypdfium2.PdfDocument.new()
    shorter.import_pages(pypdfium2.PdfDocument(book), list(range(pages)))
    with tempfile.TemporaryDirectory() as folder:
        shorter.save(path := Path(folder) / "book.pdf")
        start = time.perf_counter()
        words = len(text_of(path.read_bytes(), ".docx").split())
        own = time.perf_counter() - start
        gc.collect()  # or what was read would be found again
        start = time.perf_counter()
        translator.translate_file(path, path.with_suffix(".docx"))
        whole = time.perf_counter() - start
    return {"words": words, "seconds": round(whole, 1), "share of reading and writing": round(own / whole, 3)}


def survives(content: bytes, tries: int) -> int:
    choose = random.Random(0)
    for _ in range(tries):
        damaged = bytearray(content)
        for _ in range(choose.randint(1, 30)):
            damaged[choose.randrange(len(damaged))] = choose.randrange(256)
        with suppress(HeedfulError):
            text_of(bytes(damaged))
    return tries


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help=WMT_HELP)
    parser.add_argument("--year", default="2014", help="of the news. The rules were tuned on 2013")
    parser.add_argument("--only-order", action="store_true")
    parser.add_argument("--book", type=Path, help="only time 300 pages of this PDF, such as Valgrind's manual")
    parser.add_argument("--to", default="pt")
    arguments = parser.parse_args()
    if arguments.book:
        print(share := share_of_the_time(arguments.book, 300, arguments.to))
        return save("pdf_book", {"machine": machine("pypdfium2"), "book": arguments.book.name, **share})
    lines = (arguments.data / f"newstest{arguments.year}.en-de.en").read_text().splitlines()
    sentences = [" ".join(line.split()) for line in lines if line.endswith(".") and line[0].isalpha()]
    results, files = {"machine": machine("pypdfium2")}, []
    with tempfile.TemporaryDirectory() as folder:
        cases = [*(("Chromium", *layout) for layout in LAYOUTS.items()), ("LibreOffice", "two columns", "")]
        for program, name, style in cases:
            html, truth = article(cycle(sentences), 24, style)
            files.append(printed(html, Path(folder), program))
            results[f"{program}, {name}"] = agreement(files[-1], truth)
            print(program, name, results[f"{program}, {name}"], flush=True)
    if not arguments.only_order:
        results |= {f"{pages} pages": cost(files[1], pages) for pages in (75, 300)}
        results["damaged files with no crash"] = survives(files[1], 30)
        print(results)
        save("pdf", results)


if __name__ == "__main__":
    main()

"""Draws a Word file beside its translation: `python office_picture.py docs/pictures/office.png`.

It needs LibreOffice, poppler, and the default model from English to Portuguese.
"""

import sys
import tempfile
from pathlib import Path

from common import run
from PIL import Image, ImageOps

from heedful import Translator

PAGE = """<html lang="en"><meta charset="utf-8"><style>
@page { size: 12.5cm 9cm; margin: 0.7cm }
h1 { font-family: "Liberation Sans"; font-size: 17pt; margin: 0 0 0.25cm; color: #1f4e79 }
</style><h1>Private documents</h1>
<p>Heedful translates between <b>fifty languages</b> on your own computer. It uses the
<a href="https://github.com/mozilla/translations">small models</a> of the Firefox
browser<a class="sdfootnoteanc" name="sdfootnote1anc" href="#sdfootnote1sym"><sup>1</sup></a> and shows a
<i>clear warning</i> when it is not sure.</p>
<table border="1" cellpadding="4" cellspacing="0" width="100%">
<tr bgcolor="#deeaf6"><td width="32%"><p><b>Type of file</b></p></td><td><p><b>What is translated</b></p></td></tr>
<tr><td><p>Contract</p></td><td><p>The text, the comments and the footnotes</p></td></tr>
<tr><td><p>Presentation</p></td><td><p>The slides and the <b>presenter's notes</b></p></td></tr>
<tr><td><p>Spreadsheet</p></td><td><p>Only the cells that contain text</p></td></tr></table>
<div id="sdfootnote1"><p class="sdfootnote"><a class="sdfootnotesym" name="sdfootnote1sym" href="#sdfootnote1anc">1</a>
Each model is downloaded only once.</p></div></html>"""
PAGE = PAGE.replace("<p>", '<p style="font: 10pt Liberation Sans; margin: 0 0 0.15cm">')  # cells ignore a style sheet


def main(picture: Path) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        office = ["soffice", f"-env:UserInstallation={folder.as_uri()}/profile", "--headless"]
        (folder / "en.html").write_text(PAGE, "utf-8")
        run([*office, "--infilter=HTML (StarWriter)", "--convert-to", "docx", "--outdir", folder, folder / "en.html"])
        Translator.load(source="en", target="pt").translate_file(folder / "en.docx", folder / "pt.docx")
        run([*office, "--convert-to", "pdf", "--outdir", folder, folder / "en.docx", folder / "pt.docx"])
        pages = []
        for page in (folder / "en", folder / "pt"):
            run(["pdftoppm", "-png", "-r", 110, "-singlefile", page.with_suffix(".pdf"), page])
            pages.append(ImageOps.expand(Image.open(page.with_suffix(".png")), 1, "gray"))
    both = Image.new("RGB", (2 * pages[0].width + 16, pages[0].height), "white")
    both.paste(pages[0])
    both.paste(pages[1], (pages[0].width + 16, 0))
    both.quantize(128).save(picture, optimize=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))

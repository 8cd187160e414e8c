"""PDFs whose true text is known: typed out by hand, or laid out by a real program."""

import random
import re
from html import escape

FONTS = ["Helvetica", "Helvetica-Bold", "Courier", "Helvetica-Oblique"]
PICTURE = "q 500 0 0 700 50 50 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q"
_WORDS = """the of a and to in that with for council river harbour committee measurement understanding international
    responsibility neighbourhood agreed carried described remained quickly several northern difficult winter bridge
    engineers Lisbon Maria development considerable"""


def pdf_of(*pages, trailer=""):
    """A page is a list of drawing commands, or of (x, y from the top, text), maybe with a size and a font's number."""

    def shown(x, y, text, size=10, font=0):
        return f"BT /F{font} {size} Tf {x} {792 - y} Td <{text.encode('cp1252').hex()}> Tj ET"

    font = "/F{} <</Type/Font /Subtype/Type1 /BaseFont/{} /Encoding/WinAnsiEncoding>>"
    fonts = " ".join(font.format(*each) for each in enumerate(FONTS))
    kids = " ".join(f"{3 + 2 * n} 0 R" for n in range(len(pages)))
    shared = f"/MediaBox [0 0 612 792] /Resources <</Font <<{fonts}>>>>"
    objects = ["<</Type/Catalog /Pages 2 0 R>>", f"<</Type/Pages /Kids [{kids}] /Count {len(pages)} {shared}>>"]
    for n, page in enumerate(pages):
        stream = "\n".join(each if isinstance(each, str) else shown(*each) for each in page)
        objects += [f"<</Type/Page /Parent 2 0 R /Contents {4 + 2 * n} 0 R>>"]
        objects += [f"<</Length {len(stream)}>>\nstream\n{stream}\nendstream"]
    body = "".join(f"{n} 0 obj\n{each}\nendobj\n" for n, each in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R {trailer}>>\n%%EOF\n".encode()


def made_up_sentences(seed):
    choose = random.Random(seed)
    while True:
        words = " ".join(choose.choices(_WORDS.split(), k=choose.randint(6, 24)))
        yield f"{words[0].upper()}{words[1:]}."


def article(sentences, sections, style=""):
    """A page of HTML, and the paragraphs, items and rows of its plain text."""
    html, truth, choose = [], [], random.Random(0)

    def some(count):
        return " ".join(next(sentences) for _ in range(count))

    for number in range(1, sections + 1):
        truth.append(title := f"Part {number} of the report")
        html.append(f"<h2>{title}</h2>")
        for _ in range(3):
            truth.append(text := some(choose.randint(2, 7)))
            html.append(f"<p>{escape(text)}</p>")
        if number % 2:
            items = [some(1) for _ in range(3)]
            truth += [f"• {item}" for item in items]
            html.append(f"<ul>{''.join(f'<li>{escape(item)}</li>' for item in items)}</ul>")
        else:
            rows = [["Town", "Road", "Miles"], *([f"Place {n}", "by the river", str(number * 7 + n)] for n in range(3))]
            truth += ["\t".join(row) for row in rows]
            cells = "".join(f"<tr><td>{'<td>'.join(row)}" for row in rows)
            html.append(f"<table cellpadding=6 width=100% style='break-inside: avoid'>{cells}</table>")
    margins = '@top-center {content: "Yearly report"} @bottom-center {content: "Page " counter(page)}'
    css = f"@page {{size: A4; margin: 25mm; {margins}}} body {{font: 11pt 'Liberation Serif'}} {style}"
    truth.append("Yearly report")
    return f"<!DOCTYPE html><html lang=en><meta charset=utf-8><style>{css}</style><body>{''.join(html)}", truth


def lines_in(text):
    return [re.sub(" +", " ", line) for line in text.splitlines() if line]

"""Small office files, and ways to translate them without a model."""

import zipfile
from io import BytesIO

from lxml import etree
from stand_in import StandIn, route_of

from heedful.decoding.runner import in_order
from heedful.formats.registry import open_document
from heedful.translation.pipeline.documents import Plan

OOXML = "http://schemas.openxmlformats.org"
WORD = f"{OOXML}/wordprocessingml/2006/main"
SPACES = {"draw": "drawing", "fo": "xsl-fo-compatible", "svg": "svg-compatible"}
ODF = {
    prefix: f"urn:oasis:names:tc:opendocument:xmlns:{SPACES.get(prefix, prefix)}:1.0"
    for prefix in ("office", "text", "table", "style", *SPACES)
}


def word_by_word(change):
    return StandIn(lambda words: [(change(word), n) for n, word in enumerate(words)])


ECHO, CAPITALS = word_by_word(str), word_by_word(str.upper)
BACKWARDS = StandIn(lambda words: [(word.upper(), n) for n, word in enumerate(words)][::-1])


def translated(content, kind, model=CAPITALS, source="en", target="de", **options):
    """The file, and the warnings of its reader and writer."""
    plan = Plan([open_document(content, kind, "file", source, target, **options)], route_of(model))
    ((result, written),) = plan.finish(in_order(plan.jobs()))
    if isinstance(content, bytes) and content.startswith(b"PK") and written != content:
        for name, data in members(written).items():
            if name.endswith(("xml", "html", "opf", "ncx")) and data != members(content)[name]:
                etree.fromstring(data, etree.XMLParser(collect_ids=False))
    of_models = ("seems to be left", "is a guess", "may be missing")
    return written, [each.message for each in result.warnings if not any(part in each.message for part in of_models)]


def zipped(parts):
    with zipfile.ZipFile(output := BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in parts.items():
            archive.writestr(name, data, zipfile.ZIP_STORED if name == "mimetype" else None)
    return output.getvalue()


def members(content):
    with zipfile.ZipFile(BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def saved(file):
    file.save(output := BytesIO())
    return output.getvalue()


def relations(**targets):
    kinds = f"{OOXML}/officeDocument/2006/relationships"
    listed = (f'<Relationship Id="{kind}" Type="{kinds}/{kind}" Target="{to}"/>' for kind, to in targets.items())
    return f'<Relationships xmlns="{OOXML}/package/2006/relationships">{"".join(listed)}</Relationships>'


def run(text, look=""):
    return f'<w:r><w:rPr>{look}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def word_parts(body):
    spaces = f'xmlns:w="{WORD}" xmlns:mc="urn:mc" xmlns:wp="urn:wp" xmlns:v="urn:v"'
    document = f"<w:document {spaces}><w:body>{body}</w:body></w:document>"
    return {"_rels/.rels": relations(officeDocument="word/document.xml"), "word/document.xml": document}


def open_parts(kind, body, styles=""):
    spaces = " ".join(f'xmlns:{prefix}="{name}"' for prefix, name in ODF.items())
    body = f"<office:body><office:{kind}>{body}</office:{kind}></office:body>"
    inside = f"<office:automatic-styles>{styles}</office:automatic-styles>{body}"
    return {
        "mimetype": f"application/vnd.oasis.opendocument.{kind}",
        "content.xml": f"<office:document-content {spaces}>{inside}</office:document-content>",
    }


def book_parts(body):
    return {
        "mimetype": "application/epub+zip",
        "META-INF/container.xml": '<container><rootfiles><rootfile full-path="O/p.opf"/></rootfiles></container>',
        "O/p.opf": '<package version="3.0" xml:lang="en" xmlns:dc="urn:dc"><metadata><dc:title>1984</dc:title>'
        '<dc:creator>Ann Writer</dc:creator><dc:language>en</dc:language></metadata><manifest><item id="a" '
        'href="a%20b.xhtml" media-type="application/xhtml+xml"/><item id="n" href="n.ncx" '
        'media-type="application/x-dtbncx+xml"/></manifest><spine><itemref idref="a"/></spine></package>',
        "O/a b.xhtml": f'<html xmlns="http://www.w3.org/1999/xhtml"><head><title/></head><body>{body}</body></html>',
        "O/n.ncx": '<!DOCTYPE ncx PUBLIC "-//NISO//DTD ncx 2005-1//EN" "ncx.dtd"><ncx><text>1</text></ncx>',
    }

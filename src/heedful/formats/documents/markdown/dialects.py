"""The syntax that CommonMark lacks, as two tables of named rules."""

from collections.abc import Collection
from typing import Literal, NamedTuple

from heedful.formats.documents.templates import IN_ANY_PAGE, enclosed

Flavour = Literal["markdown", "mdx", "quarto"]
_ALL, _NOT_MDX, _MDX, _QUARTO = ("markdown", "mdx", "quarto"), ("markdown", "quarto"), ("mdx",), ("quarto",)


class Inline(NamedTuple):
    """It begins with a mark at which the parser stops. Around a group `text`, it is a pair of tags.

    A `hazard` is plain text, of which a translation may add none.
    """

    role: Literal["atom", "aside", "break", "tag", "attributes", "text", "hazard"]
    pattern: str
    flavours: Collection[str] = _ALL
    is_last_resort: bool = False  # CommonMark's own rules go first


class Block(NamedTuple):
    """It begins a line. The group `title` is translated.

    `lines` are kept, and so is a `table`, but with a warning. `html` goes to that reader. The others hold blocks:
    `indented` below the line, `marker` behind it and below, and `fenced` as far as the group `fence` comes again.
    """

    kind: Literal["lines", "table", "html", "indented", "marker", "fenced"]
    pattern: str
    flavours: Collection[str] = _ALL
    interrupts: bool = True  # a paragraph
    has_labels: bool = False  # such as title="...", which are translated


URL = r"(?:(?<=http)|(?<=https))://(?:\\\S|[^\s<>()\[\]*`{])+"
_ATTRIBUTE = r"""[#.][\w:.-]++|[\w-]++=(?:"[^"\n]*+"|'[^'\n]*+'|[^\s{}]++)|-(?=[ }])|=\w++"""
ATTRIBUTES = rf"\{{(?::[^{{}}\n]{{1,300}}+| *+(?:{_ATTRIBUTE})(?: ++(?:{_ATTRIBUTE}|[\w-]++)){{0,30}}+ *+)\}}"
_CODE = "|".join(row.pattern for row in IN_ANY_PAGE.values())
_LABEL = r"\[(?!\^)[^\[\]]*+\]"
_LOOSE_ADDRESS = rf"\((?:{_CODE}|[^()\n]|\([^()\n]*+\)){{1,300}}+\)"
_PRICE = r"\d[^$\\{}=^_]{0,300}?\s[^\W\d_]{2}"  # a number and then a word
_WIKI_PAGE = r"[^\[\]|\n]{1,300}+"
_SHORTCODE = r"\{\{[<%] *+"
_KEPT_ELEMENT = r"code|kbd|samp|var|su[bp]|\w++(?=[^<>]*(?:translate=.?no|notranslate|material-(?:icons|symbols)))"

# Where several match at one place, the first wins.
DIALECTS = {
    "footnote mark": Inline("aside", r"\[\^[^\[\]\s]++\]:?"),
    "task": Inline("aside", r"^\[[ xX]\](?= )"),
    "wiki link with a label": Inline("atom", rf"\[\[{_WIKI_PAGE}\|(?P<text>[^\[\]|]{{1,300}}+)\]\]"),
    "wiki link": Inline("atom", r"!?\[\[[^\[\]\n]{1,300}+\]\](?![(\[])"),
    "formula": Inline("atom", enclosed(r"\$\$", r"\$\$") + "|" + enclosed(r"\\\(", r"\\\)")),
    "short formula": Inline("atom", rf"(?<![A-Za-z\d])\$(?!{_PRICE})[^\s$`](?:[^$`\n]{{0,300}}[^\s$`])?\$(?!\d)"),
    "environment": Inline("atom", r"\\begin\{([\w*]++)\}(?:(?!\\(?:begin|end)\{\1\})[\s\S]){0,5000}+\\end\{\1\}"),
    "kept element": Inline("atom", rf"<({_KEPT_ELEMENT})\b[^<>]*+>[\s\S]{{0,2000}}?</\1>"),
    "tag with code": Inline("tag", rf"<[A-Za-z][^<>{{]*+(?:(?:{_CODE})[^<>{{]*+){{1,30}}+>", flavours=_NOT_MDX),
    "line end between components": Inline("break", r"(?<=>)\n *+(?=</?[A-Z])", flavours=_MDX),
    "line end beside a picture": Inline("break", r"(?<! )\n *+(?=\[?!\[)|(?<=\.(?:png|jpg|gif|svg)\))\n *+"),
    "address": Inline("text", URL),  # whose underscores are no emphasis
    "shortcode around text": Inline(
        "atom",
        rf"{_SHORTCODE}(?!highlight|code|math)([\w-]++)[^{{}}]*+\}}\}}(?P<text>[^{{]++){_SHORTCODE}/ *\1 *.\}}\}}",
    ),
    "attribute list": Inline("attributes", ATTRIBUTES),
    **{name: Inline(row.role, row.pattern, flavours=_NOT_MDX) for name, row in IN_ANY_PAGE.items()},
    "MyST role": Inline("atom", r"\{[\w:-]++\}`[^`]{1,500}+`"),
    "keys": Inline("atom", r"""(?<![\w+])\+\+(?:(?:[\w-]++|"[^"\n]{1,50}+")\+){1,10}\+"""),
    "emoji or icon": Inline("atom", r"(?<![^\W_]):(?:[a-z][\w+-]{0,80}+|[+-]1|100):"),
    "highlight": Inline("atom", r"(?<![\w=])==(?P<text>[^\s=](?:[^=]|=(?!=)){0,500}+)(?<=\S)==(?!\w)"),
    "insertion": Inline("atom", r"\^\^(?P<text>[^\s^][^^]{0,500}+)(?<=\S)\^\^"),
    "subscript or superscript": Inline("atom", r"(?<!~)~[\w+-]{1,20}+~(?!~)|\^[\w+-]{1,20}+\^"),
    "citations": Inline("atom", r"\[(?:[a-z.]{1,8} )?-?@[^\[\]]{1,300}+\](?![(\[])"),
    "mention or reference": Inline("atom", r"\\@ref\([^()]{1,200}+\)|(?<![\w.+/-])@\w++(?:[-:./]\w++)*+"),
    "bookdown's marks": Inline("aside", r"\((?:PART|APPENDIX|ref:[\w-]++)\\?\*?\)", flavours=_QUARTO),
    "LaTeX command": Inline("atom", r"\\[A-Za-z]++(?:\{[^{}]{0,300}+\})*+", flavours=_QUARTO),
    "inline footnote": Inline("atom", rf"\^\[(?P<text>(?:[^\[\]]|{_LABEL}){{1,2000}}+)\]"),
    # A link whose label is defined elsewhere or whose address has spaces or code, or a span with attributes.
    "loose link": Inline(
        "atom", rf"!?\[(?P<text>[^\[\]]++)\](?:{_LABEL}(?!\()|{_LOOSE_ADDRESS}|{ATTRIBUTES})", is_last_resort=True
    ),
    "start of code": Inline("hazard", r"\{|<(?=\S)", is_last_resort=True),
}

_END = r"[ \t]*+$"
_TITLE = r"(?P<title>[^\s{](?:.*\S)?)"
_REST = rf"(?: ++{_TITLE}| *+\{{.*)?{_END}"
_OPTIONS = r"(?:\n[ \t]*+:[\w-]++:(?: .*)?$)*+"
_ASIDE = "note|tip|hint|warning|caution|danger|error|attention|important|seealso|admonition|dropdown|tab-item|margin"
_DASHED_COLUMNS = r"[ \t]*+--++(?: ++--++)++ *+\n"
_TO_BLANK_LINE = r"(?:.*+\n(?![ \t]*+$))*+.*+"

BLOCK_DIALECTS = {
    "admonition or tab": Block(
        "indented", rf'(?:!!!|\?\?\?\+?|===[!+]{{0,2}}(?= +"))[ \w-]*+(?:"{_TITLE}? *"|.*){_END}'
    ),
    "footnote": Block("marker", r"\[\^[^\[\]\s]++\]:[ \t]*+"),
    "definition or caption": Block("marker", r":[ \t]++"),
    "Pandoc's list item or verse": Block("marker", r"(?:#\.|\(@\w*+\)|\(?[a-z]\)|[a-z]\.|\|(?!.*\|)) ++", _QUARTO),
    "alert or callout": Block("lines", rf"\[![\w-]++\][+-]?{_REST}"),
    "directive around code": Block(
        "lines", r":::++ *+\{?(?:code[\w-]*+|mermaid|math|raw|toctree)\}(?:(?!:::)[\s\S])*+:*+"
    ),
    "MyST aside": Block("lines", rf":::++ *+\{{(?:{_ASIDE})\}}{_REST}{_OPTIONS}"),
    "MyST aside in a fence": Block("fenced", rf"(?P<fence>```++)\{{(?:{_ASIDE})\}}{_REST}{_OPTIONS}"),
    "container with a label": Block("lines", rf":::++ *+[\w-]++\[(?P<title>(?:\\.|[^\[\]\n]|{_LABEL})++)\].*"),
    "container with a title": Block("lines", rf":::++ *+[\w-]++ ++{_TITLE}{_END}"),
    "container, or documentation from code": Block("lines", rf":::.*{_OPTIONS}", has_labels=True),
    "PyMdown block": Block("lines", rf"///++(?: *+(?:html|define)\b.*| *+[\w-]++(?: *+\|{_REST})?)?{_END}"),
    "abbreviation": Block("lines", rf"\*\[[^\[\]\n]++\] ?: *+{_TITLE}?{_END}"),
    "included files": Block(
        "lines", rf"-++8<-++{_END}(?:(?!-8<-)[\s\S])*+-8<-++|-++8<-.*|<<< .*|\{{![^!\n]++!\}}{_END}"
    ),
    "table of contents": Block("lines", rf"(?:\[TOC\]|\[\[_?(?i:toc)_?\]\]){_END}"),
    "MyST target": Block("lines", rf"\([\w:.-]++\)={_END}"),
    "attribute list": Block("lines", ATTRIBUTES + _END),
    "formula": Block("lines", enclosed(r"\$\$", r"\$\$") + rf"(?: *+{ATTRIBUTES})?{_END}", interrupts=False),
    "formula on its own lines": Block("lines", rf"(?=\\\[{_END})" + enclosed(r"\\\[", r"\\\]")),
    "environment": Block("lines", r"\\begin\{([\w*]++)\}(?:(?!\\(?:begin|end)\{\1\})[\s\S]){0,5000}+\\end\{\1\}"),
    "shortcode or inclusion": Block("lines", rf"(?=\{{\{{[<%]|\{{%-? *include)(?:{_CODE}){_END}", _NOT_MDX, True, True),
    "template code": Block("lines", rf"(?=[{{<])(?:(?:{_CODE})[ \t]*+){{1,30}}+$", _NOT_MDX),
    "link definition with code": Block("lines", rf"{_LABEL}: *+\{{[{{%].*", interrupts=False),
    "element that holds Markdown": Block("html", rf"<\w++(?=[^<>]*\smarkdown\b)[^<>]*+>{_END}", _NOT_MDX),
    "comment": Block("lines", enclosed("<!--", "-->") + _END, _MDX),
    "grid table": Block("table", rf"\+(?:[-=:]++\+)++{_END}{_TO_BLANK_LINE}", interrupts=False),
    "multiline table": Block(
        "table", rf"-{{5,}}+ *+\n(?:.++\n){{1,5}}?{_DASHED_COLUMNS}(?:(?! *-----).*+\n){{0,500}}+.*+", _QUARTO, False
    ),
    "simple table": Block("table", rf"(?:.++\n)?{_DASHED_COLUMNS}(?![ \t]*+$){_TO_BLANK_LINE}", _QUARTO, False),
}

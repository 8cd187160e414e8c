"""A translated heading keeps its old anchor, so that links to it stay alive."""

import re
import unicodedata
from collections import Counter, defaultdict
from html import escape, unescape
from typing import Literal
from urllib.parse import unquote

from heedful.formats.documents.markdown.dialects import ATTRIBUTES
from heedful.text.parts import Parts, as_string

Style = Literal["element", "attribute", "pandoc"]

_LINK = re.compile(r"""(?:\]\(<?|\]: *+<?|\b(?:href|to)=["'])[^\s#():]{0,200}+#([^\s)>"']{1,300}+)""")
_NAMED = re.compile(r"""(?:\b(?:id|name)=["']|\{:? ?#)([^\s"'}]{1,300}+)""")
_AFTER_TEXT = re.compile(rf"""<a (?:id|name)="[^"]*+" ?(?:></a>|/>)|\\?{ATTRIBUTES}|\{{/\* *#[\w-]++ *\*/\}}""")


def without_ending(source: str) -> str:
    """Without the anchors and attribute lists that must stay at its end."""
    end = len(source)
    while source.endswith((">", "}"), 0, end):
        start = source.rfind("<a " if source[end - 1] == ">" else "{", max(0, end - 1000), end)
        if start > 0 and source[start - 1] == "\\":
            start -= 1
        if start < 1 or not _AFTER_TEXT.fullmatch(source, start, end):
            break
        if source[start] == "{" and source[start - 1] in ")]*_`:{":  # it belongs to a link or the like
            break
        end = start
        while end and source[end - 1].isspace():
            end -= 1
    return source[:end]


def shown_text(parts: Parts) -> str:
    shown = (part for part in parts if isinstance(part, str) or part.raw.startswith(("`", "\\")))
    return unescape(as_string(shown))


class Anchors:
    """Each generator makes anchors in its own way, so a link is matched to its heading by letters and digits alone."""

    def __init__(self, text: str, style: Style, *, has_siblings: bool) -> None:
        """With `has_siblings`, other pages may link to any heading below the title."""
        self.style, self.has_siblings = style, has_siblings
        self._taken = set(_NAMED.findall(text))
        self._seen = Counter[str]()
        self._section = ""
        self._linked = defaultdict[str, dict[str, None]](dict)
        for fragment in map(unquote, _LINK.findall(text)):
            self._linked[_key(fragment)][fragment] = None

    def of_heading(self, text: str, level: int, ending: str) -> list[str]:
        self._section = text
        if "{" in ending and "#" in ending:
            return []
        count = self._seen[slug(text)]
        self._seen[slug(text)] += 1
        slugs = [_pandoc_slug(text)] if self.style == "pandoc" else [slug(text), _ascii_slug(text)]
        if count:
            slugs = [f"{each}{mark}{count}" for each, mark in zip(slugs, "-_", strict=False)]
        return self._claim(slugs, slugs if self.has_siblings and level > 1 else [])

    def of_tab(self, text: str) -> list[str]:
        return self._claim([text, self._section + text], [])

    def _claim(self, names: list[str], wanted: list[str]) -> list[str]:
        linked = [fragment for name in names for fragment in self._linked.pop(_key(name), {})]
        free = [each for each in dict.fromkeys([*linked, *wanted]) if _key(each) and each not in self._taken]
        self._taken.update(free)
        return free

    def written(self, names: list[str], *, may_be_attribute: bool) -> str:
        if names and may_be_attribute and self.style != "element" and re.fullmatch(r"[\w.-]+", names[0]):
            return f" {{#{names[0]}}}"
        return "".join(f'<a id="{escape(name)}"></a>' for name in names)


def slug(text: str) -> str:
    """As GitHub, Hugo and Docusaurus make it."""
    kept = (c for c in text.strip().lower() if c.isalnum() or c in "-_ " or unicodedata.category(c)[0] == "M")
    return "".join(kept).replace(" ", "-")


def _ascii_slug(text: str) -> str:
    """As MkDocs makes it."""
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    return re.sub(r"[-\s]+", "-", re.sub(r"[^\w\s-]", "", plain).strip().lower())


def _pandoc_slug(text: str) -> str:
    return re.sub(r"^[\W\d_]+", "", "-".join(re.sub(r"[^\w\s.-]", "", text.lower()).split()))


def _key(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).lower()))

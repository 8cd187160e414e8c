"""Where the JavaScript in MDX ends: an expression, a JSX tag, an import or an export."""

import re
from typing import NamedTuple

_STRING = r""""(?:\\.|[^"\\\n]){0,2000}+"|(?<!\w)'(?:\\.|[^'\\\n]){0,2000}+'|`(?:\\[\s\S]|[^`\\])*+`?"""
_COMMENT = r"/\*[\s\S]*?(?:\*/|\Z)|(?<![:\w])//.*"
_IN_SCRIPT = re.compile(rf"{_STRING}|{_COMMENT}|[(){{}}\[\]]|(?P<blank>\n[ \t]*+(?=\n))")
_TAG_NAME = re.compile(r"</?(?:([A-Za-z_$][\w$.-]*+)(?=[\s/>{])|(?=>))")
_IN_TAG = re.compile(
    r"""\s*+(?:(?P<end>/?>)|(?P<name>[\w$:@.-]++)(?:\s*+=\s*+(?:(?P<value>"[^"]*+"|'[^']*+')|(?=\{)))?|(?=\{))"""
)


class JsxTag(NamedTuple):
    name: str
    end: int
    values: dict[str, tuple[int, int]]  # the places of those that are strings, with their quotes


class Script:
    """It remembers what it has searched, so that a text full of braces takes linear time."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._ends: dict[int, int | None] = {}
        self._searches_left = 3  # that may run to the end in vain

    def expression_end(self, start: int) -> int | None:
        if start not in self._ends and self._searches_left:
            opened = []
            for match in _IN_SCRIPT.finditer(self.text, start):
                if match[0] == "{":
                    opened.append(match.start())
                elif match[0] == "}":
                    self._ends[opened.pop()] = match.end()
                    if not opened:
                        return match.end()
            self._ends |= dict.fromkeys(opened)
            self._searches_left -= 1
        return self._ends.get(start)

    def statement_end(self, start: int) -> int:
        """At the first blank line outside all brackets."""
        depth = 0
        for match in _IN_SCRIPT.finditer(self.text, start):
            if match["blank"] and depth <= 0:
                return match.start()
            if match[0] in ("(", "[", "{"):
                depth += 1
            elif match[0] in (")", "]", "}"):
                depth -= 1
        return len(self.text)

    def tag(self, start: int) -> JsxTag | None:
        if not (opening := _TAG_NAME.match(self.text, start)):
            return None
        values: dict[str, tuple[int, int]] = {}
        place: int | None = opening.end()
        while place and (match := _IN_TAG.match(self.text, place)):
            if match["end"]:
                return JsxTag(opening[1] or "", match.end(), values)
            if match["value"]:
                values[match["name"]] = match.span("value")
            place = self.expression_end(match.end()) if self.text.startswith("{", match.end()) else match.end()
        return None

    def element_end(self, opening: JsxTag) -> int:
        """That of the tag itself, if the element is not closed."""
        name = re.escape(opening.name)
        following = re.compile(rf"<{name}\b|(</{name}>)").search(self.text, opening.end)
        return following.end() if following and following[1] else opening.end

"""A Fluent pattern as an ICU message, whose plurals the pipeline adapts, and back again.

The message alone says how to write the pattern, so a person's may have variants where the source has none.
A selector that is more than a variable is spelled in hex, and a default other than `other` ends in a full stop.
"""

import re
from collections.abc import Iterator, Mapping

from fluent.syntax import ast

from heedful.core.plurals import CATEGORIES
from heedful.formats.catalogues.entries import Catalogue
from heedful.text import icu
from heedful.text.counts import COUNT
from heedful.text.masking import MASK
from heedful.text.parts import Parts, Tag, joined

DEEPEST = 10  # selectors

_HEX = "x."
_WRAPPED = re.compile(r"(?<![.:!?\n])\n(?=[^\W\d_])")  # only to keep the file's lines short
_SPECIAL = re.compile(rf"\{{(?P<variable>[A-Za-z]\w*+)\}}|{MASK}|[{{}}]|\n *+[\[*.]")


def span_of(node: ast.SyntaxNode) -> tuple[int, int]:
    assert node.span
    return node.span.start, node.span.end


def as_parts(catalogue: Catalogue, pattern: ast.Pattern) -> Parts:
    return joined(_pieces(catalogue, pattern, depth=0))


def _pieces(catalogue: Catalogue, pattern: ast.Pattern, depth: int) -> Iterator[str | Tag]:
    for element in pattern.elements:
        if isinstance(element, ast.TextElement):
            text = _WRAPPED.sub(_unwrapped, element.value) if catalogue.is_translated else element.value
            pieces = re.split("(#)", text) if depth else [text]  # ICU would take it for the number
            yield from (Tag(piece, "atom") if index % 2 else piece for index, piece in enumerate(pieces))
        elif isinstance(element.expression, ast.SelectExpression):
            yield from _choice(catalogue, element.expression, depth + 1)
        elif name := _variable(element.expression):
            yield f"{{{name}}}"
        else:
            lines = [line.strip(" \r") for line in catalogue.text[slice(*span_of(element))].split("\n")]
            raw = ("\n" if any(line.endswith("->") for line in lines) else " ").join(lines)
            yield Tag(raw, "atom", COUNT if "NUMBER(" in raw else "")


def _unwrapped(line_end: re.Match[str]) -> str:
    return " " if line_end.string[line_end.end()].islower() else "\n"


def _variable(expression: ast.SyntaxNode) -> str:
    return expression.id.name if isinstance(expression, ast.VariableReference) and "-" not in expression.id.name else ""


def _choice(catalogue: Catalogue, select: ast.SelectExpression, depth: int) -> Iterator[str | Tag]:
    start, end = span_of(select.selector)
    if depth > DEEPEST:
        raise catalogue.document.too_deep(start, DEEPEST)
    selector = catalogue.text[start:end].replace("\r\n", "\n").strip()
    names = [v.key.name if isinstance(v.key, ast.Identifier) else f"={v.key.value}" for v in select.variants]
    counts = selector.startswith(("$", "NUMBER(")) and all(name in CATEGORIES or name[0] == "=" for name in names)
    kind = "select" if not counts else "selectordinal" if '"ordinal"' in selector else "plural"
    default = next(index for index, variant in enumerate(select.variants) if variant.default)
    if not (counts and catalogue.is_translated and names[default] in CATEGORIES):
        names[default] += "" if names[default] == "other" else "."
    elif "other" not in names:  # as in Polish, whose default is `many`
        names[default] = "other"
    yield f"{{{_variable(select.selector) or _HEX + selector.encode().hex()}, {kind},"
    for name, variant in zip(names, select.variants, strict=True):
        yield from [f" {name} {{", *_pieces(catalogue, variant.value, depth), "}"]
    yield "}"


def as_pattern(parts: Parts, indent: str) -> str:
    """All that follows the equals sign."""
    text, tags, length = "".join(part if isinstance(part, str) else MASK for part in parts), dict[int, str](), 0
    for part in parts:
        if isinstance(part, Tag):
            tags[length] = part.raw
        length += len(part) if isinstance(part, str) else 1
    return _pattern(text, 0, tags, indent)


def _pattern(text: str, offset: int, tags: Mapping[int, str], indent: str) -> str:
    pieces, done = [], 0
    for choice in icu.choices(text):
        pieces += [_text(text[done : choice.start], offset + done, tags), f"{{ {_selector(choice.variable)} ->\n"]
        names = [branch.selector for branch in choice.branches]
        default = next((name for name in names if name.endswith(".")), "other" if "other" in names else names[-1])
        for branch in choice.branches:
            value = _pattern(text[branch.start : branch.end], offset + branch.start, tags, " " * 8)
            pieces.append(f"   {'*' if branch.selector == default else ' '}[{branch.selector.strip('=.')}]{value}\n")
        pieces.append("}")
        done = choice.end
    written = "".join([*pieces, _text(text[done:], offset + done, tags)])
    if not written.strip():
        return ' { "" }'
    if "\n" not in written:
        return f" {written}"
    return "\n" + re.sub(r"(?m)^(?=.)", indent, re.sub(r"\A( *+)([\[*.])", r'\1{ "\2" }', written))


def _selector(variable: str) -> str:
    if re.fullmatch(rf"{re.escape(_HEX)}(?:[\da-f]{{2}})+", variable):
        return bytes.fromhex(variable.removeprefix(_HEX)).decode(errors="replace")
    return f"${variable}"


def _text(text: str, offset: int, tags: Mapping[int, str]) -> str:
    def written(match: re.Match[str]) -> str:
        if match["variable"]:
            return f"{{ ${match['variable']} }}"
        if match[0] == MASK:
            return tags.get(offset + match.start(), MASK)
        return f'{match[0][:-1]}{{ "{match[0][-1]}" }}'

    return _SPECIAL.sub(written, text)

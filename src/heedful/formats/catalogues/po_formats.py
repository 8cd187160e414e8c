"""The directives of each format flag that gettext knows, as a table."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from heedful.text.parts import Parts, Tag, as_string, joined


@dataclass(frozen=True)
class Grammar:
    directive: str
    in_order: str = ""  # how those directives begin that take the next argument, and so cannot change places
    doubled: str = ""  # the signs that are written twice to stand for themselves
    may_renumber: bool = False  # whether %s may become %2$s
    needs_number: bool = False  # even in a plural form that is only for 1

    def parts(self, text: str) -> Parts:
        return joined(self._pieces(text))

    def _pieces(self, text: str) -> Iterator[str | Tag]:
        done = 0
        for match in re.finditer(self.directive, text):
            yield text[done : match.start()]
            done = match.end()
            if match.lastgroup == "text":
                yield match[0].replace("''", "'")
            elif match[0] == "%%" and "%" in self.doubled and _AFTER_PERCENTAGE.match(text, done):
                yield "%"
            else:
                yield Tag(match[0], "atom", keeps_order=bool(self.in_order and re.match(self.in_order, match[0])))
        yield text[done:]

    def escaped(self, text: str) -> str:
        for sign in self.doubled:
            text = re.sub(f"{re.escape(sign)}{{1,2}}", sign * 2, text)
        return text

    def written(self, parts: Parts) -> str:
        return as_string(self.escaped(part) if isinstance(part, str) else part for part in parts)

    def arguments(self, text: str) -> list[str]:
        """Its directives, without the signs that stand for themselves."""
        literal = [sign * 2 for sign in self.doubled]
        return [part.raw for part in self._pieces(text) if isinstance(part, Tag) and part.raw not in literal]

    def agree(self, source: str, translation: str) -> bool:
        first, second = (Counter(re.sub(r"^%\d+\$", "%", a) for a in self.arguments(t)) for t in (source, translation))
        return first == second


_AFTER_PERCENTAGE = re.compile(r"\.?(?:\s|\Z)|[,;:!?)]")
_PLACE = r"(?:\d++\$)?"
_SIZE = rf"(?:\*{_PLACE}|\d++)?(?:\.(?:\*{_PLACE}|\d*+))?"
_QUOTED_CODE = r"<[^%]*+%>"  # GCC's %<static%>
_UNNUMBERED = r"%(?!%|\d+\$)"


def _printf(rest: str, in_order: str = _UNNUMBERED, **options: bool) -> Grammar:
    """A sign that begins no directive is carried through like one."""
    return Grammar(f"%%|%(?:{rest})|%", in_order, "%", **options)


def _braces(inside: str, in_order: str = "") -> Grammar:
    return Grammar(rf"\{{\{{|\}}\}}|\{{{inside}\}}|[{{}}]", in_order, "{}")


_C = _printf(
    rf"{_PLACE}[-+ #0'I]*+{_SIZE}(?:<PRI\w++>|(?:hh|ll|wf?\d++|[hlLqjzZt])?[A-Za-z@])",
    r"%(?!%|m|\d+\$)",
    may_renumber=True,
)
_POSIX = _printf(rf"{_PLACE}[-+ #0]*+{_SIZE}[hl]?[A-Za-z]", may_renumber=True)
_PLAIN = _printf(rf"{_PLACE}[-+ #0^]*+{_SIZE}[A-Za-z]")
_LISP = Grammar(r"~(?:[-+]?\d++|'[\s\S]|[vV#,:@])*+(?:/[^/~]*+/|\n\s*+|[\s\S])?", "~(?!~)", "~", needs_number=True)
_NESTED = r"(?:[^{}]|\{[^{}]*+\})*+"
_NUMBERED = Grammar(r"%[1-9]\d*+")
_JAVA_QUOTED_WORDS, _JAVA_QUOTED_BRACES = r"(?P<text>'[^'{}]*+(?:'|\Z))", r"'[^']*+'?"
JAVA = Grammar(rf"{_JAVA_QUOTED_WORDS}|{_JAVA_QUOTED_BRACES}|\{{(?:[^{{}}]|\{{{_NESTED}\}})*+\}}|[{{}}]", doubled="'")

GRAMMARS = {
    "awk": _POSIX,
    "boost": _printf(rf"\d++%|\|[^|%]*+\||{_PLACE}[-+ #0'_=hl]*+{_SIZE}[hlL]*+(?:T.|[A-Za-z])", r"%(?!%|\|?\d+[$%])"),
    "c": _C,
    "c++": _braces(_NESTED, r"\{[:}]"),
    "csharp": _braces(r"\d[^{}]*+"),
    "d": _printf(rf"(?:\d++(?::\d*+)?\$)?[-+ #0=]*+{_SIZE}(?:,[\d*]*+\??)?[A-Za-z()|]"),
    "elisp": _POSIX,
    "gcc-internal": _printf(rf"{_QUOTED_CODE}|[<>'{{}}]|{_PLACE}[q+#lwzt]*+(?:\.(?:\*{_PLACE}|\d++))?[A-Za-z@]"),
    "gfc-internal": _printf(rf"{_QUOTED_CODE}|[<>]|{_PLACE}[ql]*+[A-Za-z]"),
    "go": _printf(r"[-+ #0]*+(?:\[\d++\]|[\d*.])*+[A-Za-z]", "%(?!%)"),  # %v goes on from the %[2]v before it
    "java": JAVA,
    "java-printf": _printf(rf"(?:\d++\$|<)?[-+ #0,(]*+{_SIZE}[tT]?[A-Za-z]", "%(?!%)"),
    "javascript": _PLAIN,
    "kde": _NUMBERED,
    "kde-kuit": _NUMBERED,
    "librep": _PLAIN,
    "lisp": _LISP,
    "lua": replace(_PLAIN, needs_number=True),
    "modula2": _PLAIN,
    "objc": _C,
    "object-pascal": _printf(rf"(?:(?:\d*+|\*):)?-?{_SIZE}[A-Za-z]", "%(?!%)"),
    "ocaml": _printf(rf"{_PLACE}[-+ #0]*+{_SIZE}(?:[lnL][diuxXo]|[A-Za-z!@,(){{}}])"),
    "perl": _printf(rf"{_PLACE}[-+ #0]*+(?:(?:\*{_PLACE})?v)?{_SIZE}(?:ll|I64|I32|[hlLqVI])?[A-Za-z_]"),
    "perl-brace": Grammar(r"\{[A-Za-z_]\w*+\}"),
    "php": _printf(rf"{_PLACE}(?:[-+ 0]|'.)*+{_SIZE}l?[A-Za-z]", may_renumber=True),
    "python": _printf(
        rf"(?:\((?:[^()]|\([^()]*+\))*+\))?[-+ #0]*+{_SIZE}[hlL]?[A-Za-z]", r"%(?![%(])", needs_number=True
    ),
    "python-brace": _braces(_NESTED, r"\{[!:.\[}]"),
    "qt": Grammar(r"%L?\d\d?", needs_number=True),
    "qt-plural": Grammar(r"%L?n"),
    "ruby": _printf(r"(?:[-+ #\d$*.]|<\w++>)*+(?:\{\w++\}|[A-Za-z])", r"%(?!%|\d+\$|.*[<{])", needs_number=True),
    "rust": _braces(r"[^{}]*+", r"\{[:}]"),
    "scheme": _LISP,
    "sh": Grammar(r"\$(?:[A-Za-z_][A-Za-z0-9_]*+|\{[^{}]*+\})?"),
    "sh-printf": _POSIX,
    "smalltalk": _printf("[1-9]", ""),
    "tcl": _POSIX,
    "ycp": _printf("[1-9]", ""),
}


def grammar_of(flags: Iterable[str]) -> Grammar | None:
    """An entry may have several flags, such as qt-format with qt-plural-format."""
    names = (flag.removeprefix("possible-").removesuffix("-format") for flag in flags if flag.endswith("-format"))
    found = list(dict.fromkeys(GRAMMARS[name] for name in names if name in GRAMMARS))
    if len(found) < 2:
        return found[0] if found else None
    return Grammar(
        "|".join(each.directive for each in found),
        "|".join(each.in_order for each in found if each.in_order),
        "".join(each.doubled for each in found),
        needs_number=any(each.needs_number for each in found),
    )

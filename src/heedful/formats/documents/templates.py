"""The code that template languages put into a page, as a table of named rules.

A rule that finds no end gives up at the next beginning, or takes all that is left, so no text is searched twice.
"""

from typing import Literal, NamedTuple


class Code(NamedTuple):
    role: Literal["atom", "aside", "break"]  # it prints a value, is a comment, or decides what is printed
    pattern: str  # with no capturing group


def enclosed(opening: str, closing: str) -> str:
    return rf"{opening}(?:(?!{opening}|{closing})[\s\S])*+{closing}"


_STRING = r""""[^"\n]{0,200}"|'[^'\n]{0,200}'"""
_NO_END_TAG = r"(?!</\w|-->)"  # so that a stray brace swallows no markup
_IN_BRACES = rf"(?:{_STRING}|\{{[^{{}}]*+\}}|{_NO_END_TAG}[^{{}}]){{0,2000}}+"
_PLAIN = rf"{_STRING}|{_NO_END_TAG}[^()]"
_ARGUMENTS = rf"\((?:{_PLAIN}|\((?:{_PLAIN}|\([^()]*+\))*+\)){{0,2000}}+\)"
_PHP_STRING = r""""(?:\\.|[^"\\\n])*+"|'(?:\\.|[^'\\\n])*+'"""
_PHP = rf"(?:\\.|{_PHP_STRING}|/\*[\s\S]*?(?:\*/|\Z)|(?://|#)(?:(?!\?>).)*+|(?!\?>)[\s\S])*+(?:\?>|\Z)"
_CONTROL = r"(?:if|else|end|range|with|define|block)\b"
_DIRECTIVES = (
    "if|elseif|else if|unless|isset|empty|for|foreach|forelse|while|switch|case|can|cannot|error|section|push|extends"
    "|include|component|slot|props|using|defer"
)
_AT = r"(?<![\w@./-])@"

_LIQUID_BODIES = ["highlight", "comment", "schema", "javascript", "stylesheet", "mermaid"]
_HUGO_BODIES = ["highlight", "code", "code-toggle", "mermaid", "math", "katex", "chart", "comment", "rawhtml"]
_BLOCKS = [
    *(enclosed(rf"\{{%-?\s*+{name}\s", rf"\{{%-?\s*+end{name}\s*+-?%\}}") for name in _LIQUID_BODIES),
    *(enclosed(rf"\{{\{{[<%]\s*+{name}[\s>%]", rf"\{{\{{[<%]\s*+/\s*+{name}\s*+[>%]\}}\}}") for name in _HUGO_BODIES),
]

# Where several match at one place, the first wins.
IN_ANY_PAGE = {
    "block of code": Code("aside", rf"(?=\{{[{{%])(?:{'|'.join(_BLOCKS)})"),
    "Jinja comment": Code("aside", enclosed(r"\{#", r"#\}")),
    "Handlebars or Blade comment": Code("aside", enclosed(r"\{\{!?--", r"--\}\}")),
    "Liquid value": Code("atom", rf"\{{%-?\s*+(?:link|post_url|url|static|trans|translate|t)\s{_IN_BRACES}(?<=%)\}}"),
    "Liquid or Jinja statement": Code("break", rf"\{{%{_IN_BRACES}(?<=%)\}}"),
    "Handlebars or Go statement": Code("break", rf"\{{\{{[-~]?\s*+(?:[#/^]|{_CONTROL}){_IN_BRACES}\}}\}}"),
    # In an ICU message, the outer braces of `other {{name}}` are a branch.
    "value or shortcode": Code("atom", rf"(?<!\bother )(?<!\bone )\{{\{{(?:</(?=[\w-]++ *>\}}))?{_IN_BRACES}\}}\}}"),
    "PHP value": Code("atom", rf"<\?(?:=|php\s++(?:echo|print)\b){_PHP}"),
    "PHP": Code("break", rf"<\?php\b{_PHP}|" + enclosed(r"<\?\s", r"\?>")),
    "ERB, EJS or JSP value": Code("atom", "(?=<%=)" + enclosed("<%", "%>")),
    "ERB, EJS or JSP": Code("break", enclosed("<%", "%>")),
}
IN_HTML = IN_ANY_PAGE | {
    "expression language or Smarty": Code("atom", rf"(?:\$\{{|\{{\$){_IN_BRACES}\}}"),
    "Svelte or Smarty statement": Code("break", rf"\{{[#:/]?(?:if|else|elseif|each|foreach)\b{_IN_BRACES}\}}"),
    "Blade value": Code("atom", enclosed(r"\{!!", r"!!\}")),
    "Blade's PHP": Code("break", enclosed(r"@php\b", "@endphp")),
    "Razor comment": Code("aside", enclosed(r"@\*", r"\*@")),
    "Razor code": Code("break", rf"@\{{{_IN_BRACES}\}}|(?<![^\n])@(?:model|using|page|inject|inherits) .*"),
    "else between braces": Code("break", rf"\}}\s*+@?else(?: if ?{_ARGUMENTS})?\s*+\{{"),
    "directive": Code("break", rf"{_AT}(?:(?:{_DIRECTIVES}) ?{_ARGUMENTS}(?:\s*+\{{(?![{{!%]))?|else\b|end[a-z]+)"),
    "Razor value, or a mention": Code("atom", rf"{_AT}(?:[A-Za-z_]\w*+(?:\.\w++|{_ARGUMENTS})*+|{_ARGUMENTS})"),
}

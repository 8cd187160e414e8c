"""A YAML string keeps its style. Where its translation cannot, it goes in double quotes, which hold anything."""

import json
import re

import yaml

STRING = "tag:yaml.org,2002:str"
UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_RESOLVER = yaml.resolver.Resolver()
_NOT_PLAIN = re.compile(r"""\A[-?:,\[\]{}#&*!|>'"%@`\s]|:\s|\s#|[:\s]\Z|[\n\t]""")
# Loaders disagree on what these are, and Ruby's reads a number with commas or a word in any case.
_MAY_BE_NO_STRING = re.compile(r"(?i:y|n|yes|no|on|off|true|false|null|~|=|<<|[-+.\d][-+.,:_\deEox]*+|)")


def is_string(plain: str) -> bool:
    return bool(_RESOLVER.resolve(yaml.ScalarNode, plain, (True, False)) == STRING)


def inline(text: str, style: str | None, is_in_flow: bool) -> str:
    if style == '"' or "\n" in text or UNPRINTABLE.search(text):
        return double_quoted(text)
    if style == "'":
        return "'" + text.replace("'", "''") + "'"
    is_unsafe = _NOT_PLAIN.search(text) or (is_in_flow and re.search(r"[,\[\]{}:?]", text))
    return double_quoted(text) if is_unsafe or _MAY_BE_NO_STRING.fullmatch(text) or not is_string(text) else text


def double_quoted(text: str) -> str:
    """TOML reads it too."""
    return UNPRINTABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", json.dumps(text, ensure_ascii=False))

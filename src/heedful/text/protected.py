"""What must come through a translation to the byte, as a table of named rules."""

import re
from collections.abc import Sequence
from typing import NamedTuple


class Rule(NamedTuple):
    name: str
    pattern: str  # with no capturing group
    example: str  # is protected whole, by this rule
    traps: Sequence[str] = ()  # texts in which this rule finds nothing


PRINTF = r"%(?:\d+\$|\(\w+\))?[-+#0']*(?:\d+|\*)?(?:\.(?:\d+|\*))?(?:hh|ll|[hlLqjzt])?[diouxXeEfFgGaAcspr@]"
_NAME = r"[\w.@%~+-]{0,200}[\w%~+-]"
_URL_END = r"""(?:[^\s<>"“”„«»()]|\([^\s()]{0,200}\))*(?<![.,;:!?'’\]}])"""
_FILE = r"[\w*][\w.*-]{0,100}\.[a-z][a-z0-9]{1,4}\b"
_WINDOWS_NAME = rf"{_NAME}(?:(?: [\w()]{{1,30}}){{1,3}}(?=\\))?"  # only a folder's may have spaces
_PICTURE = "\u2190-\u21ff\u2300-\u23ff\u2460-\u27bf\u2900-\u2bff\U0001f000-\U0001faff"
_JOINERS = "\u200d\ufe0e\ufe0f\u20e3\U000e0020-\U000e007f"
EMOJI = re.compile(f"(?:[{_PICTURE}]|[#*\\d](?=\ufe0f?\u20e3))[{_PICTURE}{_JOINERS}]*")

# A program fills these in or reads them, so a source and its translation are also compared by them.
PLACEHOLDER_RULES = [
    Rule("percent sign", "%%", "%%"),
    Rule("printf", rf"(?<!\d){PRINTF}|{PRINTF}(?![A-Za-z])", "%1$-8.2f", ["20%ig", "50% off"]),
    Rule("Qt argument", r"(?:(?<!\d)|(?<=%\d))%\d+", "%1", ["7%2"]),
    Rule("double braces", r"\{\{[^{}]{1,100}\}\}", "{{ user.name }}"),
    Rule("braces", r"[$%]?\{[\w.\[\]-]{0,100}(?:[!:][^{}]{0,30})?\}", "{price:.2f}", ["{one file}"]),
    Rule("environment variable", r"\$[A-Z_][A-Z0-9_]+", "$HOME", ["$20"]),
    Rule("tag", r"</?[A-Za-z][\w:.-]*(?:\s[^<>]{0,500})?/?>", "<br/>", ["a < b > c"]),
]
# Where several match at one place, the first wins.
RULES = [
    Rule("code", r"``[^\n]{1,500}?``|`[^`\n]{1,500}`", "`git add`", ["it`s\nJo`s"]),
    Rule("URL", rf"\b(?:[A-Za-z][\w+.-]{{1,20}}://|mailto:|www\.){_URL_END}", "https://example.org/a_(b)?c=1"),
    Rule("e-mail address", r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+", "a.b+c@example.org", ["2@3"]),
    Rule("Unix path", rf"(?<![\w/<])(?:~|\.{{1,2}}|\$\w+)?(?:/{_NAME})+/?(?<!/s)", "~/bin/", ["and/or", "%d/s"]),
    Rule("Windows path", rf"(?:\b[A-Za-z]:|\\|%\w+%)(?:\\{_WINDOWS_NAME})+\\?", r"C:\Program Files\a.exe"),
    Rule("Windows variable", "%[A-Z_]{2,}%", "%PATH%", ["%s%%"]),
    Rule("file name", rf"(?<![\w/.-])(?:[\w.*-]{{1,100}}/){{0,30}}{_FILE}(?:/[^\s<>\"]*[\w/])?", "src/*.py", ["e.g."]),
    Rule("triple braces", r"\{\{\{[^{}]{1,200}\}\}\}", "{{{ body }}}"),
    Rule("template statement", r"\{%[^{}]{1,200}%\}", "{% if user %}"),
    Rule("shell expansion", r"\$\{[^{}]{1,200}\}|\$\([^()\n]{1,100}\)", "${name:-a guest}"),
    Rule("ICU argument", r"\{\s*\w+\s*(?:,\s*\w+\s*(?:,[^{}]{1,100})?)?\}", "{day, date}", ["{n, plural, one {a b}}"]),
    Rule("Ruby reference", r"%<\w+>\w", "%<count>d"),
    Rule("Apple plural", r"%#@\w+@", "%#@files@"),
    *PLACEHOLDER_RULES,
    Rule("name with spaces", r"\{[\w.-]{1,30}(?: [\w.-]{1,30}){1,3}\}|%\([\w ]{1,50}\)[a-z]", "%(first name)s"),
    Rule("percent code", r"(?<!\d)%L?(?:[A-Za-z]|\d+)\b", "%Y", ["5%Y", "%Year"]),
    Rule("dollar variable", r"\$[A-Za-z_]\w*(?:\([\w.:-]+\))?|\$@", "$t(menu.open)", ["$5"]),
    Rule("named position", r"%\w+\$@?", "%name$@"),
    Rule("entity", r"&(?:\w{2,10}|#\d{1,7}|#x[\da-fA-F]{1,6});", "&nbsp;", ["R&D;"]),
    Rule("escape", r"\\[nrt]", r"\n"),
    Rule("option", r"(?<![\w-])--[a-z][\w-]*", "--dry-run", ["yes--and no"]),
    Rule("snake case", r"(?<!\w)[^\W_]*(?:_+[^\W_]+){1,}_*(?<=\w)(?:\(\))?", "read_file()", ["sign: ____"]),
    Rule("emoji", EMOJI.pattern, "👩\u200d💻", ["#1"]),
]
PROTECTED = re.compile("|".join(rule.pattern for rule in RULES))
# Most sentences hold none, and this says so much sooner. It must let every rule's text through.
MAY_HOLD_ONE = re.compile(r"[`/@\\%{$<&_\u2190-\U000fffff]|\w\.\w\w|--\w|mailto:")

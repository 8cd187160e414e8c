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
_DATE_FIELD = r"(?>y{2,4}|Y{2,4}|M{1,4}|L{3,4}|Do|d{1,4}|D{1,4}|E{3,4}|HH?|hh?|mm|ss|S{3}|z{3,4})"
_SURE_DATE_FIELD = (
    r"(?>yyyy|YYYY|MMMM?|EEEE?|dddd|[Hh]{1,2}:mm|mm:ss|(?:MM|mm)(?=[-/.](?:dd?|DD?|yy|YY)\b)|(?<=[dD][-/.])(?:MM|mm))"
)
_DATE_GAP = r"(?:'?T'?|[-/.:,]?+ ?+)"
_DATE = rf"(?:{_DATE_FIELD}{_DATE_GAP}){{0,4}}{_SURE_DATE_FIELD}(?:{_DATE_GAP}{_DATE_FIELD}){{0,8}}(?:(?<=mm|ss) [aA])?"
_SUBTYPES = (
    "json|xml|pdf|zip|octet-stream|form-data|html|css|csv|plain|javascript|markdown|png|jpeg|gif|webp|mpeg|mp4|ogg"
)
_PICTURE = "\u2190-\u21ff\u2300-\u23ff\u2460-\u27bf\u2900-\u2bff\U0001f000-\U0001faff"
_JOINERS = "\u200d\ufe0e\ufe0f\u20e3\U000e0020-\U000e007f"
EMOJI = f"(?:[{_PICTURE}]|[#*\\d](?=\ufe0f?\u20e3))[{_PICTURE}{_JOINERS}]*"
EMOTICON = r"(?<!\S)[:;]-?(?:[()]|D)(?![^\s.,!?])"

# A program fills these in or reads them, so a source and its translation are also compared by them.
PLACEHOLDER_RULES = [
    Rule("percent sign", "%%", "%%"),
    Rule("printf", rf"(?<!\d){PRINTF}|{PRINTF}(?![A-Za-z])", "%1$-8.2f", ["20%ig", "50% off"]),
    Rule("Qt argument", r"(?:(?<!\d)|(?<=%\d))%\d+", "%1", ["7%2"]),
    Rule("double braces", r"\{\{[^{}]{1,100}\}\}", "{{ user.name }}"),
    Rule("braces", r"[$%]?\{[\w.\[\]-]{0,100}(?:[!:][^{}]{0,30})?\}", "{price:.2f}", ["{one file}"]),
    Rule("environment variable", r"\$[A-Z_][A-Z0-9_]+", "$HOME", ["$20"]),
    Rule(
        "Ruby reference", r"%[-+#0]?\d{0,3}(?:\.\d{1,3})?<\w{1,100}>[-+#0]?\d{0,3}(?:\.\d{1,3})?[A-Za-z]", "%<sum>.2f"
    ),
    Rule("linked message", r"(?<!\w)@(?:\.\w{1,20})?:(?:[\w-]++(?:\.[\w-]++)*+|\([\w.-]++\))", "@:nav.home", ["a@:b"]),
    Rule(
        "colon name",
        r"""(?<![^\s(\["'“‘„«>#$/|-]):[A-Za-z][A-Za-z\d_]++(?!\w)""",
        ":name",
        ["Note:this", "at 10:30", "std::vector", "fun :D", "Attention : le", "ratio (a):bc"],
    ),
    Rule("Weblate's stand-in", r"\[X\d{1,6}X\]", "[X10X]", ["[X]"]),
    Rule("tag", r"</?[A-Za-z][\w:.-]*(?:\s[^<>]{0,500})?/?>", "<br/>", ["a < b > c"]),
]
# Where several match at one place, the first wins.
RULES = [
    Rule("code", r"``[^\n]{1,500}?``|`[^`\n]{1,500}`", "`git add`", ["it`s\nJo`s"]),
    Rule("URL", rf"\b(?:[A-Za-z][\w+.-]{{1,20}}://|mailto:|www\.){_URL_END}", "https://example.org/a_(b)?c=1"),
    Rule(
        "data URI",
        r"""\bdata:(?:\w{1,30}/[\w.+-]{1,80}+|(?=;))[\w;=-]{0,80}+,[^\s"<>)]+(?<![.,;:!?'])""",
        "data:image/png;base64,AA==",
        ["data:a,b"],
    ),
    Rule(
        "media type",
        rf"\b(?:application|audio|font|image|multipart|text|video)/(?:(?:x-|vnd\.|svg\+)[\w.+-]*\w|(?:{_SUBTYPES})\b|\*)",
        "image/svg+xml",
        ["audio/video", "text/image-based"],
    ),
    Rule("e-mail address", r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+", "a.b+c@example.org", ["2@3"]),
    Rule("Unix path", rf"(?<![\w/<])(?:~|\.{{1,2}}|\$\w+)?(?:/{_NAME})+/?(?<!/s)", "~/bin/", ["and/or", "%d/s"]),
    Rule("Windows path", rf"(?:\b[A-Za-z]:|\\|%\w+%)(?:\\{_WINDOWS_NAME})+\\?", r"C:\Program Files\a.exe"),
    Rule("Windows variable", "%[A-Z_]{2,}%", "%PATH%", ["%s%%"]),
    Rule("file name", rf"(?<![\w/.-])(?:[\w.*-]{{1,100}}/){{0,30}}{_FILE}(?:/[^\s<>\"]*[\w/])?", "src/*.py", ["e.g."]),
    Rule(
        "quoted syntax", r"(?<![\w'])'(?:\{[^{}']{1,100}\}|[{}<#|]{1,2})'(?![\w'])", "'{name}'", ["l'{a}'", "''{0}''"]
    ),
    Rule("literal", r"\{ ?'[^'{}]{1,100}' ?\}", "{'@'}"),
    Rule("Fluent reference", r"\{ ?[$-][\w.-]{1,100} ?\}", "{ $name }"),
    Rule("nested key", r"\$t\([^()\n]{1,200}\)", '$t(item, {"count": {{n}} })'),
    Rule("name between dollars", r"\$[A-Za-z_]\w{0,100}\$", "$user$", ["$5 or $6"]),
    Rule("triple braces", r"\{\{\{[^{}]{1,200}\}\}\}", "{{{ body }}}"),
    Rule("declaration", r"<\?[^<>]{1,500}\?>|<![A-Z]{4,8} [^<>]{1,500}[>\[]", '<?xml version="1.0"?>', ["<!Hello>"]),
    Rule("template statement", r"\{%[^{}]{1,200}%\}", "{% if user %}"),
    Rule("shell expansion", r"\$\{[^{}]{1,200}\}|\$\([^()\n]{1,100}\)", "${name:-a guest}"),
    Rule("ICU argument", r"\{\s*\w+\s*(?:,\s*\w+\s*(?:,[^{}]{1,100})?)?\}", "{day, date}", ["{n, plural, one {a b}}"]),
    Rule("Apple plural", r"%#@\w+@", "%#@files@"),
    *PLACEHOLDER_RULES,
    Rule("name with spaces", r"\{[\w.-]{1,30}(?: [\w.-]{1,30}){1,3}\}|%\([\w ]{1,50}\)[a-z]", "%(first name)s"),
    Rule("percent code", r"(?<!\d)%L?(?:[A-Za-z]|\d+)\b", "%Y", ["5%Y", "%Year"]),
    Rule("dollar variable", r"\$[A-Za-z_]\w*+(?:\([\w.:-]{1,200}\))?|\$@", "$user", ["$5"]),
    Rule(
        "numbered argument",
        r"(?<![A-Z])\$[1-9](?![\w]|[.,]\d| ?[mbt]r?illion)",
        "$1",
        ["$15", "$1.50", "$1 million", "US$1"],
    ),
    Rule("named position", r"%\w+\$@?", "%name$@"),
    Rule("entity", r"&(?:\w{2,10}|#\d{1,7}|#x[\da-fA-F]{1,6});", "&nbsp;", ["R&D;"]),
    Rule("escape", r"\\[nrt]", r"\n"),
    Rule("option", r"(?<![\w-])--[a-z][\w-]*", "--dry-run", ["yes--and no"]),
    Rule("snake case", r"(?<!\w)[^\W_]*(?:_+[^\W_]+){1,}_*(?<=\w)(?:\(\))?", "read_file()", ["sign: ____"]),
    Rule(
        "date pattern", rf"(?<![\w'’]){_DATE}(?![\w'’])", "MMM d, yyyy h:mm a", ["5 mm/day", "Hmmm, a", "the MD", "ss"]
    ),
    Rule("UUID", r"\b[\da-fA-F]{8}(?:-[\da-fA-F]{4}){3}-[\da-fA-F]{12}\b", "123e4567-e89b-12d3-a456-426614174000"),
    Rule(
        "hash",
        r"\b(?=\d*+[a-fA-F])(?=[a-fA-F]*+\d)(?!\d++\w\b)[\da-fA-F]{7,}+\b",
        "da39a3e",
        ["effaced", "1234567", "100000e"],
    ),
    Rule("values to choose from", r"[(\[{](?:[\w-]{1,40}+\|){1,40}[\w-]{1,40}+[)\]}]", "(on|off)", ["(a | b)"]),
    Rule("pipe", r"\|++", "|"),
    Rule("clause", r"(?<![\w.])\d++(?:\.\d++)*+(?:\([a-z\d]{1,4}\)){2,}+", "4.2(a)(ii)", ["4.2(a)", "5 (a)(b)"]),
    Rule(
        "registration number",
        r"(?<![\w.])\d{1,3}(?:\.\d{3})++(?:/\d{2,4}(?:-\d\d)?|-\d\d?)(?![\w]|[.,]\d)",
        "123.456.789-00",
        ["1.000-2.000", "1.000-1500"],
    ),
    Rule("blank", "_{3,}+", "______"),
    Rule("mention or hashtag", r"(?<![^\s(])[@#][^\W\d_]\w{2,}+(?![@(])", "@maria", ["C#", "#1", "a@bcd", "#th"]),
    Rule("emoticon", EMOTICON, ":-)", ["(see:)", "a :Do"]),
    Rule("emoji", EMOJI, "👩\u200d💻", ["#1"]),
]
ANY_RULE = "|".join(rule.pattern for rule in RULES)  # it takes milliseconds to compile, so its users do that
# Most sentences hold none, and this says so much sooner. It must let every rule's text through.
_SIGNS = r"`/@\\{$<&_|\u20e3"
_FIRST_SYMBOL = "\u2190"  # all from here on are signs too, but so large a class takes 7 ms to compile
_CLUES = r"%.:;#'\dyYMEd-"
_AT_A_CLUE = {  # each holds just after a sign or a clue, since a search skips to such characters quickly
    "sign": f"(?<![{_CLUES}])",
    "placeholder": r"(?<=%)(?![\s),;]|\.(?![\d*]))",
    "file name or address": r"(?<=\w\.)\w\w|(?<=mailto:)",
    "option": r"(?<=-)-\w",
    "colon name or data URI": "(?<=:)[A-Za-z;]",
    "clause": r"(?<=\d)\(",
    "registration number": r"(?<=\.\d{3}-)\d",
    "hashtag": r"(?<=#)\w",
    "emoticon": "(?<=[:;])[-()D]",
    "quoted syntax": "(?<=')[}#]",
    "hash": r"(?<=\d)[a-fA-F]|(?<=[a-f]\d)|(?<=[A-F]{3}\d)|(?<=[A-F]\d)\d",
    "Weblate's stand-in": r"(?<=\[X\d)",
    "date pattern": "(?<=yy|YY|MM|EE)|(?<=ddd)|(?<=mm[-.])|(?<=[dD][-.])mm",
}
_SIGN_OR_CLUE = re.compile(rf"[{_SIGNS}{_CLUES}](?:{'|'.join(_AT_A_CLUE.values())})")


def may_hold_one(text: str) -> bool:
    return bool(_SIGN_OR_CLUE.search(text)) or (not text.isascii() and max(text) >= _FIRST_SYMBOL)

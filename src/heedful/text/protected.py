"""What must come through a translation to the byte."""

import re

from heedful.text.placeholders import PLACEHOLDER

_PICTURE = "\u2190-\u21ff\u2300-\u23ff\u2460-\u27bf\u2900-\u2bff\U0001f000-\U0001faff"
_JOINERS = "\u200d\ufe0e\ufe0f\u20e3\U000e0020-\U000e007f"
EMOJI = re.compile(f"(?:[{_PICTURE}]|[#*\\d](?=\ufe0f?\u20e3))[{_PICTURE}{_JOINERS}]*")
_NAME = r"[\w.@%~+-]{0,200}[\w%~+-]"
_END = r"""(?:[^\s<>"“”„«»()]|\([^\s()]{0,200}\))*(?<![.,;:!?'’\]}])"""
PROTECTED = re.compile(
    "|".join(
        [
            r"``[^\n]{1,500}?``|`[^`\n]{1,500}`",
            rf"\b(?:[A-Za-z][\w+.-]{{1,20}}://|mailto:|www\.){_END}",
            r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+",
            rf"(?<![\w/<])(?:~|\.{{1,2}}|\$\w+)?(?:/{_NAME})+/?(?<!/s)",  # /usr/bin, but not and/or
            rf"(?:\b[A-Za-z]:|\\|%\w+%)(?:\\{_NAME}(?:(?: [\w()]{{1,30}}){{1,3}}(?=\\))?)+\\?|%[A-Z_]{{2,}}%",
            r"(?<![\w/.-])(?:[\w.*-]{1,100}/){0,30}[\w*][\w.*-]{0,100}\.[a-z][a-z0-9]{1,4}\b(?:/[^\s<>\"]*[\w/])?",
            r"\{\{\{[^{}]{1,200}\}\}\}|\{%[^{}]{1,200}%\}|\$\{[^{}]{1,200}\}|\$\([^()\n]{1,100}\)",
            r"\{\s*\w+\s*(?:,\s*\w+\s*(?:,[^{}]{1,100})?)?\}",  # ICU, without branches
            r"%<\w+>\w|%#@\w+@",  # Ruby's and Apple's
            PLACEHOLDER.pattern,
            r"\{[\w.-]{1,30}(?: [\w.-]{1,30}){1,3}\}|%\([\w ]{1,50}\)[a-z]|(?<!\d)%L?(?:[A-Za-z]|\d+)\b",
            r"\$[A-Za-z_]\w*(?:\([\w.:-]+\))?|\$@|%\w+\$@?|&(?:\w{2,10}|#\d{1,7}|#x[\da-fA-F]{1,6});|\\[nrt]",
            r"(?<![\w-])--[a-z][\w-]*|(?<!\w)[^\W_]*(?:_+[^\W_]+){1,}_*(?<=\w)(?:\(\))?",  # --option, snake_case
            EMOJI.pattern,
        ]
    )
)
MAY_HOLD_ONE = re.compile(r"[`/@\\%{$<&_\u2190-\U000fffff]|\w\.\w\w|--\w|mailto:")

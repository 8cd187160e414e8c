"""How often the language of a line is found, and how often a line is wrongly said to be in another."""

import argparse
from collections import Counter
from pathlib import Path

from common import save

from heedful.text.detection import detect, other_language, same_language


def is_right(language: str, found: str | None) -> bool:
    """The two scripts of Chinese count as two languages."""
    return found == language or (found is not None and "-" not in language and same_language(language, found))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lines", type=Path, help="a language's code, a tab and a sentence on each line, as from FLORES")
    rows = [line.split("\t") for line in parser.parse_args().lines.read_text(encoding="utf-8").splitlines()]
    mistakes = Counter(f"{code} as {found}" for code, text in rows if not is_right(code, found := detect(text)))
    foreign = [text for code, text in rows if code != "en"]
    results = {
        "lines": len(rows),
        "languages": len({code for code, _ in rows}),
        "right": round(1 - mistakes.total() / len(rows), 4),
        "mistakes": dict(mistakes.most_common()),
        "false_alarms": sum(bool(other_language(text, code)) for code, text in rows),
        "noticed_if_given_as_english": round(sum(bool(other_language(t, "en")) for t in foreign) / len(foreign), 4),
    }
    print(results)
    save("detection", results)


if __name__ == "__main__":
    main()

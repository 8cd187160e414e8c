"""How often the check of units objects to human translations, how many swapped units it finds, and what the
glossary takes for a term's plural. No model is needed."""

import argparse
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from common import save

from heedful.core.languages import base_language
from heedful.text import numbers, units
from heedful.text.glossary import Glossary
from heedful.text.unit_names import spelling_for

DATA_HELP = (
    "a folder with flores/ (devtest.en, devtest.pt, languages.tsv) and wmt/ (newstest2014.en-de.en and so on) from "
    "https://github.com/Helsinki-NLP/OPUS-MT-testsets, and treebank/test.mrg: trees from https://github.com/UCDenver-ccp/CRAFT"
)
SWAPS = {"mile": "length-kilometer", "foot": "length-meter", "kilometer": "length-mile", "dollar": "EUR", "EUR": "USD"}


def lines(path: Path) -> list[str]:
    return path.read_text(encoding="utf-8").splitlines()


def corpora(data: Path, year: str) -> Iterator[tuple[str, str, list[tuple[str, str]]]]:
    for language in ("de", "fr"):
        sides = (lines(data / f"wmt/newstest{year}.en-{language}.{side}") for side in ("en", language))
        yield f"newstest{year}", language, list(zip(*sides, strict=True))
    english = lines(data / "flores/devtest.en")
    yield "FLORES", "pt", list(zip(english, lines(data / "flores/devtest.pt"), strict=True))
    others = defaultdict(list)
    for line in lines(data / "flores/languages.tsv"):
        code, text = line.split("\t")
        others[code].append(text)
    for code, texts in others.items():
        if code != "en":
            yield "FLORES, every twentieth line", base_language(code), list(zip(english[::20], texts, strict=True))


def check_units(data: Path, year: str, show: bool) -> dict[str, Counter[str]]:
    """Both ways. A translator who converts changes the number too, and that is the number check's to report."""
    counts = defaultdict(Counter)
    for name, language, pairs in corpora(data, year):
        for pair in pairs:
            for (source, target), languages in [(pair, ("en", language)), (pair[::-1], (language, "en"))]:
                counts[name]["pairs"] += 1
                if changes := units.compare(source, target, *languages).changes:
                    is_converted = bool(numbers.changed_numbers(source, target))
                    counts[name]["alarms_with_another_number" if is_converted else "alarms"] += 1
                    if show and not is_converted:
                        print(*languages, *changes, source, target, sep="\n  ")
                elif swapped := with_another_unit(target, languages[1]):
                    counts[name]["swapped"] += 1
                    counts[name]["swaps_found"] += bool(units.compare(source, swapped, *languages).changes)
    return dict(counts)


def with_another_unit(text: str, language: str) -> str | None:
    for mention in units.mentions(text, language):
        if mention.number and mention.name.family in SWAPS:
            return text[: mention.start] + spelling_for(SWAPS[mention.name.family], 5, language) + text[mention.end :]
    return None


def check_terms(data: Path) -> Counter[str]:
    """Every singular noun of the test trees is a term. The treebank's tags say what each inflected hit is."""
    tagged = re.findall(r"\(([A-Z]+) ([a-z]+)\)", (data / "treebank/test.mrg").read_text())
    glossary = Glossary({word: "term" for tag, word in tagged if tag == "NN"})
    return Counter(tag for tag, word in tagged if any(term.inflects for term in glossary.find(word, "en")))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help=DATA_HELP)
    parser.add_argument("--year", default="2014", help="of the news test sets. The check was tuned on 2013")
    parser.add_argument("--show", action="store_true", help="print each alarm")
    arguments = parser.parse_args()
    results = {
        "units": check_units(arguments.data, arguments.year, arguments.show),
        "inflected_hits": check_terms(arguments.data),
    }
    print(results)
    save("meaning", results)

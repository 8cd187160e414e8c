"""Whether the words that the page marks deserve it: how often a person's translation lacks them, and the others.

A word that the reference lacks may still be right. Mozilla's en-pt must be installed.
"""

import argparse
import re
from pathlib import Path

from common import machine, save
from confidence import Pairs, parallel

from heedful import Translator
from heedful.decoding.runner import in_order
from heedful.text.scripts import link_words
from heedful.translation.doubts import DOUBTFUL_WORD, doubtful_words


def report(translator: Translator, pairs: Pairs, least: float) -> dict[str, float]:
    route, results = translator.guide({}).given(), translator.translate([pair[0] for pair in pairs])
    sentences = [(each, pair[1]) for result, pair in zip(results, pairs, strict=True) for each in result.sentences]
    marks = in_order(doubtful_words(sentence, route, least) for sentence, _ in sentences)
    lacking: dict[bool, list[bool]] = {True: [], False: []}
    for (sentence, reference), marked in zip(sentences, marks, strict=True):
        known = set(re.findall(r"\w+", reference.casefold()))
        for place, word in enumerate(link_words(sentence.text.casefold())):
            lacking[place in marked].append(not known.issuperset(re.findall(r"\w+", word)))
    return {
        "share marked": round(len(lacking[True]) / sum(map(len, lacking.values())), 3),
        "marked, and not in the reference": round(sum(lacking[True]) / len(lacking[True]), 3),
        "unmarked, and not in the reference": round(sum(lacking[False]) / len(lacking[False]), 3),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("flores", type=Path, help="a folder with FLORES's devtest.en and .pt, and tico19.en and .pt")
    parser.add_argument("--tune", action="store_true", help="try some thresholds on TICO-19")
    given, translator = parser.parse_args(), Translator.load(source="en", target="pt", threads=1)
    if given.tune:
        tico = parallel(given.flores / "tico19.en", given.flores / "tico19.pt")[::5]
        print(*((least, report(translator, tico, least)) for least in (0.4, 0.5, 0.6, 0.7, 0.8)), sep="\n")
        return
    result = report(translator, parallel(given.flores / "devtest.en", given.flores / "devtest.pt"), DOUBTFUL_WORD)
    print(result)
    save("doubts", {"machine": machine(), "FLORES, tiny en-pt": result})


if __name__ == "__main__":
    main()

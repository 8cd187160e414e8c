"""Whether confidence is worth reading: how many of the worst tenth by chrF lie in the least confident fifth.

1 is chance, and 5 is the most. Mozilla's en-pt must be installed.
With --fit, which needs pt-en too, it prints new weights from the dev sets.
"""

import argparse
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from common import WMT_HELP, machine, save
from memory_data import split
from sacrebleu import CHRF

from heedful import Translator
from heedful.core.results import Translation
from heedful.formats.appraisal import DOUBTFUL
from heedful.translation.confidence import confidence_in, signs_of

USABLE = 40  # chrF
Pairs = Sequence[Sequence[str]]


def parallel(source: Path, target: Path) -> Pairs:
    return list(zip(source.read_text("utf-8").splitlines(), target.read_text("utf-8").splitlines(), strict=True))


def judged(translator: Translator, pairs: Pairs, **options: Any) -> tuple[list[Translation], np.ndarray]:
    results, metric = translator.translate([pair[0] for pair in pairs], **options), CHRF()
    kept = [(result, pair[1]) for result, pair in zip(results, pairs, strict=True) if result.sentences]
    return [result for result, _ in kept], np.array([metric.sentence_score(r.text, [ref]).score for r, ref in kept])


def lift(trust: Sequence[float] | np.ndarray, chrf: np.ndarray) -> float:
    worst, doubted = np.argsort(chrf, kind="stable")[: len(chrf) // 10], np.argsort(trust)[: len(chrf) // 5]
    return round(5 * np.isin(worst, doubted).mean(), 2)


def report(translator: Translator, pairs: Pairs, **options: Any) -> dict[str, Any]:
    results, chrf = judged(translator, pairs, **options)
    confidence = np.array([min(each.confidence for each in result.sentences) for result in results])
    sentences, leg = [each for result in results for each in result.sentences], translator.guide({}).given().legs[0]
    is_alone = np.array([len(result.sentences) == 1 for result in results])
    start = time.process_time()
    for each in sentences * 20:
        confidence_in(each.source, each.text, each.score, each.tokens, leg)
    seconds = (time.process_time() - start) / 20
    return {
        "texts": len(results),
        "texts of one sentence": int(is_alone.sum()),
        "lift": lift(confidence, chrf),
        "lift among texts of one sentence": lift(confidence[is_alone], chrf[is_alone]),
        "lift by length alone": lift([len(result.text) for result in results], chrf),
        "lift by score alone": lift([min(each.score for each in result.sentences) for result in results], chrf),
        "chrF by fifths": [round(part.mean(), 1) for part in np.array_split(chrf[np.argsort(confidence)], 5)],
        "share doubtful": round((confidence < DOUBTFUL).mean(), 2),
        "microseconds a token": round(1e6 * seconds / sum(each.tokens + 1 for each in sentences), 3),
    }


def regression(signs: np.ndarray, is_good: np.ndarray) -> np.ndarray:
    weights = np.zeros(signs.shape[1])
    for _ in range(20):  # Newton's method
        chance = 1 / (1 + np.exp(-signs @ weights))
        weights += np.linalg.solve(signs.T * (chance * (1 - chance)) @ signs, signs.T @ (is_good - chance))
    return weights


def fit(*sets: tuple[Translator, Pairs, dict[str, Any]]) -> dict[str, Any]:
    """The order is learnt within each set, or it would mostly tell labels from prose. The scale is learnt from all."""
    rows = []
    for number, (translator, pairs, options) in enumerate(sets):
        leg = translator.guide({}).given().legs[0]
        results, chrfs = judged(translator, pairs, **options)
        for result, chrf, is_better in zip(results, chrfs, chrfs > np.percentile(chrfs, 20), strict=True):
            if len(result.sentences) == 1 and (each := result.sentences[0]).tokens:
                signs = signs_of(each.source, each.text, each.score, each.tokens, leg)
                rows.append((signs, np.eye(len(sets))[number], each.origin == "steered", is_better, chrf >= USABLE))
    table, of_set, is_steered, is_better, is_usable = map(np.array, zip(*rows, strict=True))
    order = regression(np.hstack([table, of_set]), is_better)[: table.shape[1]]
    scale, *shifts = regression(np.c_[table @ order, np.ones(len(rows)), is_steered], is_usable)
    return {"WEIGHTS": (scale * order).round(2).tolist(), "BIAS, IF_STEERED": np.round(shifts, 2).tolist()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("flores", type=Path, help="a folder with FLORES's devtest.en and .pt, and tico19.en and .pt")
    parser.add_argument("catalogues", type=Path, help="a folder with gimp_pt_BR.mo and inkscape_pt_BR.mo")
    parser.add_argument("wmt", type=Path, help=WMT_HELP)
    parser.add_argument("--fit", action="store_true")
    given = parser.parse_args()
    tiny = Translator.load(source="en", target="pt", threads=1)
    t5 = Translator.load("google-t5/t5-small", source="en", target="de", threads=1)

    def news(year: int) -> Pairs:
        return parallel(given.wmt / f"newstest{year}.en-de.en", given.wmt / f"newstest{year}.en-de.de")

    if given.fit:
        tico = parallel(given.flores / "tico19.en", given.flores / "tico19.pt")
        gimp = split(given.catalogues / "gimp_pt_BR.mo", "pt", dev=1500, test=500)
        back, steered = Translator.load(source="pt", target="en", threads=1), [unit[:2] for unit in gimp.memory]
        prose = [(tiny, tico), (back, [pair[::-1] for pair in tico]), (t5, news(2013)[::6])]
        print(fit(*((*each, {}) for each in prose), (tiny, gimp.dev, {}), (tiny, gimp.dev, {"memory": steered})))
        return
    inkscape = split(given.catalogues / "inkscape_pt_BR.mo", "pt", dev=0, test=2000)
    results = {
        "FLORES, tiny en-pt": report(tiny, parallel(given.flores / "devtest.en", given.flores / "devtest.pt")),
        "Inkscape, tiny en-pt": report(tiny, inkscape.test),
        "Inkscape, steered": report(tiny, inkscape.test, memory=[unit[:2] for unit in inkscape.memory]),
        "newstest2014, t5-small": report(t5, news(2014)[::3]),
    }
    print(*results.items(), sep="\n")
    save("confidence", {"machine": machine(), **results})


if __name__ == "__main__":
    main()

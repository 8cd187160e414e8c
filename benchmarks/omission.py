"""How well the omission check finds a reference with a run of a third of its words cut out, beside length alone.

Each threshold is the highest that finds 80% of the cuts in newstest2013 en-de, and is then applied to newstest2014.
"""

import argparse
import random
from pathlib import Path

import numpy as np
from common import WMT_HELP, save

from heedful import Translator
from heedful.decoding.runner import Job, in_order
from heedful.decoding.search import attention_along
from heedful.formats.lines import read_lines
from heedful.text import checks
from heedful.translation.alignment.links import between_words, span_membership
from heedful.translation.leg import Leg
from heedful.translation.pipeline.prompt import build_prompt


def signs(leg: Leg, source: str, target: str) -> Job[tuple[float, float, bool]]:
    """As the check sees a translation, but for a given one. The last says if the quick check would look closer."""
    prompt = build_prompt(source, [], [], 0, "same")
    trail = (yield from leg.read(prompt.text, [target], scored=False)).trail
    attention = attention_along(trail, len(trail), 0)
    columns = span_membership(prompt.words, leg.source_spans(prompt.text))
    rows = span_membership(prompt.spans_in(target), leg.target_spans(target))
    weights = between_words(attention, leg.readings, columns, rows).mean(0)
    found = checks.omission_signs(weights, prompt.words_in(prompt.text), prompt.words_in(target), leg.ratio)
    return *found, checks.may_omit(prompt.text, target, leg.received(attention), leg.ratio)


def check(shortness: np.ndarray, neglect: np.ndarray, may_omit: np.ndarray) -> np.ndarray:
    return np.where(may_omit > 0, checks.omission_score(shortness, neglect), -9)


def cut(reference: str, choose: random.Random) -> str:
    words = reference.split()
    count = max(1, round(len(words) / 3))
    first = choose.randint(0, len(words) - count)
    return " ".join(words[:first] + words[first + count :]) or reference


def measure(translator: Translator, data: Path, year: int, target: str, every: int) -> tuple[np.ndarray, np.ndarray]:
    """[sentences, signs], whole and cut. A source too short for the check gets signs that never warn."""
    sides = (list(read_lines(data / f"newstest{year}.en-{target}.{side}"))[::every] for side in ("en", target))
    pairs, choose, (leg,) = (
        list(zip(*sides, strict=True)),
        random.Random(0),
        translator.guide({"source": "en", "target": target}).given().legs,
    )
    both = [*pairs, *((source, cut(reference, choose)) for source, reference in pairs)]
    found = np.array(list(in_order(signs(leg, *pair) for pair in both)))
    found[[len(source.split()) < checks.FEWEST_WORDS for source, _ in both]] = -9
    return found[: len(pairs)], found[len(pairs) :]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help=WMT_HELP)
    parser.add_argument("--every", type=int, default=4, help="use every Nth line")
    arguments, translator, results = parser.parse_args(), Translator.load(target="de"), {}
    scores = {
        "check": check,
        "check with no quick look": lambda shortness, neglect, _: checks.omission_score(shortness, neglect),
        "length alone": lambda shortness, *_: shortness,
    }
    _, tuning = measure(translator, arguments.data, 2013, "de", arguments.every)
    fitted = {name: round(float(np.quantile(score(*tuning.T), 0.2)), 3) for name, score in scores.items()}
    for target in ("de", "fr"):
        test = measure(translator, arguments.data, 2014, target, arguments.every)
        for name, threshold in (fitted | dict.fromkeys(list(scores)[:2], checks.OMISSION_THRESHOLD)).items():
            whole, shortened = (scores[name](*each.T) for each in test)
            results[f"en-{target}, {name}"] = {
                "threshold": threshold,
                "fitted_on_2013": fitted[name],
                "false_alarms": round(100 * float((whole > threshold).mean()), 1),
                "found": round(100 * float((shortened > threshold).mean()), 1),
                "found_at_exactly_5_percent": round(100 * float((shortened > np.quantile(whole, 0.95)).mean()), 1),
            }
    print(results)
    save("omission", {"every": arguments.every} | results)


if __name__ == "__main__":
    main()

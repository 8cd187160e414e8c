"""How well the omission check finds a reference with a run of a third of its words cut out, beside length alone.

Thresholds give 5% false alarms on whole references of newstest2013, and are then applied to newstest2014.
"""

import argparse
import random
from pathlib import Path

import numpy as np
from common import WMT_HELP, save

from heedful import Translator
from heedful.alignment.links import between_words, span_membership
from heedful.careful.bound import BoundModel
from heedful.careful.prompt import build_prompt
from heedful.formats.lines import read_lines
from heedful.search import Scoring, attention_along
from heedful.streaming import Job
from heedful.text import checks


def signs(model: BoundModel, source: str, target: str) -> Job[tuple[float, float]]:
    """As the check sees a translation, but for a given one."""
    jobs, prompt = model.jobs, build_prompt(source, [], [], 0, "same")
    tokens = jobs.target_tokens(0, target)
    reading = Scoring(jobs.source_tokens(0, prompt.text, model.call), tokens, jobs.rules, scored=False)
    yield [reading]
    words, spans = prompt.cut(target)
    columns = span_membership(prompt.words, jobs.source_spans(prompt.text, model.call))
    rows = span_membership(spans, jobs.target_spans(target))
    weights = between_words(attention_along(reading.trail, len(tokens) + 1, 0), model.call.readings, columns, rows)
    source_words, written = [prompt.text[slice(*span)] for span in prompt.words], sum(len(w.text) for w in words)
    return checks.omission_signs(weights.mean(0), source_words, written, model.ratio)


def cut(reference: str, choose: random.Random) -> str:
    words = reference.split()
    count = max(1, round(len(words) / 3))
    first = choose.randint(0, len(words) - count)
    return " ".join(words[:first] + words[first + count :]) or reference


def measure(translator: Translator, data: Path, year: int, target: str, every: int) -> tuple[np.ndarray, np.ndarray]:
    """[sentences, signs], whole and cut. A source too short for the check gets signs that never warn."""
    sides = (list(read_lines(data / f"newstest{year}.en-{target}.{side}"))[::every] for side in ("en", target))
    pairs, choose, model = list(zip(*sides, strict=True)), random.Random(0), translator._model({"target": target})
    both = [*pairs, *((source, cut(reference, choose)) for source, reference in pairs)]
    found = np.array(list(model.jobs.run(translator._backend, model.call, (signs(model, *pair) for pair in both))))
    found[[len(source.split()) < checks.FEWEST_WORDS for source, _ in both]] = -9
    return found[: len(pairs)], found[len(pairs) :]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help=WMT_HELP)
    parser.add_argument("--every", type=int, default=4, help="use every Nth line")
    arguments, translator, results = parser.parse_args(), Translator.load(target="de"), {}
    for target in ("de", "fr"):
        (tuning, _), test = (
            measure(translator, arguments.data, year, target, arguments.every) for year in (2013, 2014)
        )
        for name, score in {"check": checks.omission_score, "length alone": lambda shortness, _: shortness}.items():
            fitted = float(np.quantile(score(*tuning.T), 0.95))
            threshold = checks.OMISSION_THRESHOLD if name == "check" else fitted
            alarms, found = (round(100 * float((score(*each.T) > threshold).mean()), 1) for each in test)
            results[f"en-{target}, {name}"] = {
                "threshold": round(threshold, 3),
                "fitted_on_2013": round(fitted, 3),
                "false_alarms": alarms,
                "found": found,
            }
    print(results)
    save("omission", {"every": arguments.every} | results)


if __name__ == "__main__":
    main()

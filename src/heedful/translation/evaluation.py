"""BLEU and chrF by sacreBLEU, speed, and whether two systems really differ."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from sacrebleu.metrics import BLEU, CHRF
from sacrebleu.significance import PairedTest

from heedful.core.language_rules import rules_of
from heedful.core.languages import base_language
from heedful.core.results import Translation

RESAMPLES = 1000


@dataclass(frozen=True)
class Run:
    lines: list[str]
    tokens: int
    warnings: int
    seconds: float
    models: list[str]


def timed(translations: Iterable[Translation]) -> Run:
    start = time.perf_counter()
    results = list(translations)
    seconds = time.perf_counter() - start
    tokens = sum(sentence.tokens for result in results for sentence in result.sentences)
    warnings = sum(len(result.warnings) for result in results)
    models = dict.fromkeys(name for result in results for name in result.models)
    return Run([result.text for result in results], tokens, warnings, seconds, list(models))


def metrics(language: str | None) -> dict[str, Any]:
    rules = rules_of(base_language(language or ""))
    return {"bleu": BLEU(tokenize=rules.bleu_tokens, force=True), "chrf": CHRF()}


def report(run: Run, references: Sequence[str], language: str | None) -> dict[str, Any]:
    scores = {
        name: {"score": metric.corpus_score(run.lines, [references]).score, "signature": str(metric.get_signature())}
        for name, metric in metrics(language).items()
    }
    return {
        **scores,
        "lines": len(run.lines),
        "warnings": run.warnings,
        "seconds": run.seconds,
        "tokens_per_second": run.tokens / run.seconds,
    }


def p_values(first: Run, second: Run, references: Sequence[str], language: str | None) -> dict[str, float]:
    """By paired bootstrap resampling (Koehn 2004)."""
    used = metrics(language)
    if first.lines == second.lines:  # sacreBLEU would call a difference of exactly zero significant
        return dict.fromkeys(used, 1.0)
    test = PairedTest([("first", first.lines), ("second", second.lines)], used, [references], "bs", RESAMPLES)
    _, table = test()
    columns = [column for name, column in table.items() if name != "System"]
    return {name: 1.0 if a.score == b.score else float(b.p_value) for name, (a, b) in zip(used, columns, strict=True)}

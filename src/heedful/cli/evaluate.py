import json
from pathlib import Path
from typing import Any

import click

from heedful.cli import options
from heedful.cli.terminal import check_output, line_in, naming_the_place, output_to, with_progress
from heedful.core.errors import HeedfulError
from heedful.formats.lines import read_lines

SIGNIFICANCE_LEVEL = 0.05
METRIC_NAMES = {"bleu": "BLEU", "chrf": "chrF"}


@click.command()
@click.option("--source", "source_file", type=options.FILE, metavar="FILE", required=True, help="Sentences.")
@click.option("--reference", "reference_file", type=options.FILE, metavar="FILE", required=True, help="Translations.")
@options.model
@click.option("--against", metavar="M2", help="A second model, to compare by a paired significance test.")
@options.search
@options.runtime
@options.as_json
def evaluate(
    source_file: Path, reference_file: Path, model: str | None, against: str | None, as_json: bool, **settings: Any
) -> None:
    """Measure a model's BLEU, chrF and speed, or compare two models."""
    from heedful.translation import evaluation
    from heedful.translation.translator import Translator

    check_output(None, source_file, "source")
    check_output(None, reference_file, "reference")
    texts, references = list(read_lines(source_file)), list(read_lines(reference_file))
    if len(texts) != len(references):
        raise HeedfulError(
            f"{source_file} has {len(texts):,} lines but {reference_file} has {len(references):,}. "
            "Give one reference for each line"
        )
    if not any(text.strip() for text in texts):
        raise HeedfulError(f"{source_file} has no text. Give a file with one sentence on each line")

    target = settings["target"]
    names = [model, *([against] if against else [])]
    translators = [Translator.load(name, **settings) for name in names]
    streams = [translator.stream(texts) for translator in translators]
    with naming_the_place(line_in(str(source_file))):
        runs = [
            evaluation.timed(with_progress(s, name or "Translating", len(texts)))
            for name, s in zip(names, streams, strict=True)
        ]

    language = target or translators[0].pairs[0][1]
    reports = [
        {"model": n or " + ".join(run.models), **evaluation.report(run, references, language)}
        for n, run in zip(names, runs, strict=True)
    ]
    report = reports[0]
    if against:
        report |= {"against": reports[1], "p_values": evaluation.p_values(runs[0], runs[1], references, language)}
    with output_to(None) as output:
        output.write((json.dumps(report, ensure_ascii=False) if as_json else _table(report)).encode() + b"\n")
        output.flush()


def _table(report: dict[str, Any]) -> str:
    lines = []
    for each in filter(None, [report, report.get("against")]):
        lines.append(each["model"])
        for key, name in METRIC_NAMES.items():
            lines.append(f"  {name}   {each[key]['score']:5.2f}  {each[key]['signature']}")
        lines.append(
            f"  speed  {each['tokens_per_second']:,.0f} target tokens a second "
            f"({each['lines']:,} lines in {each['seconds']:.1f} s, {each['warnings']:,} warnings)"
        )
    if "p_values" in report:
        lines.append("first minus second, by paired bootstrap resampling")
        for key, p in report["p_values"].items():
            difference = report[key]["score"] - report["against"][key]["score"]
            verdict = "significant" if p < SIGNIFICANCE_LEVEL else "not significant"
            lines.append(f"  {METRIC_NAMES[key]}   {difference:+.2f}  p = {p:.3f}, {verdict} at {SIGNIFICANCE_LEVEL}")
    return "\n".join(lines)

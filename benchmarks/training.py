"""What `heedful train` reaches, and in what time and memory. Each job is one command of the product."""

import argparse
import json
import random
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from common import Finished, evaluated, machine, run, save

from heedful.formats.corpora.corpus import read_corpus
from heedful.formats.corpora.pairs import Languages, TextPair
from heedful.formats.lines import read_lines

HEEDFUL = [sys.executable, "-m", "heedful"]
DATA_HELP = """a folder with multi30k/ (train.en.gz, val.en, test_2016_flickr.en and the same in de: task 1, raw, from
https://github.com/multi30k/dataset), tatoeba/ (train.en.gz, train.de.gz: the columns of deu-eng.zip from
https://www.manythings.org/anki/), formats/po/geany_fr.po (po/fr.po from https://github.com/geany/geany)
and wmt/ (as for speed.py)"""
MULTI30K_JOBS = {
    "quick-4-epochs": ["--set", "epochs=4"],
    "quick-6-minutes": ["--minutes", 6],
    "tiny": ["--recipe", "tiny"],
}


def write_sides(stem: Path, pairs: Sequence[TextPair]) -> list[Path]:
    paths = [stem.with_suffix(suffix) for suffix in (".source", ".target")]
    for side, path in enumerate(paths):
        path.write_text("".join(" ".join(pair[side].split()) + "\n" for pair in pairs), encoding="utf-8")
    return paths


def evaluate(model: Path | str, files: Sequence[Path], target: str) -> dict[str, Any]:
    report = evaluated(model, files, target, "--exact")
    return {name: round(report[name]["score"], 2) for name in ("bleu", "chrf")}


def train(out: Path, target: str, *arguments: Any) -> Finished:
    return run([*HEEDFUL, "train", "--from", "en", "--to", target, "--out", out, *arguments])


def account(out: Path) -> dict[str, Any]:
    """From the run's own state, so it is right for a run that was stopped and resumed."""
    with (out / "training/state.safetensors").open("rb") as file:
        header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
    progress, plan = (
        json.loads(header["__metadata__"]["progress"]),
        json.loads((out / "training/plan.json").read_text()),
    )
    return {
        "steps": progress["step"],
        "epochs": round(progress["tokens"] / plan["epoch_tokens"], 2),
        "seconds_to_last_step": round(progress["seconds"], 1),
        "seconds_to_first_step": round(progress["start_seconds"], 1),
        "validation_bleu": [round(score["bleu"], 2) for score in progress["scores"]],
    }


def tokenised_bleu(lines: Sequence[str], references: Sequence[str]) -> dict[str, Any]:
    """As the data set prepares its own text, and as published results are scored: Moses, in lower case."""
    from sacrebleu.metrics import BLEU
    from sacremoses import MosesPunctNormalizer, MosesTokenizer

    normaliser, tokenizer = MosesPunctNormalizer("de"), MosesTokenizer("de")
    ours, theirs = (
        [tokenizer.tokenize(normaliser.normalize(line.lower()), return_str=True) for line in side]
        for side in (lines, references)
    )
    score = BLEU(tokenize="none", force=True).corpus_score(ours, [theirs])
    return {"bleu": round(score.score, 2), "reference_tokens": score.ref_len}


def multi30k(data: Path, work: Path, options: list[Any]) -> dict[str, Any]:
    corpus, valid, test = (
        [data / "multi30k" / name.format(side) for side in ("en", "de")]
        for name in ("train.{}.gz", "val.{}", "test_2016_flickr.{}")
    )
    seconds = train(work / "model", "de", "--train-pair", *corpus, "--valid-pair", *valid, *options).seconds
    lines = run([*HEEDFUL, "translate", "--raw", "--exact", "--model", work / "model", "-i", test[0]]).output.split(
        "\n"
    )[:-1]
    return {
        "command_seconds": round(seconds, 1),
        "test2016": evaluate(work / "model", test, "de"),
        "test2016_lower_tokenised": tokenised_bleu(lines, list(read_lines(test[1]))),
    } | account(work / "model")


def split_off(pairs: list[TextPair], count: int) -> tuple[list[TextPair], list[TextPair]]:
    """By source, since a sentence may come with several translations."""
    first = dict(reversed(pairs))
    chosen = set(random.Random(0).sample(sorted(first), count))
    return [pair for pair in pairs if pair[0] not in chosen], [(source, first[source]) for source in sorted(chosen)]


def tatoeba(data: Path, work: Path, options: list[Any]) -> dict[str, Any]:
    files = [data / f"tatoeba/train.{side}.gz" for side in ("en", "de")]
    rest, test = split_off(list(read_corpus(files, Languages("en", "de"))), 2000)
    train(work / "model", "de", "--train-pair", *write_sides(work / "train", rest), *options)
    return {"2000_held_out": evaluate(work / "model", write_sides(work / "test", test), "de")} | account(work / "model")


def tune(data: Path, work: Path, options: list[Any]) -> dict[str, Any]:
    """The test entries are taken out of the catalogue, so they choose no checkpoint."""
    import polib

    catalogue = polib.pofile(str(data / "formats/po/geany_fr.po"))
    _, test = split_off([(entry.msgid, entry.msgstr) for entry in catalogue.translated_entries() if entry.msgstr], 200)
    catalogue[:] = [entry for entry in catalogue if entry.msgid not in dict(test)]
    catalogue.save(str(work / "memory.po"))
    original, tuned = "google-t5/t5-small", work / "model"
    seconds = train(tuned, "fr", "--init", original, "--train", work / "memory.po", "--minutes", 3, *options).seconds
    news = list(read_corpus([data / f"wmt/newstest2014.en-fr.{side}" for side in ("en", "fr")], Languages("en", "fr")))
    sets = {
        "200_held_out": write_sides(work / "test", test),
        "every_6th_news_line": write_sides(work / "news", news[::6]),
    }
    scores = {n: {"before": evaluate(original, f, "fr"), "after": evaluate(tuned, f, "fr")} for n, f in sets.items()}
    return {"command_seconds": round(seconds, 1)} | scores | account(tuned)


def scale(data: Path, work: Path, options: list[Any]) -> dict[str, Any]:
    """Distinct pairs made by joining two of Tatoeba's."""
    pairs = list(read_corpus([data / f"tatoeba/train.{side}.gz" for side in ("en", "de")], Languages("en", "de")))
    results, choose = {}, random.Random(0).choice
    for count in (200_000, 2_000_000):
        with (work / "corpus.tsv").open("w", encoding="utf-8") as file:
            for first, second in ((choose(pairs), choose(pairs)) for _ in range(count)):
                file.write(f"{first[0]} {second[0]}\t{first[1]} {second[1]}\n")
        settings = ["--steps", 60, "--set", "validations=1", "--set", "held_out=50", *options]
        peak = train(work / str(count), "de", "--train", work / "corpus.tsv", *settings).peak_megabytes
        results[count] = {
            "peak_megabytes": round(peak),
            "seconds_to_first_step": account(work / str(count))["seconds_to_first_step"],
        }
    return results


def main() -> None:
    jobs = dict.fromkeys(MULTI30K_JOBS, multi30k) | {"tatoeba": tatoeba, "tune": tune, "scale": scale}
    parser = argparse.ArgumentParser(description=__doc__, epilog="Further options go to heedful train.")
    parser.add_argument("data", type=Path, help=DATA_HELP)
    parser.add_argument("job", choices=jobs)
    parser.add_argument("--keep", type=Path, help="work in this folder, so that a stopped job can go on")
    arguments, options = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as scratch:
        work = arguments.keep or Path(scratch)
        work.mkdir(parents=True, exist_ok=True)
        results = jobs[arguments.job](arguments.data, work, [*MULTI30K_JOBS.get(arguments.job, []), *options])
    print(json.dumps(results))
    save(f"training_{arguments.job}", {"machine": machine("heedful", "torch"), "options": options} | results)


if __name__ == "__main__":
    main()

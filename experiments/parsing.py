from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path
from statistics import mean

from nltk import Tree

from experiments.ledger import Ledger, Result, Settings, data_argument, experiment
from experiments.training import SMOKE, found, train
from experiments.trees import bracket_scores, linearised, read_trees, repaired, right_branching
from heedful import Translator
from heedful.cli.terminal import with_progress
from heedful.core.files import atomic_write
from heedful.formats.corpora.pairs import Languages
from heedful.training.corpus import Corpus
from heedful.training.loop import Loop
from heedful.training.store import Store

TRAINING: Settings = {
    "recipe": "quick",
    "seed": 1,
    "steps": 3600,
    "batch_tokens": 2000,
    "rate": 4e-3,
    "dropout": 0.15,
    "dropout_ramp_epochs": 8,
    "validations": 8,
    "precision": "float32",
    "max_tokens": 300,
    "max_ratio": 10.0,
    "vocab_size": 2400,
    "encoder_layers": 3,
    "decoder_layers": 3,
    "d_model": 128,
    "d_ff": 256,
    "heads": 4,
    "beam": 1,  # while validating
    "extra_length": 300,
}
SETTINGS = {"training": TRAINING, "known_words": 900, "search": {"beam": 21, "length_penalty": 0.3}}
SIGNS = {"-lrb-": "(", "-rrb-": ")"} | {sign: sign for sign in ",.;:-/=+"}
SUFFIXES = "ing", "ed", "ly", "ion", "ity", "al", "ic", "ive", "ous", "er", "us", "is", "ss", "s"
LENGTHS = {"1 to 10": range(11), "11 to 20": range(11, 21), "21 to 40": range(21, 41), "over 40": range(41, 10_000)}


def as_read(word: str, known: Collection[str]) -> str:
    """A rare word is read as its shape and ending, so nearly every word is one token, which the model can count."""
    small = word.lower()
    if small in known or small in SIGNS:
        return SIGNS.get(small, small)
    if not any(map(str.isalpha, word)):
        return "Number" if any(map(str.isdigit, word)) else "Sign"
    if not word.isalpha() or not word[1:].islower():
        return "Code"
    return ("Big" if word[0].isupper() else "Small") + next((end for end in SUFFIXES if small.endswith(end)), "")


def scores_of(golds: Sequence[Tree], lines: Sequence[str]) -> Result:
    parses = [repaired(line, gold.leaves()) for line, gold in zip(lines, golds, strict=True)]
    sound = [None if parse.unbalanced or parse.miscounted else parse.tree for parse in parses]
    by_length = {}
    for name, lengths in LENGTHS.items():
        if chosen := [n for n, gold in enumerate(golds) if len(gold.leaves()) in lengths]:
            by_length[name] = {
                "sentences": len(chosen),
                "f1": bracket_scores([golds[n] for n in chosen], [parses[n].tree for n in chosen])["f1"],
                "ill_formed": 100 * mean(sound[n] is None for n in chosen),
            }
    return bracket_scores(golds, [parse.tree for parse in parses]) | {
        "sentences": len(golds),
        "unbalanced": 100 * mean(parse.unbalanced for parse in parses),
        "miscounted": 100 * mean(parse.miscounted for parse in parses),
        "ill_formed": 100 * mean(tree is None for tree in sound),
        "f1_without_repair": bracket_scores(golds, sound)["f1"],
        "by_length": by_length,
    }


def baseline(dev: Sequence[Tree], test: Sequence[Tree]) -> Result:
    def scores(golds: Sequence[Tree], label: str) -> Result:
        return bracket_scores(golds, [right_branching(gold, label) for gold in golds])

    label = max(["NP", "VP", "PP", "S"], key=lambda label: scores(dev, label)["f1"])
    return {"label": label} | scores(test, label)


@experiment
@data_argument
def main(ledger: Ledger, data: Path) -> None:
    """Table 4: constituency parsing as translation into brackets.

    DATA has train.mrg, dev.mrg and test.mrg, with one tree on each line. Ours are from the CRAFT treebank,
    https://github.com/UCDenver-ccp/CRAFT: docs/experiments.md names the articles.
    """
    files = {part: found(data, f"{part}.mrg") for part in ("train", "dev", "test")}

    def perform(settings: Settings, folder: Path) -> Result:
        trees = {part: read_trees(path) for part, path in files.items()}
        counts = Counter(word.lower() for tree in trees["train"] for word in tree.leaves() if word.isalpha())
        known = dict(counts.most_common(settings["known_words"]))
        sources = {part: [" ".join(as_read(w, known) for w in tree.leaves()) for tree in trees[part]] for part in trees}

        def written(part: str) -> list[Path]:
            paths = [folder / f"{part}.words", folder / f"{part}.brackets"]
            for path, lines in zip(paths, (sources[part], map(linearised, trees[part])), strict=True):
                with atomic_write(path) as file:
                    file.write("".join(f"{line}\n" for line in lines).encode())
            return paths

        folder.mkdir(exist_ok=True)
        corpora, languages = (written("train"), written("dev")), Languages("en", "zxx")  # zxx: not a language
        progress = train(settings["training"], corpora, folder / "model", ledger.hardware, languages, Loop)
        parser = Translator.load(
            folder / "model", threads=ledger.hardware.threads, raw=True, exact=True, **settings["search"]
        )
        parses = with_progress(parser.stream(sources["test"]), "Parsing", len(sources["test"]))
        seen = {tuple(tree.leaves()) for tree in trees["train"]}
        return {
            "training_trees": len(Corpus(Store(folder / "model").work / "train")),
            "test_sentences_also_in_training": sum(tuple(tree.leaves()) in seen for tree in trees["test"]),
            "target_tokens": progress.tokens,
            "transformer": scores_of(trees["test"], [parse.text for parse in parses]),
            "right_branching": baseline(trees["dev"], trees["test"]),
        }

    smoke = {"training": TRAINING | SMOKE | {"validations": 1, "extra_length": 10}}
    ledger.results({"parser": SETTINGS | smoke if ledger.smoke else SETTINGS}, perform)

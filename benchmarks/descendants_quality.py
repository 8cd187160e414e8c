"""Each descendant in int8 beside float32, on its own job."""

import argparse
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import sacrebleu
from common import machine, save
from descendants_data import (
    BART,
    BERT,
    DATA_HELP,
    FLAN,
    GPT2,
    MINILM,
    SMOLLM2,
    VIT,
    WHISPERS,
    articles,
    clips,
    crops,
    masked,
    news,
)

import heedful
from heedful.decoding.protocol import log_softmax

Figures = dict[str, Any]


def read(model: Any, source: list[int], target: list[int]) -> Any:
    """The log-probabilities after each token of the target but its last."""
    engine = model._writer.backend
    return log_softmax(engine.logits(engine.decoder().read_whole(source, target[:-1], {})))


def perplexity(models: list[Any], data: Path, year: int) -> Figures:
    tokens = models[0]._writer.reader.vocabulary.cut(" ".join(news(data, year)))[0]
    windows = [tokens[first : first + 513] for first in range(0, len(tokens) - 513, 1536)]
    losses = [np.mean([-read(model, [], w)[np.arange(512), w[1:]].mean() for w in windows]) for model in models]
    return {"tokens": 512 * len(windows), "perplexity": np.exp(losses), "ratio": np.exp(losses[1] - losses[0])}


def fill_mask(models: list[Any], data: Path, year: int) -> Figures:
    texts, words = zip(*masked(news(data, year)[::3]), strict=True)
    guesses = np.array([[model.fill_mask(text)[0][0].label for text in texts] for model in models])
    return {"masks": len(texts), "right": (guesses == words).mean(1), "same": (guesses[0] == guesses[1]).mean()}


def embed(models: list[Any], data: Path, year: int) -> Figures:
    """The first half of each sentence looks for its second half among all of them."""
    lines = [words for words in map(str.split, news(data, year)) if len(words) >= 16]
    halves = [" ".join(w[: len(w) // 2]) for w in lines], [" ".join(w[len(w) // 2 :]) for w in lines]
    vectors = [[model.embed(texts) for texts in halves] for model in models]
    found = [((first @ second.T).argmax(1) == np.arange(len(lines))).mean() for first, second in vectors]
    cosines = (vectors[0][0] * vectors[1][0]).sum(1)
    return {"queries": len(lines), "found": found, "mean cosine": cosines.mean(), "least cosine": cosines.min()}


def translate(models: list[Any], data: Path, year: int) -> Figures:
    prompts, references = [f"translate English to German: {x}" for x in news(data, year)[::3]], news(data, year, "de")
    outputs = [[each.text for each in model.generate(prompts, max_tokens=128)] for model in models]
    return {"lines": len(prompts), "chrF": [sacrebleu.corpus_chrf(o, [references[::3]]).score for o in outputs]}


def summarise(models: list[Any], data: Path, year: int) -> Figures:
    """With no reference summaries, both read float32's, and we count the steps at which they would choose alike."""
    writer, texts = models[0]._writer, articles(news(data, year), 12)
    same, losses = [], []
    for text, summary in zip(texts, models[0].generate(texts), strict=True):
        target = [*writer.habits.start, *writer.prompt(0, summary.text)]
        tables = [read(model, writer.prompt(0, text), target)[1:] for model in models]  # the first token is forced
        same += list(tables[0].argmax(1) == tables[1].argmax(1))
        losses += [[-table[step, token] for table in tables] for step, token in enumerate(target[2:])]
    return {"tokens": len(same), "same": np.mean(same), "perplexity": np.exp(np.mean(losses, 0))}


def classify(models: list[Any], data: Path, year: int) -> Figures:
    images, accepted = zip(*crops(data, 60), strict=True)
    labels = np.array([[model.classify(image)[0].index for image in images] for model in models])
    right = [np.mean([label in each for label, each in zip(row, accepted, strict=True)]) for row in labels]
    return {"crops": len(images), "right": right, "same": (labels[0] == labels[1]).mean()}


def word_errors(heard: str, said: str) -> int:
    row = list(range(len(said.split()) + 1))
    for word in re.findall(r"[a-z']+", heard.lower().replace("mr.", "mister")):
        before, row = row, [row[0] + 1]
        for place, right in enumerate(said.split()):
            row.append(min(before[place] + (word != right), before[place + 1] + 1, row[-1] + 1))
    return row[-1]


def transcribe(models: list[Any], data: Path, year: int) -> Figures:
    cases = clips(data, 16)
    words = sum(len(said.split()) for _, said in cases)
    errors = [sum(word_errors(m.transcribe((sound, 16_000)).text, said) for sound, said in cases) for m in models]
    return {"words": words, "word error rate": np.array(errors) / words}


JOBS: dict[str, Callable[[list[Any], Path, int], Figures]] = {
    GPT2: perplexity,
    SMOLLM2: perplexity,
    BERT: fill_mask,
    MINILM: embed,
    FLAN: translate,
    BART: summarise,
    VIT: classify,
    **dict.fromkeys(WHISPERS, transcribe),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help=DATA_HELP)
    parser.add_argument("--try", dest="trial", metavar="TEXT", help="models with this in their name, on newstest2013")
    arguments = parser.parse_args()
    results = {"machine": machine("heedful"), "pairs of figures": ["float32", "int8"]}
    for name in [name for name in JOBS if re.search(arguments.trial or "", name)]:
        models = [heedful.load(name, precision=precision) for precision in ("float32", "int8")]
        figures = JOBS[name](models, arguments.data, 2013 if arguments.trial else 2014)
        results[name] = {key: np.round(np.array(value, float), 4).tolist() for key, value in figures.items()}
        print(name, results[name], flush=True)
    if not arguments.trial:
        save("descendants_quality", results)


if __name__ == "__main__":
    main()

from collections.abc import Sequence
from itertools import product
from pathlib import Path

import click
import numpy as np

from experiments.ledger import Ledger, Result, Settings, experiment
from heedful.checkpoints import open_model
from heedful.cli.terminal import with_progress
from heedful.decoding.protocol import NO_PARENT, Decoder, Want
from heedful.tasks.reading import Reader
from heedful.translation.backends import Runtime

PLACES = 9  # asked about in each list, evenly from its first fact to its last
PROMPT = {
    "heading": "These are the lockers and their codes.\n",
    "question": "Locker {} opens with",
    "bridge": "\nOnce more:\n",
}
EXAMPLES = 0, 3  # other facts that are repeated before the question. With none, the list seems to start again


def recalls(decoder: Decoder, prompt: list[int], questions: Sequence[tuple[list[int], list[int]]]) -> list[bool]:
    """Whether greedy search would follow each question with its answer. The prompt is read once for all."""
    (handle,) = decoder.admit([prompt])
    rows = [question + answer for question, answer in questions]
    handles, parents = np.full(len(rows), handle, np.int32), np.full(len(rows), NO_PARENT, np.int32)
    best = []
    for place in range(max(map(len, rows)) - 1):
        tokens = np.array([row[min(place, len(row) - 1)] for row in rows], np.int32)
        best.append(decoder.step(handles, parents, tokens, Want(best=1)).best_ids[:, 0])
        parents = np.arange(len(rows), dtype=np.int32)
    decoder.release(handle)
    after = np.array(best).T.tolist()
    return [after[n][len(question) - 1 :][: len(answer)] == answer for n, (question, answer) in enumerate(questions)]


@experiment
@click.option("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct", show_default=True, help="A decoder alone.")
def main(ledger: Ledger, model: str) -> None:
    """Lost in the middle: recall against a fact's place in a long prompt. It downloads the model."""

    def perform(settings: Settings, _: Path) -> Result:
        folder = open_model(model)
        spec, backend = Runtime(precision=settings["precision"], threads=ledger.hardware.threads).load(folder)
        reader, decoder, facts = Reader(folder, spec), backend.decoder(), settings["facts"]
        random, right, prompt = np.random.default_rng(settings["seed"]), [], []
        places = np.linspace(0, facts - 1, PLACES).round().astype(int)
        ask = settings["question"].format

        def cut(text: str) -> list[int]:
            return reader.cut(0, text, framed=False)[0]

        for _ in with_progress(range(settings["lists"]), "Asking", settings["lists"]):
            lockers, codes = random.choice(np.arange(1000, 10_000), (2, facts), replace=False)
            lines = [f"{ask(locker)} {code}.\n" for locker, code in zip(lockers, codes, strict=True)]
            examples = random.choice(np.delete(lines, places), settings["examples"], replace=False)
            prompt = cut("".join([settings["heading"], *lines, settings["bridge"], *examples]))
            reader.checked(0, prompt + cut(lines[0]))
            questions = [(cut(ask(lockers[n])), cut(f" {codes[n]}")) for n in places]
            right.append(recalls(decoder, prompt, questions))
        shares = 100 * np.mean(right, 0)
        return {"prompt_tokens": len(prompt), "accuracy": dict(zip((places + 1).tolist(), shares, strict=True))}

    sizes, lists = ([12], 1) if ledger.smoke else ([30, 120], 60)
    shared = {"model": model, "precision": "int8", "lists": lists, "seed": 1} | PROMPT
    runs = {
        f"{model}, {facts} facts, {examples} examples": {"facts": facts} | shared | {"examples": examples}
        for examples, facts in product(EXAMPLES, sizes)
    }
    ledger.results(runs, perform)

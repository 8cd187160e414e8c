"""How often t5-small's best encoder head links a pronoun to the right noun, and the manual's pictures.

A head is right if the pronoun gives more weight to its referent than to the sentence's other person, so chance is 50%.
The head is chosen on half of the occupations and scored on the other half.
"""

import argparse
import csv
import re
from pathlib import Path

import numpy as np
from common import save

from heedful import Translator

DATA_HELP = """a folder with winogender_all_sentences.tsv: data/all_sentences.tsv of
https://github.com/rudinger/winogender-schemas (Rudinger, Naradowsky, Leonard and Van Durme 2018)"""
PRONOUN = r"he|she|they|his|her|their|him|them"
PICTURES = Path(__file__).parents[1] / "docs/pictures"


def looks(translator: Translator, text: str, pronoun: str, *nouns: str) -> np.ndarray:
    """[nouns, layers, heads]: the weight that the pronoun gives to each."""
    attention = translator.inspect(text, "")

    def tokens(word: str) -> list[int]:
        start, end = re.search(rf"\b({word})\b", text, re.IGNORECASE).span()
        return [n for n, token in enumerate(attention.source_tokens) if token.start < end and token.end > start]

    weights = attention.encoder[:, :, tokens(pronoun)].mean(2)
    return np.stack([weights[:, :, tokens(noun)].sum(-1) for noun in nouns])


def winogender(translator: Translator, path: Path) -> dict[str, object]:
    occupations, answers, choices = [], [], []
    with path.open(encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            occupation, participant, answer = row["sentid"].split(".")[:3]
            occupations.append(occupation)
            answers.append(int(answer))
            choices.append(looks(translator, row["sentence"], PRONOUN, occupation, participant).argmax(0))
    right = np.array(choices) == np.array(answers)[:, None, None]
    first_half = np.isin(occupations, sorted(set(occupations))[::2])
    results = {}
    for name, choosing in {"first half chooses": first_half, "second half chooses": ~first_half}.items():
        layer, head = map(int, np.unravel_index(right[choosing].mean(0).argmax(), right.shape[1:]))
        on_each = (round(100 * float(right[half, layer, head].mean()), 1) for half in (choosing, ~choosing))
        results[name] = dict(zip(["layer", "head", "chosen_at", "scored"], [layer, head, *on_each], strict=True))
    return results | {"sentences": len(answers), "answer_is_the_participant": round(100 * float(np.mean(answers)), 1)}


def animal(translator: Translator) -> dict[str, object]:
    """The head shown is the one that links "it" to "animal" most strongly in the first sentence."""
    texts = {word: f"The animal didn't cross the street because it was too {word}." for word in ("tired", "wide")}
    weights = {word: looks(translator, text, "it", "animal", "street") for word, text in texts.items()}
    layer, head = map(int, np.unravel_index(weights["tired"][0].argmax(), weights["tired"][0].shape))
    PICTURES.mkdir(exist_ok=True)
    for word, text in texts.items():
        translator.inspect(text).save(PICTURES / f"{word}.png", "encoder", layer, head, view="lines")
    switching = (weights["tired"].argmax(0) == 0) & (weights["wide"].argmax(0) == 1)
    return {
        "layer": layer,
        "head": head,
        **{
            f"{word}: animal, street": each[:, layer, head].astype(float).round(2).tolist()
            for word, each in weights.items()
        },
        "heads_that_switch": np.argwhere(switching).tolist(),
        "translations": [result.text for result in translator.translate(texts.values())],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help=DATA_HELP)
    path, translator = (
        parser.parse_args().data / "winogender_all_sentences.tsv",
        Translator.load(target="de", precision="float32", exact=True),
    )
    results = {"winogender": winogender(translator, path), "animal": animal(translator)}
    print(results)
    save("coreference", results)


if __name__ == "__main__":
    main()

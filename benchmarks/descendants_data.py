"""The models and the inputs that the descendants' benchmarks share."""

from pathlib import Path
from typing import Any

import numpy as np

DATA_HELP = (
    "a folder with wmt/ (newstest2014.en-de.en and so on, from https://github.com/Helsinki-NLP/OPUS-MT-testsets), "
    "images/ (chelsea.png and coffee.png from scikit-image, and labels.tsv: file, accepted ImageNet indices) and "
    "speech/ (the LibriVox clips in pocketsphinx's tests, and transcripts.tsv: file, text)"
)
GPT2, SMOLLM2 = "openai-community/gpt2", "HuggingFaceTB/SmolLM2-135M-Instruct"
BERT, MINILM = "google-bert/bert-base-uncased", "sentence-transformers/all-MiniLM-L6-v2"
FLAN, BART = "google/flan-t5-small", "facebook/bart-large-cnn"
VIT, WHISPERS = "google/vit-base-patch16-224", ["openai/whisper-tiny", "openai/whisper-base"]


def news(data: Path, year: int = 2014, side: str = "en") -> list[str]:
    return (data / "wmt" / f"newstest{year}.en-de.{side}").read_text("utf-8").removesuffix("\n").split("\n")


def articles(lines: list[str], count: int) -> list[str]:
    return [" ".join(lines[first : first + 16]) for first in range(0, len(lines), len(lines) // count)][:count]


def masked(lines: list[str]) -> list[tuple[str, str]]:
    """Each line with the middle one of its plain words hidden, and that word."""
    cases = []
    for words in map(str.split, lines):
        if plain := [place for place, word in enumerate(words) if word.isalpha()]:
            place = plain[len(plain) // 2]
            cases.append((" ".join([*words[:place], "[MASK]", *words[place + 1 :]]), words[place].lower()))
    return cases


def crops(data: Path, each: int) -> list[tuple[Any, list[int]]]:
    """Random parts of each photograph, down to a quarter of its sides, with its accepted classes."""
    from PIL import Image

    random, found = np.random.default_rng(0), []
    for row in (data / "images" / "labels.tsv").read_text().splitlines()[1:]:
        name, accepted = row.split("\t")[:2]
        image = Image.open(data / "images" / name).convert("RGB")
        for _ in range(each):
            size = np.array(image.size) * random.uniform(0.25, 1)
            corner = random.uniform(0, image.size - size)
            found.append((image.crop((*corner, *(corner + size))), [int(index) for index in accepted.split(",")]))
    return found


def clips(data: Path, variants: int = 1) -> list[tuple[Any, str]]:
    """Each clip at 16 kHz with its transcript: first as it is, then at other speeds and with noise."""
    import soundfile
    import soxr

    random, found = np.random.default_rng(0), []
    for row in (data / "speech" / "transcripts.tsv").read_text().splitlines():
        name, text = row.split("\t")
        samples, rate = soundfile.read(data / "speech" / name, dtype="float32")
        for variant in range(variants):
            sound = soxr.resample(samples, rate * (random.uniform(0.85, 1.15) if variant else 1), 16_000)
            noise = random.standard_normal(len(sound)) * sound.std() * random.uniform(0, 0.2) * bool(variant)
            found.append(((sound + noise).astype(np.float32), text))
    return found

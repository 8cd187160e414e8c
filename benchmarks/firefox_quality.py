"""Mozilla's models here and in native Marian: chrF with real weights, and the same text with random ones."""

import argparse
import json
import subprocess
import sys
import tempfile
from itertools import takewhile
from pathlib import Path
from typing import Any

import sacrebleu
from common import machine, save

from heedful import Translator
from heedful.formats.lines import read_lines

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from firefox import SIZES, real_models, save_firefox
from helpers import SENTENCES

DATA_HELP = """a folder with flores/devtest.en and devtest.pt: FLORES-200, from datasets/facebook/flores in
https://github.com/Helsinki-NLP/OPUS-MT-testsets. Mozilla's tiny en-pt and pt-en come as tests/firefox.py gets them"""
LIBRARY_HELP = "_bergamot*.so, unzipped from: pip download --no-deps --python-version 3.10 bergamot==0.4.5"


def marian(options: argparse.Namespace, folder: Path, lines: list[str], *flags: str) -> list[str]:
    command = [options.python, Path(__file__).with_name("marian_peer.py"), options.library, folder, *flags]
    done = subprocess.run(command, input="\n".join(lines).encode(), stdout=subprocess.PIPE, check=True)
    return json.loads(done.stdout)["translations"]


def ours(folder: Path, lines: list[str], **settings: Any) -> list[str]:
    return [each.text for each in Translator.load(folder, threads=1, **settings).translate(lines)]


def real_weights(options: argparse.Namespace, source: str, target: str) -> dict[str, Any]:
    folder = real_models() / f"{source}-{target}"
    lines, references = (list(read_lines(options.data / f"flores/devtest.{code}")) for code in (source, target))
    written = {
        "Marian": marian(options, folder, lines),
        "default": ours(folder, lines),
        "raw": ours(folder, lines, raw=True),
        "raw, float32": ours(folder, lines, raw=True, precision="float32"),
    }
    metrics = {"bleu": sacrebleu.corpus_bleu, "chrf": sacrebleu.corpus_chrf}
    return {
        name: {metric: round(score(texts, [references]).score, 2) for metric, score in metrics.items()}
        for name, texts in written.items()
    }


def random_weights(options: argparse.Namespace, **shape: Any) -> dict[str, Any]:
    """We read the int8 file. Marian reads it too, and the same weights from a float32 file.

    A random model turns any rounding into other text, so only float32 can agree to the end. Marian stops sooner.
    """
    with tempfile.TemporaryDirectory() as scratch:
        int8, float32 = (save_firefox(Path(scratch, str(wide)), float32=wide, **shape) for wide in (False, True))
        written = ours(int8, SENTENCES, raw=True, precision="float32")
        exact = marian(options, float32, SENTENCES, "--precision=float32", "--one-by-one")
        rounded = marian(options, int8, SENTENCES, "--precision=int8", "--one-by-one")

    def agreeing(theirs: list[str]) -> int:
        lines = (zip(own, their.strip(), strict=False) for own, their in zip(written, theirs, strict=True))
        return sum(len(list(takewhile(lambda both: both[0] == both[1], line))) for line in lines)

    return {
        "characters that Marian wrote in float32": sum(len(each.strip()) for each in exact),
        "the same, up to each line's first difference": agreeing(exact),
        "the same as its int8's": agreeing(rounded),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["real", "random"])
    parser.add_argument("data", type=Path, help=DATA_HELP)
    parser.add_argument("python", help="a Python 3.10")
    parser.add_argument("library", help=LIBRARY_HELP)
    options = parser.parse_args()
    if options.part == "real":
        results = {"-".join(pair): real_weights(options, *pair) for pair in [("en", "pt"), ("pt", "en")]}
    else:
        results = {
            f"{size}, {'two vocabularies' if two else 'one vocabulary'}": random_weights(
                options, two_vocabularies=two, **shape
            )
            for size, shape in SIZES.items()
            for two in (False, True)
        }
    print(json.dumps(results, indent=1))
    save(f"firefox_{options.part}", {"machine": machine("heedful")} | results)


if __name__ == "__main__":
    main()

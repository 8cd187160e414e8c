"""speed_random.py REAL FOLDER LENGTH TEXT makes a model of the base-memory shape, for speed_marian.py.

It has random weights that never choose to end, and the real model's vocabulary and shortlist. The text's lines are
printed as JSON, cut to LENGTH tokens with the end, since Marian limits a whole batch by its longest source.
"""

import json
import shutil
import sys
from pathlib import Path

from sentencepiece import SentencePieceProcessor

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from firefox import SIZES, save_firefox


def main(real: Path, folder: Path, length: int, text: Path) -> None:
    vocabulary = next(real.glob("vocab*.spm"))
    save_firefox(folder, "enpt", vocabulary=vocabulary.read_bytes(), never_ends=True, **SIZES["base-memory"])
    shutil.copy(next(real.glob("lex*.bin")), folder)
    pieces = SentencePieceProcessor(str(vocabulary))
    cut = [pieces.decode(pieces.encode(line)[: length - 1]) for line in text.read_text("utf-8").splitlines()]
    print(json.dumps([line for line in cut if len(pieces.encode(line)) == length - 1]))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]), Path(sys.argv[4]))

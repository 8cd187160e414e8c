"""`heedful translate` without the cost of a new process, and inputs for a tiny model that reverses letters."""

import random
from pathlib import Path

from heedful.cli.translate import translate

REVERSER = Path(__file__).parent / "samples" / "model-v1"


def run_translate(*arguments):
    translate.main([str(each) for each in arguments], standalone_mode=False)


def letter_lines(count, seed=0):
    choose = random.Random(seed)
    return [" ".join(choose.choices("abcdef", k=choose.randint(3, 6))) for _ in range(count)]


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def files_in(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}

"""The same job as speed_peer.py, through Heedful's public interface."""

import json
import sys
import time
from pathlib import Path

from heedful import Translator

job = json.loads(sys.argv[1])
translator = Translator.load(job["model"], target="de", beam=job["beam"], max_length=job["length"], **job["options"])


def translate(lines: list[str]) -> int:
    return sum(sentence.tokens for result in translator.translate(lines) for sentence in result.sentences)


texts = Path(job["input"]).read_text(encoding="utf-8").removesuffix("\n").split("\n")
translate(texts[:2])
start = time.perf_counter()
tokens = sum(translate([text]) for text in texts) if job["single"] else translate(texts)
print(tokens, time.perf_counter() - start)

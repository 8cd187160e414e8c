"""The peers' job through the public interface: speed_ours.py SETTINGS_AS_JSON. It prints as marian_peer.py does."""

import json
import sys
import time
from pathlib import Path

from heedful import Translator

job = json.loads(sys.argv[1])
translator = Translator.load(job["model"], source="en", target=job["target"], **job["options"])
texts = Path(job["input"]).read_text(encoding="utf-8").removesuffix("\n").split("\n")
translator.translate([text[1:] for text in texts[:8]])  # other texts, so that nothing could be remembered
start = time.perf_counter()
results = [translator.translate([text])[0] for text in texts] if job["single"] else translator.translate(texts)
seconds = time.perf_counter() - start
tokens = sum(sentence.tokens for result in results for sentence in result.sentences)
json.dump({"seconds": seconds, "tokens": tokens, "translations": [result.text for result in results]}, sys.stdout)

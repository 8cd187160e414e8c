"""A minimal CTranslate2 program: speed_peer.py SETTINGS_AS_JSON. Prints target tokens and seconds, as JSON."""

import json
import sys
import time

# CTranslate2 imports these for its converters if they are installed. A user who only translates would not have them.
sys.modules["torch"] = sys.modules["transformers"] = None

import ctranslate2  # noqa: E402
import sentencepiece  # noqa: E402

job = json.loads(sys.argv[1])
pieces = sentencepiece.SentencePieceProcessor(job["pieces"])
translator = ctranslate2.Translator(
    job["model"], compute_type="int8", inter_threads=job["workers"], intra_threads=job["threads"]
)


def translate(lines: list[str]) -> int:
    results = translator.translate_batch(
        [[*pieces.encode(job["prefix"] + line, out_type=str), "</s>"] for line in lines],
        beam_size=job["beam"],
        max_batch_size=job["batch"],
        length_penalty=0.6,
        max_decoding_length=job["length"] or 256,
    )
    for result in results:
        pieces.decode(result.hypotheses[0])
    return sum(len(result.hypotheses[0]) for result in results)


with open(job["input"], encoding="utf-8") as file:  # noqa: PTH123 (pathlib would add to its start-up time)
    texts = [line.rstrip("\n") for line in file]
if job["warm_up"]:
    translate(texts[:2])
start = time.perf_counter()
tokens = sum(translate([text]) for text in texts) if job["single"] else translate(texts)
print(json.dumps({"tokens": tokens, "seconds": time.perf_counter() - start}))

"""Times one job in one toolkit: descendants_contender.py SETTINGS_AS_JSON. Prints the amount of work and the seconds.

The time covers preparing the input and reading the output, but not loading. Texts are written greedily.
"""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from descendants_data import articles, clips, crops, masked, news

Work = Callable[[list[Any]], int]  # does a batch, and counts its tokens if it writes any, or else its inputs
job = json.loads(sys.argv[1])


def inputs(data: Path, year: int) -> list[Any]:
    lines = news(data, year)
    return {
        "continue": lambda: [" ".join(line.split()[:16]) for line in lines[::50]],
        "translate": lambda: [f"translate English to German: {line}" for line in lines[::20]],
        "summarise": lambda: articles(lines, 12),
        "fill_mask": lambda: [text for text, _ in masked(lines[::20])],
        "embed": lambda: lines[::3],
        "classify": lambda: [image for image, _ in crops(data, 8)],
        "transcribe": lambda: [sound for sound, _ in clips(data)],
    }[job["task"]]()[: job["count"]]


def heedful() -> Work:
    from heedful import load

    model = load(job["model"])
    return {
        "fill_mask": lambda texts: len([model.fill_mask(text) for text in texts]),
        "embed": lambda texts: len(model.embed(texts)),
        "classify": lambda images: len([model.classify(image) for image in images]),
        "transcribe": lambda sounds: len([model.transcribe((sound, 16_000)) for sound in sounds]),
    }.get(job["task"], lambda texts: sum(each.tokens for each in model.generate(texts, max_tokens=job["tokens"])))


def transformers() -> Work:
    import torch
    import transformers as t

    task, name = job["task"], job["model"]
    kinds = {
        "continue": t.AutoModelForCausalLM,
        "fill_mask": t.AutoModelForMaskedLM,
        "embed": t.AutoModel,
        "classify": t.AutoModelForImageClassification,
        "transcribe": t.AutoModelForSpeechSeq2Seq,
    }
    model = kinds.get(task, t.AutoModelForSeq2SeqLM).from_pretrained(name, dtype=torch.float32).eval()
    if job["int8"]:
        model = torch.ao.quantization.quantize_dynamic(model, {torch.nn.Linear})
    prepare = t.AutoProcessor.from_pretrained(name)
    if task == "continue":
        prepare.pad_token, prepare.padding_side = prepare.eos_token, "left"

    def write(texts: list[str]) -> int:
        given = prepare(texts, padding=True, return_tensors="pt")
        output = model.generate(**given, max_new_tokens=job["tokens"], num_beams=1, pad_token_id=prepare.pad_token_id)
        output = output[:, given.input_ids.size(1) if task == "continue" else 1 :]
        prepare.batch_decode(output)
        return int(((output != prepare.pad_token_id) & (output != prepare.eos_token_id)).sum())

    def fill_mask(texts: list[str]) -> int:
        given = prepare(texts, return_tensors="pt")
        return len(model.cls(model.bert(**given)[0][given.input_ids == prepare.mask_token_id]).softmax(-1).topk(5)[0])

    def embed(texts: list[str]) -> int:
        texts = sorted(texts, key=len)
        for first in range(0, len(texts), 32):
            given = prepare(texts[first : first + 32], padding=True, return_tensors="pt")
            torch.nn.functional.normalize((model(**given)[0] * given.attention_mask[..., None]).sum(1))
        return len(texts)

    def classify(images: list[Any]) -> int:
        return len(model(**prepare(images, return_tensors="pt")).logits.softmax(-1).topk(5)[0])

    def transcribe(sounds: list[Any]) -> int:
        return len(prepare.batch_decode(model.generate(**prepare(sounds, sampling_rate=16_000, return_tensors="pt"))))

    return torch.inference_mode()({f.__name__: f for f in (fill_mask, embed, classify, transcribe)}.get(task, write))


def ctranslate2() -> Work:
    sys.modules["torch"] = sys.modules["transformers"] = None  # it would import these for its converters
    from ctranslate2 import Generator
    from tokenizers import Tokenizer

    tokenizer, workers = Tokenizer.from_file(f"{job['converted']}/tokenizer.json"), job["workers"]
    model = Generator(job["converted"], compute_type="int8", inter_threads=workers, intra_threads=job["threads"])

    def write(texts: list[str]) -> int:
        prompts, size = [each.tokens for each in tokenizer.encode_batch(texts)], -(-len(texts) // workers)
        limits = {"max_length": job["tokens"], "max_batch_size": size}
        results = model.generate_batch(prompts, include_prompt_in_result=False, **limits)
        tokenizer.decode_batch([each.sequences_ids[0] for each in results])
        # In a batch, the part of a prompt that is longer than the shortest comes back as output. It is counted too.
        return sum(len(each.sequences_ids[0]) for each in results)

    return write


work = {each.__name__: each for each in (heedful, transformers, ctranslate2)}[job["toolkit"]]()
given = inputs(Path(job["data"]), job["year"])
work(given[:1])
start = time.perf_counter()
amount = work(given) if job["batch"] else sum(work([each]) for each in given)
print(amount, time.perf_counter() - start)

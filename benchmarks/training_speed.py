"""Target tokens a second in training, beside Eole and Sockeye. Run nothing else meanwhile.

All train 4+4 pre-norm layers of width 128 on the same pieces of Multi30k en-de, in batches of 2,000 tokens.
Each figure is from the toolkit's own log, for the steps after the first 20.
"""

import argparse
import json
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from common import machine, run, save
from sentencepiece import SentencePieceProcessor
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from heedful.formats.lines import read_lines

STEPS, REPORT = 60, 20
# The same allocator settings that Heedful makes for itself. Without them the peers spend much time in page faults.
ALLOCATOR = ["env", "MALLOC_TRIM_THRESHOLD_=1073741824", "MALLOC_MMAP_THRESHOLD_=1073741824"]


def heedful(data: Path, out: Path, precision: str) -> float:
    corpus = ["--train-pair", data / "train.en.gz", data / "train.de.gz", "--from", "en", "--to", "de", "--out", out]
    changes = [f"precision={precision}", "validations=1", "held_out=20", "dropout=0.1", "dropout_ramp_epochs=0"]
    run([sys.executable, "-m", "heedful", "train", *corpus, "--steps", STEPS, *(f"--set={each}" for each in changes)])
    events = EventAccumulator(str(out / "training/logs")).Reload().Scalars("train/tokens_per_second")
    return statistics.harmonic_mean(event.value for event in events if event.step > REPORT)


def logged_rate(command: list[object], pattern: str, work: Path) -> float:
    rates, log = [], []
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen([*ALLOCATOR, *map(str, command)], text=True, cwd=work, **pipes) as child:
        for line in child.stdout:
            log.append(line)
            rates += map(float, re.findall(pattern, line))
            if len(rates) == STEPS // REPORT:
                child.terminate()
                return statistics.harmonic_mean(rates[1:])
    raise SystemExit("".join(log[-30:]))


def sockeye(python: Path, work: Path, tokens_per_sentence: float) -> float:
    options = """-s train.en -t train.de -vs valid.en -vt valid.de -o sockeye --use-cpu --shared-vocab
        --num-layers 4 --transformer-model-size 128 --num-embed 128 --transformer-attention-heads 4
        --transformer-feed-forward-num-hidden 256 --weight-tying-type src_trg_softmax --transformer-dropout-attention 0
        --transformer-dropout-act 0 --transformer-dropout-prepost 0.1 --batch-type word --batch-size 2000
        --bucket-width 2 --max-updates 1000 --checkpoint-interval 1000 --decode-and-evaluate 0"""
    start = f"import sockeye.constants as c; c.MEASURE_SPEED_EVERY = {REPORT}; import sockeye.train as t; t.main()"
    # Its tok/sec counts padded source tokens, so sentences are counted instead.
    return logged_rate([python, "-c", start, *options.split()], r"s/sec=([\d.]+) tok", work) * tokens_per_sentence


def eole(python: Path, work: Path, dtype: str) -> float:
    config = {
        "src_vocab": "vocabulary",
        "share_vocab": True,
        "report_every": REPORT,
        "data": {"corpus_1": {"path_src": "train.en", "path_tgt": "train.de"}},
        "model": {
            "architecture": "transformer",
            **{"layers": 4, "hidden_size": 128, "heads": 4, "transformer_ff": 256},
            **{"share_embeddings": True, "share_decoder_embeddings": True},
            "embeddings": {"word_vec_size": 128, "position_encoding_type": "SinusoidalInterleaved"},
        },
        "training": {
            **{"model_path": f"eole-{dtype}", "train_steps": 1000, "num_workers": 0, "bucket_size": 29_000},
            **{"batch_type": "tokens", "batch_size": 2000, "normalization": "tokens", "label_smoothing": 0.1},
            **{"optim": "adam", "learning_rate": 1e-3, "dropout": [0.1], "attention_dropout": [0.0]},
            **{"compute_dtype": dtype, "use_amp": False, "self_attn_backend": "pytorch"},
        },
    }
    (work / "eole.yaml").write_text(json.dumps(config))
    return logged_rate([python, "-m", "eole.bin.main", "train", "-config", "eole.yaml"], r"/ *(\d+) tok/s", work)


def write_pieces(data: Path, work: Path) -> float:
    """Our vocabulary, for the peers. Gives the mean number of target tokens in a sentence."""
    pieces = SentencePieceProcessor(str(work / "auto/spiece.model"))
    (work / "vocabulary").write_text("".join(f"{pieces.id_to_piece(n)}\t1\n" for n in range(3, len(pieces))))
    for side in ("en", "de"):
        lines = pieces.encode([" ".join(line.split()) for line in read_lines(data / f"train.{side}.gz")], out_type=str)
        (work / f"train.{side}").write_text("".join(" ".join(line) + "\n" for line in lines))
        (work / f"valid.{side}").write_text("".join(" ".join(line) + "\n" for line in lines[:20]))
    return statistics.mean(len(line) + 1 for line in lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="train.en.gz and train.de.gz of https://github.com/multi30k/dataset")
    parser.add_argument("python", type=Path, help="the Python of an environment with eole and sockeye")
    arguments = parser.parse_args()
    data, python = arguments.data.absolute(), arguments.python.absolute()
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        rates = {"heedful": heedful(data, work / "auto", "auto")}
        rates["sockeye"] = sockeye(python, work, write_pieces(data, work))
        rates |= {f"eole {dtype}": eole(python, work, dtype) for dtype in ("bf16", "fp32")}
        rates["heedful float32"] = heedful(data, work / "float32", "float32")
    fastest = max(rate for name, rate in rates.items() if not name.startswith("heedful"))
    results = {name: round(rate) for name, rate in rates.items()} | {"ratio": round(rates["heedful"] / fastest, 2)}
    print(results)
    ask = "from importlib.metadata import version as v; print(*(f'{n} {v(n)}' for n in ('eole', 'sockeye', 'torch')))"
    save(
        "training_speed",
        {"machine": machine("heedful", "torch"), "peers": run([python, "-c", ask]).output.strip()} | results,
    )


if __name__ == "__main__":
    main()

"""A toy task, reversing letters, and runs of `heedful train` on it in this process."""

import random
import sys

import pytest
from safetensors.numpy import load_file

SMALL = ["encoder_layers=1", "decoder_layers=1", "d_model=32", "d_ff=64", "heads=2", "held_out=20"]


def reversals(count, seed=0):
    choose = random.Random(seed)
    texts = [choose.choices("abcdef", k=choose.randint(3, 6)) for _ in range(count)]
    return [(" ".join(text), " ".join(reversed(text))) for text in texts]


def write_table(path, pairs):
    path.write_text("".join(f"{source}\t{target}\n" for source, target in pairs), encoding="utf-8")
    return path


def arguments(corpus, out, *more, changes=SMALL):
    fixed = ["train", "--train", corpus, "--from", "en", "--to", "de", "--out", out, "--threads", "1"]
    return list(map(str, [*fixed, *(f"--set={change}" for change in changes), *more]))


def run_here(command, commands=None):
    """Saves the seconds that a new process takes to import PyTorch. Gives the exit status."""
    import logging
    import signal

    import torch

    from heedful.cli import main, run_commands

    argv, handler, threads = sys.argv, signal.getsignal(signal.SIGTERM), torch.get_num_threads()
    sys.argv = ["heedful", *map(str, command)]
    try:
        with pytest.raises(SystemExit) as end:
            run_commands(commands) if commands else main()
        return end.value.code
    finally:
        sys.argv = argv
        signal.signal(signal.SIGTERM, handler)
        torch.set_num_threads(threads)
        logging.getLogger("heedful").handlers.clear()


def last_weights(out):
    return load_file(out / "training/state.safetensors")

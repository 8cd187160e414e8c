"""How well cues are timed, and what a long recording costs in memory.

espeak-ng speaks news sentences, and read speech is mixed in. Each is placed at a known time, between pauses of 0.3 to 8
seconds, in faint noise. A sentence counts if its first and last words were heard rightly.
"""

import argparse
import difflib
import random
import re
import subprocess
import time
import tracemalloc
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import soundfile
from common import WMT_HELP, machine, save

import heedful
from heedful.speech.audio import open_sound, read_sound
from heedful.translation.recordings import RATE, WHISPER


def tight(samples: np.ndarray) -> np.ndarray:
    loud = np.flatnonzero(np.convolve(samples**2, np.ones(160), "same") > (samples**2).max() * 160 / 3000)
    return samples[loud[0] : loud[-1]]


def spoken(text: str) -> np.ndarray:
    wave = subprocess.run(["espeak-ng", "-v", "en-us", "-s", "150", "--stdout", text], capture_output=True, check=True)
    return tight(read_sound(wave.stdout, RATE))


def bare(text: str) -> list[str]:
    return [re.sub(r"\W", "", word).lower() for word in text.split()]


def errors(found: list[float]) -> dict[str, float]:
    median, ninth = np.percentile(np.abs(found), [50, 90]).round(2).tolist()
    return {
        "count": len(found),
        "median seconds": median,
        "90th percentile": ninth,
        "worst": round(max(map(abs, found)), 2),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help=WMT_HELP)
    parser.add_argument("speech", type=Path, help="LibriVox clips, and transcripts.tsv: from PocketSphinx's tests")
    parser.add_argument("--year", default="2014", help="of the news. The rules were tuned on 2013")
    parser.add_argument("--model", default=WHISPER)
    parser.add_argument("--keep", type=Path, help="write the recording here")
    arguments, choose = parser.parse_args(), random.Random(0)
    lines = (arguments.data / f"newstest{arguments.year}.en-de.en").read_text().splitlines()
    texts = choose.sample([line for line in lines if re.fullmatch(r"[A-Z][a-z ,]{40,130}\.", line)], 30)
    clips = [(text, spoken(text)) for text in texts]
    for name, text in (line.split("\t") for line in (arguments.speech / "transcripts.tsv").read_text().splitlines()):
        clips.insert(choose.randrange(len(clips)), (text, tight(read_sound(arguments.speech / name, RATE))))
    pieces, spans = [], []
    for _, clip in clips:
        pieces += [np.zeros(int(RATE * choose.choice([0.3, 0.5, 0.8, 1.5, 3, 8]))), clip]
        spans.append(((end := sum(map(len, pieces)) / RATE) - len(clip) / RATE, end))
    samples = np.concatenate([*pieces, np.zeros(20 * RATE)])
    samples += np.random.default_rng(0).normal(0, 0.001, len(samples))
    if arguments.keep:
        soundfile.write(arguments.keep, samples, RATE)

    listener = heedful.load(arguments.model, threads=1)._transcriber.listener
    began = time.process_time()
    _, words = listener.words_in(open_sound((samples, RATE), RATE), "en")
    seconds = time.process_time() - began
    true = [(word, n) for n, (text, _) in enumerate(clips) for word in bare(text)]
    matcher = difflib.SequenceMatcher(
        None, [word for word, _ in true], [bare(w.text + "_")[0][:-1] for w in words], False
    )
    heard = {a + n: words[b + n] for a, b, size in matcher.get_matching_blocks() for n in range(size)}
    starts = [w.start - spans[true[n][1]][0] for n, w in heard.items() if n == 0 or true[n - 1][1] != true[n][1]]
    ends = [
        w.end - spans[true[n][1]][1] for n, w in heard.items() if n + 1 == len(true) or true[n + 1][1] != true[n][1]
    ]
    astray = [w for w in words if not any(start - 0.5 < w.end and w.start < end + 0.5 for start, end in spans)]
    results = {
        "machine": machine(),
        "model": arguments.model,
        "seconds": round(len(samples) / RATE),
        "seconds on one core": round(seconds),
        "sentences": len(clips),
        "share of words heard rightly": round(len(heard) / len(true), 2),
        "starts": errors(starts),
        "ends": errors(ends),
        "words in silence": len(astray),
    }
    with TemporaryDirectory() as folder:
        for minutes in (2, 20):  # the same speech, and then silence
            path = Path(folder) / "long.wav"
            soundfile.write(path, np.pad(samples[: 25 * RATE], (0, minutes * 60 * RATE)), RATE)
            tracemalloc.start()
            listener.words_in(open_sound(path, RATE), "en")
            results[f"peak megabytes beside the model, {minutes} minutes"] = round(
                tracemalloc.get_traced_memory()[1] / 1e6
            )
            tracemalloc.stop()
    print(results)
    if arguments.year != "2013":
        save("subtitles", results)


if __name__ == "__main__":
    main()

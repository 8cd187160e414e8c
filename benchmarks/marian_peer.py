"""Translates stdin's lines with native Marian, and prints the seconds, the tokens and the translations as JSON.

It is run by Python 3.10, and needs no package. The library is _bergamot*.so, unzipped from the wheel bergamot==0.4.5.
Only that file is loaded, since importing the package would fetch catalogues from the network.
"""

import argparse
import importlib.util
import json
import sys
import time
from pathlib import Path
from types import ModuleType


def load_library(path: Path) -> ModuleType:
    spec = importlib.util.spec_from_file_location("_bergamot", path)
    library = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(library)
    return library


def settings(options: argparse.Namespace) -> str:
    """Firefox's, except that a line is one sentence. JSON is YAML too."""

    def files(pattern: str) -> list[str]:
        return sorted(map(str, options.folder.glob(pattern)))

    chosen = {
        "models": files("model.*.bin"),
        "vocabs": files("srcvocab*.spm") + files("trgvocab*.spm") or files("vocab*.spm") * 2,
        "beam-size": 1,
        "normalize": 1.0,
        "word-penalty": 0,
        "max-length-break": 128,
        "max-length-factor": options.length_factor,
        "mini-batch-words": options.batch_words,
        "workspace": 128,
        "skip-cost": True,
        "gemm-precision": options.precision,
        "alignment": "soft",
        "ssplit-mode": "sentence",
        "quiet": True,
        "quiet-translation": True,
    }
    if files("lex.*.bin") and not options.no_shortlist:
        chosen["shortlist"] = [*files("lex.*.bin"), False]
    return json.dumps(chosen)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path)
    parser.add_argument("folder", type=Path, help="Mozilla's files, not gzipped")
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--batch-words", type=int, default=512)
    parser.add_argument("--precision", default="int8shiftAlphaAll")
    parser.add_argument("--no-shortlist", action="store_true")
    parser.add_argument("--one-by-one", action="store_true", help="wait for each line before giving the next")
    parser.add_argument("--length-factor", type=float, default=2.0)
    parser.add_argument("--cold", action="store_true", help="do not warm up")
    parser.add_argument("--input", type=Path, help="in place of stdin")
    options = parser.parse_args()
    content = options.input.read_bytes() if options.input else sys.stdin.buffer.read()
    lines = content.decode().removesuffix("\n").split("\n")

    library = load_library(options.library)
    service = library.Service(library.ServiceConfig(numWorkers=options.workers, cacheSize=0, logLevel="off"))
    model = service.modelFromConfig(settings(options))

    def translate(texts: list[str]) -> list:
        responses = service.translate(model, library.VectorString(texts), library.ResponseOptions())
        return [response.target for response in responses]

    if not options.cold:
        translate(lines[: 16 * options.workers])  # each worker builds its graph on first use
    start = time.perf_counter()
    written = [translate([line])[0] for line in lines] if options.one_by_one else translate(lines)
    seconds = time.perf_counter() - start
    tokens = sum(each.numWords(n) for each in written for n in range(each.numSentences()))
    json.dump({"seconds": seconds, "tokens": tokens, "translations": [each.text for each in written]}, sys.stdout)


if __name__ == "__main__":
    main()

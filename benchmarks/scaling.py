"""Two one-thread workers against one process, and the share of the work that only their parent can do.

    python benchmarks/scaling.py DATA

Both sides are the whole command, from its start, on distinct lines. It needs two quiet cores, and the en-pt model.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from common import WMT_HELP, machine, run, save

# The command line, which then prints the CPU time of its own process: in all, and when it sent its first shard.
MEASURED = """
import atexit, time
from heedful.cli import main
from heedful.scaling.workers import Workers

submit, sent = Workers.submit, []
Workers.submit = lambda *arguments: sent.append(time.process_time()) or submit(*arguments)
atexit.register(lambda: print(time.process_time(), min(sent, default=0)))
main()
"""


def translate(source: Path, workers: int) -> tuple[float, float, float, bytes]:
    """The wall time, the two CPU times, and the output."""
    output = source.with_suffix(".out")
    options = ["--to", "pt", "--threads", 1, "--workers", workers, "-i", source, "-o", output]
    finished = run([sys.executable, "-c", MEASURED, "translate", *options])
    return finished.seconds, *map(float, finished.output.split()), output.read_bytes()


def amdahl(serial_share: float) -> dict[int, float]:
    return {cores: round(1 / (serial_share + (1 - serial_share) / cores), 1) for cores in (16, 64)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help=WMT_HELP)
    parser.add_argument("--lines", type=int, default=8000)
    arguments = parser.parse_args()
    texts = [path.read_text(encoding="utf-8") for path in sorted(arguments.data.glob("newstest*.en"))]
    lines = list(dict.fromkeys(line for text in texts for line in text.split("\n") if line))[: arguments.lines]
    with tempfile.TemporaryDirectory() as folder:
        short, long = Path(folder, "short.txt"), Path(folder, "long.txt")
        short.write_text(lines[0], encoding="utf-8")
        long.write_text("\n".join(lines), encoding="utf-8")
        translate(short, 1)  # packs the model
        one_seconds, one_cpu, _, expected = translate(long, 1)
        two_seconds, parent_cpu, start_up, written = translate(long, 2)
    if written != expected:
        raise SystemExit("two workers wrote other bytes than one process")
    shares = {"this_input": parent_cpu / one_cpu, "without_start_up": (parent_cpu - start_up) / (one_cpu - start_up)}
    results = {
        "machine": machine("numpy"),
        "lines": len(lines),
        "seconds": {"one_process": round(one_seconds, 2), "two_workers": round(two_seconds, 2)},
        "speed_up": round(one_seconds / two_seconds, 3),
        "cpu_seconds": {"one_process": round(one_cpu, 2), "parent": round(parent_cpu, 2), "start": round(start_up, 2)},
        "serial_share": {name: round(share, 4) for name, share in shares.items()},
        "predicted_speed_up": {name: amdahl(share) for name, share in shares.items()},
    }
    save("scaling", results)
    for name, value in results.items():
        print(f"{name}: {value}")


if __name__ == "__main__":
    main()

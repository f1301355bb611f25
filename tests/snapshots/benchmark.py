#!/usr/bin/env python3
"""Times a whole replay of large snapshots against Python's pickle.load of them, and measures its memory."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SHAPES = {
    "shared frames": ["--sharing", "frames"],
    "shared lists": ["--sharing", "lists"],
    "nothing shared": ["--sharing", "none"],
    "no stack twice": ["--distinct-stacks", "0"],
}
TIME_TARGET = 1 / 3
MEMORY_TARGET = 2
MIB = 1 << 20

# Times the call alone: not the interpreter's start, and not the freeing of what it loaded.
LOAD = """
import os, pickle, sys, time
with open(sys.argv[1], "rb") as file:
    start = time.perf_counter()
    snapshot = pickle.load(file)
print(time.perf_counter() - start, flush=True)
os._exit(0)
"""


def python_seconds(path: Path) -> float:
    return float(subprocess.check_output([sys.executable, "-c", LOAD, str(path)]))


def replay_seconds_and_bytes(program: str, path: Path) -> tuple[float, int]:
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        child = subprocess.Popen([program, "replay", str(path), "--json"], stdout=output)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        if child.returncode != 0 or json.load(output)["fidelity"]["first_difference"] is not None:
            sys.exit("the replay failed or was not exact, so its time means nothing")
    return seconds, usage.ru_maxrss * 1024


def judged(ratio: float, target: float) -> str:
    return f"{ratio:5.2f} {'met' if ratio <= target else 'MISSED':6}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program")
    parser.add_argument("--megabytes", default="200")
    parser.add_argument("--repetitions", type=int, default=3)
    arguments = parser.parse_args()

    print(f"{'snapshot':16}{'MiB':>5}{'pickle.load':>13}{'replay':>9}  ratio (1/3) {'memory':>10}  to the file (2)")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "large.pickle")
        for name, options in SHAPES.items():
            writer = Path(__file__).with_name("write_large.py")
            subprocess.run([sys.executable, "-B", writer, path, "--megabytes", arguments.megabytes, *options],
                           check=True, stdout=subprocess.DEVNULL)
            runs = [(python_seconds(path), *replay_seconds_and_bytes(arguments.program, path))
                    for _ in range(arguments.repetitions)]
            python, replay = min(run[0] for run in runs), min(run[1] for run in runs)
            memory, size = max(run[2] for run in runs), path.stat().st_size
            print(f"{name:16}{size // MIB:5}{python:11.2f} s{replay:7.2f} s  {judged(replay / python, TIME_TARGET)}"
                  f"{memory // MIB:6} MiB  {judged(memory / size, MEMORY_TARGET)}", flush=True)


if __name__ == "__main__":
    main()

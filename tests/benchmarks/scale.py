#!/usr/bin/env python3
"""Runs whole processes on traces of one shape at two sizes, and shows how time and memory grow for each event."""

import argparse
import json
import os
import re
import signal
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from subprocess import check_output

# The arguments of `gen` for the smaller trace and for the larger one.
SHAPES = {
    "10M to 100M events": ("churn --events 10M", "churn --events 100M"),
    "100k to 1M live": ("churn:live=100000,max-size=64KiB --events 400k",
                        "churn:live=1000000,max-size=64KiB --events 4M"),
    "100 to 1000 queues": ("pipeline:queues=100 --events 2M", "pipeline:queues=1000 --events 2M"),
    "100k to 1M waiting": ("backlog:frees=100000 --events 1", "backlog:frees=1000000 --events 1"),
}
REPORTS = {
    "info": "info TRACE",
    "--html": "replay TRACE -s tlsf --html /dev/null",
    "--placements": "replay TRACE -s tlsf --placements /dev/null",
    "diff": "diff TRACE TRACE -s tlsf",
    "fit": "fit TRACE -s tlsf",
}
# Enough for `bump`, which reuses nothing, so that no run ends early.
CAPACITY = "1024TiB"


@dataclass
class Cost:
    nanos_an_event: float
    megabytes: float


def measure(command: list[str], events: int, limit: int) -> Cost | None:
    """Processor time and peak memory, or None if the command takes longer than `limit` seconds."""
    quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    child = os.posix_spawn(command[0], command, os.environ, file_actions=quiet)
    deadline = time.monotonic() + limit
    while (ended := os.wait4(child, os.WNOHANG))[0] == 0:
        if time.monotonic() > deadline:
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)
            return None
        time.sleep(0.02)
    _, status, usage = ended
    if status != 0:
        sys.exit(f"this failed or had a finding, so its time means nothing: {' '.join(command)}")
    return Cost((usage.ru_utime + usage.ru_stime) * 1e9 / events, usage.ru_maxrss * 1024 / 1e6)


def shown(cost: Cost | None) -> str:
    return f"{cost.nanos_an_event:8.0f} ns{cost.megabytes:7.0f} MB" if cost else f"{'too slow':>21}"


def commands(program: str) -> dict[str, str]:
    strategies = json.loads(check_output([program, "strategies", "--json"]))["strategies"]
    replays = {each["name"]: f"replay TRACE -s {each['name']} --capacity {CAPACITY}" for each in strategies
               if each["name"] not in ("plugin", "driver-pool")}
    return replays | REPORTS


def generate(program: str, workload: str, path: Path) -> int:
    return int(json.loads(check_output([program, "gen", *workload.split(), "-o", path, "--json"]))["trace"]["events"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program")
    parser.add_argument("--shapes", default="", help="a regular expression, such as 'live|queues'")
    parser.add_argument("--cases", default="", help="a regular expression, such as 'tlsf|html'")
    parser.add_argument("--limit", type=int, default=600, help="seconds for each run")
    arguments = parser.parse_args()
    program = os.path.abspath(arguments.program)
    cases = {name: text for name, text in commands(program).items() if re.search(arguments.cases, name)}

    for shape in (name for name in SHAPES if re.search(arguments.shapes, name)):
        print(f"{shape:20}{'smaller':>21}{'larger':>21}  growth of ns", flush=True)
        with tempfile.TemporaryDirectory() as folder:
            paths = [Path(folder, name) for name in ("smaller.atb", "larger.atb")]
            counts = [generate(program, workload, path) for workload, path in zip(SHAPES[shape], paths)]
            for name, text in cases.items():
                small, large = (
                    measure([program, *(str(path) if word == "TRACE" else word for word in text.split())], events,
                            arguments.limit) for path, events in zip(paths, counts))
                growth = f"{large.nanos_an_event / small.nanos_an_event:14.2f}" if small and large else ""
                print(f"  {name:18}{shown(small)}{shown(large)}{growth}", flush=True)


if __name__ == "__main__":
    main()

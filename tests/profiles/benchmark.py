#!/usr/bin/env python3
"""Times `allocsim info` on generated profiles that are mostly other events, against taking their SHA-256."""

import argparse
import gzip
import hashlib
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from xspace import ALLOC, FREE, OTHER, event, field, head, memory_event, names, plane

LIMIT = 16 << 30
TARGET = 300


def allocator_line(events: int) -> bytes:
    """Steps that each pile up 500 blocks in a preallocated region, and free them from the top."""
    parts: list[bytes] = []
    sizes = [256 * (1 + index * 37 % 1000) for index in range(500)]
    live = peak = 0
    for step in range(events // (2 * len(sizes))):
        parts.append(event(OTHER, len(parts), 900, step_num=step))
        for size in sizes:
            live += size
            peak = max(peak, live)
            parts.append(memory_event(ALLOC, len(parts), (1 << 46) + live - size, size, live, peak, LIMIT))
        for size in reversed(sizes):
            live -= size
            parts.append(memory_event(FREE, len(parts), (1 << 46) + live, size, live, peak, LIMIT))
    return field(3, b"".join(parts))


def write_profile(path: Path, allocator: bytes, megabytes: int, other_plane: str) -> None:
    """The other events have two stats and some 35 bytes, as most in TensorFlow's profiles do."""
    line = field(3, b"".join(event(OTHER, 10 ** 8 + 977 * index, 500, id=7 ** 11 + index, iter_num=index % 9)
                             for index in range(30_000)))
    count = (megabytes * 10 ** 6 - len(allocator)) // len(line)
    is_host = other_plane == "/host:CPU"
    start = field(2, other_plane) + (allocator if is_host else b"")
    with gzip.open(path, "wb", 1) if path.suffix == ".gz" else path.open("wb") as file:
        file.write(head(1, len(start) + count * len(line) + len(names())) + start)
        for _ in range(count):
            file.write(line)
        file.write(names() + (b"" if is_host else plane("/host:CPU", allocator)))


def measure(program: str, path: Path) -> tuple[float, float]:
    """The least CPU seconds of three runs, and their MiB. A new Python starts each, since a fork of this is large."""
    results = []
    for _ in range(3):
        words = subprocess.check_output([sys.executable, "-B", __file__, program, "--one", str(path)]).split()
        results.append((float(words[0]), float(words[1])))
    return min(results)


def measure_once(program: str, path: str) -> None:
    child = subprocess.Popen([program, "info", path], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    assert status == 0
    print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def hash_seconds(path: Path) -> float:
    start = time.process_time()
    digest = hashlib.sha256()
    with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
        while chunk := file.read(1 << 20):
            digest.update(chunk)
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program")
    parser.add_argument("--megabytes", type=int, default=500)
    parser.add_argument("--events", type=int, default=200_000, help="of the allocator")
    parser.add_argument("--one", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.one:
        measure_once(options.program, options.one)
        return
    allocator = allocator_line(options.events)
    with tempfile.TemporaryDirectory() as folder:
        alone = Path(folder, "alone.xplane.pb")
        alone.write_bytes(plane("/host:CPU", allocator))
        print("the allocator's events alone: {:.2f} s, {:.0f} MiB".format(*measure(options.program, alone)))
        for name, other_plane in [("host.pb", "/host:CPU"), ("gpu.pb", "/device:GPU:0"), ("host.pb.gz", "/host:CPU")]:
            path = Path(folder, name)
            write_profile(path, allocator, options.megabytes, other_plane)
            seconds, memory = measure(options.program, path)
            print(f"{name}: {seconds:.2f} s, {options.megabytes / seconds:.0f} MB a CPU second (target {TARGET}), "
                  f"{seconds / hash_seconds(path):.2f} of the baseline's time, {memory:.0f} MiB")
            path.unlink()


if __name__ == "__main__":
    main()

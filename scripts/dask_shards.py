#!/usr/bin/python3
"""Runs the shards of `allocsim sweep` or `allocsim fuzz` on a Dask cluster, and merges them.

examples:
  scripts/dask_shards.py -o results.json sweep suite.json --label v1.2
  scripts/dask_shards.py --scheduler tcp://head:8786 --shards 200 -o fuzz.json fuzz --runs 100M

Workers must see the program, the current folder and the traces under the same paths as this machine does.
It exits as the unsharded command would, or with 3 if a shard is lost too often.
"""

from __future__ import annotations

import argparse
import ctypes
import logging
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NoReturn

BAD_INPUT = 2
MACHINE_FAULT = 3
LOOPBACK = "127.0.0.1"
CONNECT_SECONDS = 30
PR_SET_PDEATHSIG = 1
# Every shard would write the same file, or the driver needs the option for itself.
RESERVED_OPTIONS = ("-o", "--output", "--csv", "--junit", "--json", "--shard")


def say(message: str) -> None:
    print(f"allocsim: {message}", file=sys.stderr)


def fail(status: int, message: str) -> NoReturn:
    say(message)
    sys.exit(status)


def run_shard(command: list[str], folder: str) -> subprocess.CompletedProcess[bytes]:
    """Runs on a worker. The shard comes back through Dask, so workers need no folder to write in."""
    prctl = getattr(ctypes.CDLL(None), "prctl", None)

    def end_with_worker() -> None:
        if prctl is not None:
            prctl(PR_SET_PDEATHSIG, int(signal.SIGKILL))

    return subprocess.run(
        command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, preexec_fn=end_with_worker, check=False
    )


def import_distributed() -> Any:
    """Much of it has no annotations."""
    try:
        import distributed
    except ImportError:
        fail(MACHINE_FAULT, f"{sys.executable} lacks Dask; install python3-distributed, and use /usr/bin/python3")
    return distributed


def local_cluster(workers: int, folder: str) -> Any:
    """Spelled out, because LocalCluster lets its workers serve HTTP on every interface."""
    distributed = import_distributed()
    private = {"host": LOOPBACK, "port": 0, "dashboard": False, "dashboard_address": f"{LOOPBACK}:0"}
    worker = {**private, "nthreads": 1, "local_directory": folder, "silence_logs": logging.ERROR}
    return distributed.SpecCluster(
        scheduler={"cls": distributed.Scheduler, "options": private},
        workers={index: {"cls": distributed.Nanny, "options": worker} for index in range(workers)},
        silence_logs=logging.ERROR,
    )


@contextmanager
def connect(scheduler: str | None, workers: int) -> Iterator[Any]:
    distributed = import_distributed()
    # It logs tracebacks for a lost scheduler, which we report in a line.
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        cluster = scheduler or stack.enter_context(local_cluster(workers, folder))
        try:
            client = stack.enter_context(distributed.Client(cluster, timeout=CONNECT_SECONDS))
        except ValueError as error:
            fail(BAD_INPUT, f"--scheduler: {error}; write it like tcp://host:8786")
        except OSError as error:
            fail(MACHINE_FAULT, f"cannot reach the scheduler: {error}")
        yield client


def finished_shard(future: Any) -> bytes | str:
    """The shard's JSON, or why it was lost. Bad input would be as bad again, and ends the run."""
    if future.cancelled():
        fail(MACHINE_FAULT, "the scheduler has gone, or has cancelled the work")
    if future.status == "error":
        return str(future.exception())
    process: subprocess.CompletedProcess[bytes] = future.result()
    errors = process.stderr.decode(errors="replace").strip()
    if process.returncode == BAD_INPUT:
        print(errors, file=sys.stderr)
        sys.exit(BAD_INPUT)
    if process.returncode in (0, 1) and process.stdout:
        return process.stdout
    ending = f"signal {-process.returncode}" if process.returncode < 0 else f"status {process.returncode}"
    return f"it ended with {ending}. {errors}".strip()


def run_shards(client: Any, command: list[str], count: int, retries: int) -> dict[int, bytes]:
    """Dask itself moves the shard of a worker that dies. Whatever else goes wrong is tried again here."""
    pending = import_distributed().as_completed()
    attempts: dict[str, tuple[int, int]] = {}

    def submit(index: int, losses: int) -> None:
        future = client.submit(run_shard, [*command, "--shard", f"{index}/{count}", "--json"], os.getcwd(), pure=False)
        attempts[future.key] = (index, losses)
        pending.add(future)

    for index in range(1, count + 1):
        submit(index, 0)
    shards: dict[int, bytes] = {}
    for future in pending:
        index, losses = attempts.pop(future.key)
        outcome = finished_shard(future)
        if isinstance(outcome, bytes):
            shards[index] = outcome
        elif losses < retries:
            say(f"warning: trying shard {index}/{count} again: {outcome}")
            submit(index, losses + 1)
        else:
            fail(MACHINE_FAULT, f"giving up on shard {index}/{count} after try {losses + 1}: {outcome}")
    return shards


def merge(program: str, shards: dict[int, bytes], options: list[str]) -> int:
    with tempfile.TemporaryDirectory() as folder:
        paths = {Path(folder, f"shard-{index}.json"): shard for index, shard in sorted(shards.items())}
        for path, shard in paths.items():
            path.write_bytes(shard)
        status = subprocess.run([program, "merge", *paths, *options], check=False).returncode
    return status if status >= 0 else MACHINE_FAULT


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of 1 or more")
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("-o", "--output", metavar="FILE", required=True, help="write the merged JSON")
    parser.add_argument("--csv", metavar="FILE", help="of a sweep: write the results for a spreadsheet")
    parser.add_argument("--trace", metavar="FILE", help="of fuzzing: write the smallest failing trace")
    parser.add_argument("--shards", type=positive, metavar="N", help="default: two for each thread, and at least 16")
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--workers", type=positive, metavar="N", help="of the local cluster (default: one a core)")
    where.add_argument("--scheduler", metavar="ADDRESS", help="use this cluster instead of a local one")
    parser.add_argument("--retries", type=int, default=2, metavar="N", help="for each shard (default: 2)")
    parser.add_argument("--program", metavar="FILE", help="default: this checkout's allocsim, else that on the PATH")
    parser.add_argument("command", choices=("sweep", "fuzz"))
    parser.add_argument("arguments", nargs=argparse.REMAINDER, help="the command's own")
    return parser.parse_args()


def find_program(named: str | None) -> str:
    built = str(Path(__file__).resolve().parents[1] / "build/release/allocsim")
    program = shutil.which(named) if named else shutil.which(built) or shutil.which("allocsim")
    if program is None:
        fail(BAD_INPUT, f"cannot run {named or 'allocsim'}; run scripts/allocsim once, or give --program")
    return os.path.abspath(program)


def check_outputs(outputs: list[str], arguments: list[str]) -> None:
    """Before the long work."""
    for word in arguments:
        if word.partition("=")[0] in RESERVED_OPTIONS:
            fail(BAD_INPUT, f"{word} cannot go to the shards; give -o, --csv or --trace before the command")
    for output in outputs:
        if any(os.path.realpath(output) == os.path.realpath(word) for word in arguments if os.path.isfile(word)):
            fail(BAD_INPUT, f"{output}: the output would replace the input; choose another name")
        if not Path(output).parent.is_dir():
            fail(MACHINE_FAULT, f"cannot write {output}: its folder does not exist")


def main() -> int:
    given = parse_arguments()
    program = find_program(given.program)
    if (given.trace if given.command == "sweep" else given.csv) is not None:
        fail(BAD_INPUT, "--csv is only for sweep, and --trace only for fuzz; leave it out")
    named = {"--output": given.output, "--csv": given.csv, "--trace": given.trace}
    outputs = {option: path for option, path in named.items() if path is not None}
    check_outputs(list(outputs.values()), given.arguments)
    # Dask runs a shard on each of its threads.
    has_jobs = any(word.startswith(("-j", "--jobs")) for word in given.arguments)
    command = [program, given.command, *given.arguments, *([] if has_jobs else ["--jobs", "1"])]
    with connect(given.scheduler, given.workers or os.cpu_count() or 1) as client:
        threads = sum(client.nthreads().values())
        if threads == 0:
            say("warning: the cluster has no worker yet; waiting for one")
        shards = run_shards(client, command, given.shards or max(16, 2 * threads), given.retries)
    return merge(program, shards, [f"{option}={path}" for option, path in outputs.items()])


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)

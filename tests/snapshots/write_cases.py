#!/usr/bin/env python3
"""Writes snapshots of random workloads on the model allocator, and in cases.json what replaying them must give."""

import argparse
import json
import pickle
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate, pairwise
from pathlib import Path
from random import Random

import frames
import layout
from caching_model import Allocator, Event
from case_table import CASES, Case
from cuts import start_state_features
from model_device import Device
from settings import Settings
from workload import Placement, Player, Step, played, random_steps, with_ending_pools

ATTEMPTS = 200
RESERVED_SIGN = {"segment_alloc": 1, "segment_map": 1, "segment_free": -1, "segment_unmap": -1}


@dataclass
class Recording:
    allocator: Allocator
    placements: list[Placement | None]
    first_kept: int  # the oldest event that the file holds


def new_allocator(case: Case) -> Allocator:
    allocator = Allocator(Settings(case.conf), Device(case.capacity, case.rising), case.tie)
    allocator.own_allocators = {(0, 1)} if case.own_allocator else set()
    return allocator


def is_release(event: Event) -> bool:
    return RESERVED_SIGN.get(event.action) == -1


def empty_cache_looks_like_retry(history: list[Event]) -> bool:
    """Releases directly before an oom are read as that request's retry, whatever their frames say."""
    return any(after.action == "oom" and before.frames == frames.EMPTY_CACHE for before, after in pairwise(history))


def reservation_size_matters(case: Case, steps: list[Step], run: Player) -> bool:
    """An exact replay knows no capacity, so its reservations are 1 TiB instead of 9/8 of it."""
    if case.capacity is None or not run.allocator.settings.expandable:
        return False
    roomy = new_allocator(case)
    roomy.device.reservation = None
    if played(roomy, steps).placements != run.placements:
        return True
    return [event.size for event in roomy.history] != [event.size for event in run.allocator.history]


def find_cut(case: Case, steps: list[Step], run: Player) -> int | None:
    history = run.allocator.history
    rerun = Player(new_allocator(case))
    for step, start, end in zip(steps[:len(steps) * 2 // 3], run.step_starts, run.step_starts[1:]):
        flushes = start < end and is_release(history[start])
        kind = "anywhere" if not flushes else "before retry" if step.action == "request" else "before empty_cache"
        if kind == case.cut and start > len(history) // 5:
            features = start_state_features(rerun.allocator, history[start:])
            if features is not None and features.issuperset(case.start_needs):
                return start
        rerun.play(step)
    return None


def record(case: Case, seed: int) -> Recording:
    """Draws workloads until one exercises all that the case is named for."""
    for attempt in range(ATTEMPTS):
        allocator = new_allocator(case)
        random = Random(f"{case.name} {seed} {attempt}")
        steps = random_steps(random, allocator.settings, case.requests, case.streams, case.private_pools)
        steps = with_ending_pools(random, steps) if case.pools_end else steps
        run = played(allocator, steps)
        if not allocator.exercised.issuperset(case.needs) or empty_cache_looks_like_retry(allocator.history):
            continue
        if case.exact and reservation_size_matters(case, steps, run):
            continue
        first_kept = find_cut(case, steps, run) if case.cut else 0
        if first_kept is not None:
            return Recording(allocator, run.placements, first_kept)
    raise AssertionError(f"{case.name}: none of {ATTEMPTS} workloads exercises {case.needs + case.start_needs}")


def bystander(case: Case, seed: int) -> Recording:
    """A short run for another device of the same file, on the other side of the origin."""
    allocator = Allocator(Settings(case.conf), Device(rising=not case.rising))
    steps = random_steps(Random(seed), allocator.settings, 100, case.streams, False)
    return Recording(allocator, played(allocator, steps).placements, 0)


def frames_for(case: Case, event: Event) -> frames.Stack:
    if case.layout == "python stacks":
        return [frame for frame in event.frames if str(frame["filename"]).endswith(".py")]
    return frames.called_from(frames.MALLOC, 0) if case.layout == "alloc context" else event.frames


def file_content(case: Case, recordings: list[Recording]) -> bytes:
    traces = [[layout.event_record(event, index, frames_for(case, event), case.pool_ids)
               for index, event in enumerate(recording.allocator.history) if index >= recording.first_kept]
              for recording in recordings]
    snapshot = layout.snapshot([recording.allocator for recording in recordings], traces)
    if case.layout == "annotated":
        layout.annotate(snapshot, case.device)
    if case.layout == "2.0":
        layout.downgrade_to_2_0(snapshot)
    pickled = pickle.dumps(snapshot, case.protocol)
    return layout.html_page(pickled).encode() if case.layout == "html" else pickled


def peak(recording: Recording, changes: Iterable[int]) -> int:
    return max(list(accumulate(changes, initial=0))[recording.first_kept:])


def reserved_changes(recording: Recording) -> Iterator[int]:
    return (RESERVED_SIGN.get(event.action, 0) * event.size for event in recording.allocator.history)


def requested_changes(recording: Recording) -> Iterator[int]:
    """A block that was pending when the history begins counts as live until its free completes."""
    let_go: set[int] = set()
    for index, event in enumerate(recording.allocator.history):
        if event.action == "free_requested" and index >= recording.first_kept:
            let_go.add(event.address)
            yield -event.size
        elif event.action == "free_completed":
            yield 0 if event.address in let_go else -event.size
            let_go.discard(event.address)
        else:
            yield event.size if event.action == "alloc" else 0


def what_if_args(case: Case) -> list[str]:
    if case.conf and case.tie == "address":
        args = ["--alloc-conf", case.conf]
    else:
        args = ["-s", "caching:" + ",".join(filter(None, [case.conf.replace(":", "="), f"tie={case.tie}"]))]
    if case.capacity is not None:
        args += ["--capacity", str(case.capacity)]
    return args + ["--address-order", "rising" if case.rising else "falling"]


def placements_csv(placements: list[Placement | None]) -> str:
    rows = [f"{request},ok,{place.segment},{place.offset},{place.length}\n" if place else f"{request},oom,,,\n"
            for request, place in enumerate(placements, 1)]
    return "id,status,segment,offset,length\n" + "".join(rows)


def write_case(case: Case, seed: int, folder: Path) -> layout.Record:
    name = f"{case.name}-{seed}"
    file = name + (".html" if case.layout == "html" else ".pickle")
    recording = record(case, seed)
    recordings = [recording if device == case.device else bystander(case, seed) for device in range(case.devices)]
    (folder / file).write_bytes(file_content(case, recordings))
    peak_reserved = peak(recording, reserved_changes(recording))
    what_if = None
    if case.cut is None:
        (folder / f"{name}.csv").write_text(placements_csv(recording.placements))
        what_if = {"args": what_if_args(case), "placements": f"{name}.csv", "peak_reserved": peak_reserved}
    actions = [event.action for event in recording.allocator.history[recording.first_kept:]]
    return {
        "name": name, "file": file, "device": case.device, "exact": case.exact, "tie": case.tie,
        "allocs": actions.count("alloc"), "driver_events": sum(action in RESERVED_SIGN for action in actions),
        "ooms": actions.count("oom"), "peak_requested": peak(recording, requested_changes(recording)),
        "peak_reserved": peak_reserved, "what_if": what_if, "capacity": case.capacity,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out_dir", type=Path)
    parser.add_argument("--seeds", type=int, default=1, help="workloads for each case (default 1)")
    parser.add_argument("--only", nargs="+", metavar="CASE", help="write only these cases")
    options = parser.parse_args()
    options.out_dir.mkdir(parents=True, exist_ok=True)
    chosen = [case for case in CASES if not options.only or case.name in options.only]
    cases = [write_case(case, seed, options.out_dir) for case in chosen for seed in range(options.seeds)]
    (options.out_dir / "cases.json").write_text(json.dumps(cases, indent=1) + "\n")


if __name__ == "__main__":
    main()

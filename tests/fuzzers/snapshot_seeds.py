"""Snapshots of a few requests on the model allocator. tests/snapshots must be on the module path."""

import pickle
import pickletools
from dataclasses import replace
from random import Random

import layout
from case_table import CASES, Case
from sizes import MIB
from workload import Step, played, random_steps
from write_cases import Recording, file_content, new_allocator

REQUESTS = 7

SNAPSHOT_WORDS: list[str | bytes] = [
    b"\x8c" + bytes([len(word)]) + word for word in (
        b"alloc", b"free_requested", b"free_completed", b"segment_alloc", b"segment_free", b"segment_map",
        b"segment_unmap", b"oom", b"pool_id", b"user_metadata", b"inactive", b"small", b"\xed\xa0\x80")
] + [pickle.dumps(value, 2)[2:-1] for value in (-1, 2 * MIB, 20 * MIB, 2 ** 63, 2 ** 64 - 1, 2 ** 64, 0.5, None)]


def short_recording(case: Case, seed: int) -> Recording:
    """Frees and a flush follow the requests, and every other history lacks its beginning."""
    allocator = new_allocator(replace(case, capacity=case.capacity and 64 * MIB))
    random = Random(f"{case.name} {seed}")
    steps = random_steps(random, allocator.settings, REQUESTS, case.streams, case.private_pools)
    freed = {step.request for step in steps if step.action == "free"}
    for request in sorted(set(random.sample(range(1, REQUESTS + 1), 4)) - freed):
        steps += [Step("free", request), Step("complete", request)]
    steps += [Step("empty_cache"), Step("request", REQUESTS + 1, 3 * MIB)]
    placements = played(allocator, steps).placements
    return Recording(allocator, placements, len(allocator.history) // 2 if seed % 2 else 0)


def snapshot_seed(case: Case, seed: int) -> bytes:
    recordings = [short_recording(case, seed + device) for device in range(case.devices)]
    snapshot = pickle.loads(file_content(replace(case, layout="current") if case.layout == "html" else case,
                                         recordings))
    if case.layout == "annotated":
        snapshot["external_annotations"] = [{"stage": stage, "name": "step", "device": 0, "time_us": layout.START_US}
                                            for stage in ("START", "END")]
    # Without the memo entries that nothing uses, dropping a dict does not renumber the others.
    pickled = pickletools.optimize(pickle.dumps(snapshot, case.protocol))
    return layout.html_page(pickled).encode() if case.layout == "html" else pickled


def snapshot_seeds() -> list[str | bytes]:
    outgrows_the_stack = pickle.dumps({"segments": [], "other": (None,) * 1100})
    return [snapshot_seed(case, seed) for case in CASES for seed in range(2)] + [outgrows_the_stack]

"""Reads a recording's events, to hold them against arithmetic."""

import json
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
H200 = ROOT / "tests/data/h200"
MIB = 1 << 20


def events_of(recording):
    return [json.loads(line) for line in bytes(recording).splitlines()[1:]]


def allocs_of(recording):
    return [event for event in events_of(recording) if event["op"] == "alloc"]


def sizes_of(recording):
    return [alloc["size"] for alloc in allocs_of(recording)]


def steps_of(recording):
    return sum(event.get("name", "").startswith("Optimizer.step") for event in events_of(recording))


def peaks_of(recording):
    """The most that each category held at once, and under "all" the most that all did."""
    live, now, peaks = {}, Counter(), Counter()
    for event in events_of(recording):
        if event["op"] in ("alloc", "free"):
            block = live.setdefault(event["id"], event)
            for key in (block["category"], "all"):
                now[key] += block["size"] if event["op"] == "alloc" else -block["size"]
                peaks[key] = max(peaks[key], now[key])
    return peaks


def weight_bytes(model):
    return sum(parameter.numel() * parameter.element_size() for parameter in model.parameters())

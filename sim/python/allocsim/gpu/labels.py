"""Writes categories into a snapshot of PyTorch's."""

import bisect
from collections.abc import Iterator, Sequence
from typing import Any

from ..training.categories import Life, Phase, settle

Entry = dict[str, Any]
#: When, the address of a live block, and its category.
Sighting = tuple[int, int, str]


def _lives(history: Sequence[Entry], first: int) -> Iterator[tuple[Entry, Life]]:
    live: dict[int, Life] = {}
    now = first
    for entry in history:
        if entry["action"] == "alloc":
            is_from_module = any(frame["name"] == "forward" for frame in entry.get("frames", ()))
            live[entry["addr"]] = Life(now, is_from_module)
            yield entry, live[entry["addr"]]
            now += 1
        elif entry["action"] == "free_requested" and entry["addr"] in live:
            live.pop(entry["addr"]).died = now


def since(history: list[Entry], allocs: int) -> list[Entry]:
    """The end of a history that has that many allocs, for one that was already being kept."""
    positions = [position for position, entry in enumerate(history) if entry["action"] == "alloc"]
    return history[positions[-allocs - 1] + 1:] if allocs < len(positions) else history


def label(snapshot: dict[str, Any], device: int, allocs: int, phases: Sequence[tuple[int, Phase]],
          sightings: Sequence[Sighting]) -> None:
    """Time is the device's count of allocs, which is `allocs` at the snapshot. A history may have lost its start."""
    history = snapshot["device_traces"][device]
    first = allocs - sum(entry["action"] == "alloc" for entry in history)
    born = list(_lives(history, first))

    at_address: dict[int, list[Life]] = {}
    for entry, life in born:
        at_address.setdefault(entry["addr"], []).append(life)
    older: dict[int, str] = {}
    for when, address, category in sightings:
        if earlier := bisect.bisect_left(at_address.get(address, []), when, key=lambda life: life.born):
            at_address[address][earlier - 1].category = category
        elif when >= first and address not in at_address:
            older[address] = category

    for (entry, _), settled in zip(born, settle([life for _, life in born], phases)):
        if settled is not None:
            entry["category"] = settled
    for segment in snapshot["segments"]:
        for block in segment["blocks"] if segment["device"] == device else ():
            if block["state"] == "active_allocated" and block.get("address") in older:
                block["category"] = older[block["address"]]

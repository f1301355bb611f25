#!/usr/bin/env python3
"""Writes a large, self-consistent snapshot of a steady training loop, for timing the reader."""

import argparse
import gc
import pickle
from pathlib import Path
from random import Random

import frames
import layout
from caching_model import DEFAULT_POOL, Allocator, Event
from frames import Stack, frame
from model_device import Device
from settings import Settings
from sizes import MIB
from workload import Player, Step

LAYERS = 250
TENSOR_SIZES = (4, 4096, 48_000, 786_432, 3 * MIB, 3 * MIB, 12 * MIB, 25_000_000)
NATIVE_FRAMES = [frame(f"at::native::op_{n}(at::Tensor const&, c10::ArrayRef<long>)", "??") for n in range(600)]
TORCH_FRAMES = [frame(f"call_{n}", f"{frames.TORCH}nn/modules/module_{n % 40}.py", 20 + n) for n in range(300)]
USER_FRAMES = [frame(f"layer_{n}", frames.USER_FILE, 10 + n) for n in range(100)]


def training_step(random: Random) -> list[Step]:
    """Frees all that it requests: activations live until the backward pass, scratch tensors only briefly."""
    def request(number: int) -> list[Step]:
        return [Step("request", number, random.choice(TENSOR_SIZES))]

    def free(number: int) -> list[Step]:
        return [Step("free", number), Step("complete", number)]

    scratch = LAYERS + 1
    steps: list[Step] = []
    for layer in range(1, LAYERS + 1):
        steps += request(scratch) + request(layer) + free(scratch)
    for layer in range(LAYERS, 0, -1):
        steps += request(scratch) + free(layer) + free(scratch)
    return steps


def run_until_steady(allocator: Allocator) -> tuple[list[Event], list[Event]]:
    """Returns the warm-up, and a step that makes no driver call and so leaves the state as it found it."""
    random = Random(0)
    for layer in range(LAYERS):
        weights = frames.called_from(frames.MALLOC, layer % len(USER_FRAMES))
        allocator.allocate(random.choice(TENSOR_SIZES), 0, DEFAULT_POOL, weights)
    steps = training_step(random)
    player = Player(allocator)
    while True:
        start, reserved = len(allocator.history), allocator.device.used
        for step in steps:
            player.play(step)
        if allocator.device.used == reserved:
            return allocator.history[:start], allocator.history[start:]


class Stacks:
    """Hands out deep stacks in rotation. Allocs and frees each have half of the distinct ones."""

    def __init__(self, sharing: str, distinct: int) -> None:
        self._random = Random(1)
        self._sharing = sharing
        self._distinct = distinct
        self._known: dict[int, Stack] = {}
        self._uses = {False: 0, True: 0}

    def next(self, freeing: bool) -> Stack:
        if self._distinct == 0:
            stack = self._random_stack(freeing)
        else:
            key = (2 * self._uses[freeing] + freeing) % self._distinct
            self._uses[freeing] += 1
            if key not in self._known:
                self._known[key] = self._random_stack(freeing)
            stack = self._known[key]
        if self._sharing == "none":
            return [dict(shared) for shared in stack]
        return stack if self._sharing == "lists" else list(stack)

    def _random_stack(self, freeing: bool) -> Stack:
        innermost = frames.FREE if freeing else frames.MALLOC
        python = self._random.choices(TORCH_FRAMES, k=20) + self._random.choices(USER_FRAMES, k=4)
        native_depth = self._random.randint(60, 100) - len(innermost) - len(python)
        return innermost + self._random.choices(NATIVE_FRAMES, k=native_depth) + python


def trace(events: list[Event], stacks: Stacks) -> list[layout.Record]:
    records = []
    stack: Stack = []
    previous = ""
    for index, event in enumerate(events):
        # A free's two events share one list, as do an alloc and the growth that serves it.
        if previous not in ("free_requested", "segment_alloc"):
            stack = stacks.next(freeing=event.action == "free_requested")
        records.append(layout.event_record(event, index, stack))
        previous = event.action
    return records


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--megabytes", type=float, required=True, help="about how many million bytes to write")
    parser.add_argument("--sharing", choices=("frames", "lists", "none"), default="frames",
                        help="what is shared by memo reference (default frames, as in real files)")
    parser.add_argument("--distinct-stacks", type=int, default=2000, help="0 makes every stack new (default 2000)")
    options = parser.parse_args()
    gc.disable()  # it would walk millions of dicts again and again, and find nothing
    allocator = Allocator(Settings(), Device())
    warm_up, steady = run_until_steady(allocator)

    def snapshot(repeats: int) -> layout.Record:
        stacks = Stacks(options.sharing, options.distinct_stacks)
        return layout.snapshot([allocator], [trace(warm_up + steady * repeats, stacks)])

    # A stack costs more on its first use, so measure a step only after all have been used, or the file is full.
    wanted = options.megabytes * 1e6
    repeats = 1
    while (size := len(pickle.dumps(snapshot(repeats), 4))) < wanted:
        if repeats * len(steady) * 2 // 3 >= options.distinct_stacks:
            step_size = len(pickle.dumps(snapshot(repeats + 1), 4)) - size
            repeats += round((wanted - size) / step_size)
            break
        repeats = min(2 * repeats, int(repeats * wanted / size) + 1)
    with options.out.open("wb") as file:
        pickle.dump(snapshot(repeats), file, 4)


if __name__ == "__main__":
    main()

"""Seeded random workloads, and playing them on the model."""

from dataclasses import dataclass, replace
from random import Random
from typing import Literal, NamedTuple

import frames
from caching_model import DEFAULT_POOL, Allocator, Block, Pool
from settings import Settings
from sizes import MIB

# In order of first use, which differs from the numeric order that a flush follows.
STREAMS = (0x7F31C4000B60, 0, 0x55D0C8A41E30)
PRIVATE_POOLS = ((0, 2), (1, 0), (0, 1))
NUDGES = (0, 0, 0, 0, 1, -1, 512, -512, -511, MIB, -MIB, -MIB + 512, -MIB - 512)
SITES = 12


@dataclass(frozen=True)
class Step:
    action: Literal["request", "free", "complete", "empty_cache", "end_pool"]
    request: int = 0  # counts from 1
    size: int = 0
    stream: int = 0
    pool: Pool = DEFAULT_POOL


class Placement(NamedTuple):
    segment: int
    offset: int
    length: int


def boundaries(settings: Settings) -> list[int]:
    """The sizes at which some rule changes its mind."""
    sizes = [512, 2048, MIB // 2, MIB, 2 * MIB, 4 * MIB, 5 * MIB, 9 * MIB, 10 * MIB, 16 * MIB, settings.large_segment]
    if settings.max_split is not None:
        sizes += [settings.max_split + settings.non_split_rounding * halves // 2 for halves in (0, 0, 0, 1, 2, 4)]
    return sizes + [32 * MIB, 48 * MIB, 128 * MIB]


def random_size(random: Random, edges: list[int]) -> int:
    if random.random() < 0.25:
        power = 1 << random.randrange(26)
        return power + random.randrange(power)
    edge = random.choice(edges)
    return edge + random.choice([nudge for nudge in NUDGES if -edge < nudge <= edge])


def random_steps(random: Random, settings: Settings, requests: int, streams: int, private_pools: bool) -> list[Step]:
    edges = boundaries(settings)
    favourites = [random_size(random, edges) for _ in range(10)]  # repeats make ties
    steps: list[Step] = []
    live: list[int] = []
    pending: list[int] = []
    wanted_live = 0
    for request in range(1, requests + 1):
        if request % 40 == 1:  # swells and ebbs leave whole segments idle
            wanted_live = random.choice((6, 20, 40, 60))
        while pending and random.random() < 0.25:
            steps.append(Step("complete", pending.pop(random.randrange(len(pending)))))
        size = random.choice(favourites) if random.random() < 0.4 else random_size(random, edges)
        stream = STREAMS[request - 1] if request <= streams else random.choice(STREAMS[:streams] + STREAMS[:1])
        pool = random.choice(PRIVATE_POOLS) if private_pools and random.random() < 0.25 else DEFAULT_POOL
        steps.append(Step("request", request, size, stream, pool))
        live.append(request)
        while live and random.random() < (0.75 if len(live) > wanted_live else 0.2):
            freed = live.pop(random.randrange(len(live)))
            steps.append(Step("free", freed))
            if random.random() < 0.1:  # record_stream
                pending.append(freed)
            else:
                steps.append(Step("complete", freed))
        if random.random() < 0.008:
            steps += [Step("complete", freed) for freed in pending] + [Step("empty_cache")]
            pending.clear()
    return steps


def with_ending_pools(random: Random, steps: list[Step]) -> list[Step]:
    """Now and then a private pool ends, and a new one of its kind takes its requests."""
    present = {pool: pool for pool in PRIVATE_POOLS}
    changed: list[Step] = []
    for number, step in enumerate(steps, 10):
        if random.random() < 0.01:
            role = random.choice(PRIVATE_POOLS)
            changed.append(Step("end_pool", pool=present[role]))
            present[role] = (number, 0) if role[0] else (0, number)
        changed.append(replace(step, pool=present.get(step.pool, step.pool)))
    return changed


class Player:
    def __init__(self, allocator: Allocator) -> None:
        self.allocator = allocator
        self.placements: list[Placement | None] = []  # None for a request that failed
        self.step_starts: list[int] = []  # the length of the history before each step
        self._blocks: dict[int, Block] = {}
        self._pending: dict[int, Block] = {}

    def play(self, step: Step) -> None:
        self.step_starts.append(len(self.allocator.history))
        site = step.request % SITES
        if step.action == "request":
            block = self.allocator.allocate(step.size, step.stream, step.pool, frames.called_from(frames.MALLOC, site))
            if any(event.action == "free_completed" for event in self.allocator.history[self.step_starts[-1]:]):
                self._pending.clear()
            if block is None:
                self.placements.append(None)
                return
            self._blocks[step.request] = block
            self.placements.append(Placement(block.segment.number, block.address - block.segment.address, block.size))
        elif step.action == "empty_cache":
            self.allocator.empty_cache(list(frames.EMPTY_CACHE))
        elif step.action == "end_pool":
            self.allocator.end_pool(step.pool, frames.called_from(frames.FREE, site))
        elif step.action == "free" and step.request in self._blocks:  # unless its request failed
            self._pending[step.request] = self._blocks.pop(step.request)
            self.allocator.request_free(self._pending[step.request], frames.called_from(frames.FREE, site))
        elif step.request in self._pending:  # unless a flush has waited for it
            self.allocator.complete_free(self._pending.pop(step.request))


def played(allocator: Allocator, steps: list[Step]) -> Player:
    player = Player(allocator)
    for step in steps:
        player.play(step)
    return player

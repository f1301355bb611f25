"""PyTorch's caching allocator, kept naive (lists and linear scans) so that it can judge the fast one."""

from dataclasses import dataclass, field
from itertools import groupby, takewhile
from typing import Literal, NamedTuple

from frames import Stack
from model_device import Device
from settings import Settings
from sizes import MIB, round_down, round_up

Pool = tuple[int, int]
State = Literal["used", "pending", "free", "unmapped"]
Tie = Literal["address", "age"]

DEFAULT_POOL: Pool = (0, 0)


class FreeList(NamedTuple):
    pool: Pool
    small: bool
    stream: int


@dataclass(eq=False)
class Segment:
    number: int  # in order of creation, so also its age
    address: int
    owner: FreeList
    expandable: bool
    blocks: list["Block"] = field(default_factory=list)

    def mapped_runs(self) -> list[list["Block"]]:
        return [list(run) for mapped, run in groupby(self.blocks, lambda block: block.state != "unmapped") if mapped]


@dataclass(eq=False)
class Block:
    segment: Segment
    address: int
    size: int
    state: State
    requested: int = 0
    frames: Stack = field(default_factory=list)
    searches_when_listed: int = 0

    @property
    def end(self) -> int:
        return self.address + self.size

    @property
    def occupied(self) -> bool:
        return self.state in ("used", "pending")

    def neighbour(self, step: int, *states: State) -> "Block | None":
        """The block just before (-1) or after (+1) this one, if it is in one of the states."""
        blocks = self.segment.blocks
        index = blocks.index(self) + step
        return blocks[index] if 0 <= index < len(blocks) and blocks[index].state in states else None

    def reach(self) -> int:
        unmapped = self.neighbour(+1, "unmapped")
        return self.size + (unmapped.size if unmapped else 0)


class Event(NamedTuple):
    action: str
    address: int  # for an oom, the device's free bytes
    size: int
    owner: FreeList
    frames: Stack


class Allocator:
    def __init__(self, settings: Settings, device: Device, tie: Tie = "address") -> None:
        self.settings = settings
        self.device = device
        self.tie = tie
        self.limit = int(settings.fraction * device.capacity) if settings.fraction < 1 else None
        self.segments: list[Segment] = []
        self.history: list[Event] = []
        self.exercised: set[str] = set()  # the rules that came into play, so that a case can prove its name
        self._searches: dict[tuple[Pool, bool], int] = {}
        self._frames: Stack = []  # of the call in progress
        self.own_allocators: set[Pool] = set()  # the pools whose segments are never expandable
        self._ownerless: list[Pool] = []

    def allocate(self, requested: int, stream: int, pool: Pool, frames: Stack) -> Block | None:
        self._frames = frames
        size = self.settings.rounded(requested)
        self._note("divisions", size != round_up(requested, 512))
        owner = FreeList(pool, size <= MIB, stream)
        block = self._search(owner, size) or self._serve_miss(owner, size)
        if block is None:
            self._note("oom")
            self._record("oom", self.device.capacity - self.device.used, size, owner)
            return None
        block.state, block.requested, block.frames = "used", requested, frames
        if self._should_split(block, size):
            self._make_idle(self._cut(block, size), "free")
        self._note("private pool", pool != DEFAULT_POOL)
        self._record("alloc", block.address, requested, owner)
        return block

    def request_free(self, block: Block, frames: Stack) -> None:
        self._frames = block.frames = frames
        block.state = "pending"
        self._record("free_requested", block.address, block.requested, block.segment.owner)

    def complete_free(self, block: Block) -> None:
        self._frames = block.frames
        self._record("free_completed", block.address, block.requested, block.segment.owner)
        self._make_idle(block, "free")

    def empty_cache(self, frames: Stack) -> None:
        self._frames = frames
        self._note("empty_cache", self._flush())

    def end_pool(self, pool: Pool, frames: Stack) -> None:
        """A graph's pool only loses its owner. A MemPool's destructor also flushes it."""
        self._frames = frames
        self._ownerless.insert(0, pool)  # the order is not defined, so this one is not that of their ends
        if pool[0] == 0:
            first_event = len(self.history)
            self._flush_pool(pool, (True, False))
            self._note("destructor", len(self.history) > first_event)

    # Choosing a cached block

    def _free_blocks(self, pool: Pool, small: bool, stream: int | None = None) -> list[Block]:
        """In list order; without a stream, all streams' lists by handle."""
        blocks = [block for segment in self.segments
                  if segment.owner.small == small and segment.owner.pool == pool
                  and stream in (None, segment.owner.stream)
                  for block in segment.blocks if block.state == "free"]
        return sorted(blocks, key=lambda block: (
            block.segment.owner.stream, block.size, block.segment.number if self.tie == "age" else 0, block.address))

    def _search(self, owner: FreeList, size: int) -> Block | None:
        self._searches[owner.pool, owner.small] = self._search_count(owner) + 1
        fitting = [block for block in self._free_blocks(*owner) if block.size >= size]
        if not fitting:
            return None
        chosen = fitting[0]
        tied = [block for block in fitting if block.size == chosen.size]
        lowest = min(tied, key=lambda block: block.address)
        self._note("tie rules differ", any(block.segment.number < lowest.segment.number for block in tied))
        for following in fitting[1:]:
            if not chosen.segment.expandable or following.reach() >= chosen.reach():
                break
            self._note("reach")
            chosen = following
        return None if self._refuses(chosen, size) else chosen

    def _refuses(self, block: Block, size: int) -> bool:
        if not self.settings.is_oversize(block.size):
            return False
        if not self.settings.is_oversize(size):
            self._note("oversize block refused")
            return True
        too_long = block.size >= size + self.settings.non_split_rounding
        self._note("surplus refused", too_long)
        self._note("surplus over 20 MiB taken", not too_long and block.size >= size + 20 * MIB)
        return too_long

    def _should_split(self, block: Block, size: int) -> bool:
        if size <= MIB or self._expands(block.segment.owner):
            return block.size - size >= 512
        return block.size - size > MIB and not self.settings.is_oversize(size)

    # Growing

    def _serve_miss(self, owner: FreeList, size: int) -> Block | None:
        self._collect_garbage()
        block = self._grow(owner, size)
        if block is None and self._release_oversize(owner, size):
            block = self._grow(owner, size)
            self._note("step 6 sufficed", block is not None)
        self._note("failed in a capture", block is None and owner.pool[0] != 0)
        if block is None and owner.pool[0] == 0:
            released = self._flush()
            block = self._grow(owner, size)
            self._note("retry sufficed", released and block is not None)
        return block

    def _grow(self, owner: FreeList, size: int) -> Block | None:
        segment_size = self.settings.segment_size(size)
        if self.limit is not None and self.device.used + segment_size > self.limit:
            self._note("limit")
            return None
        if self._expands(owner):
            return self._map_from(self._expandable_start(owner, size), size)
        if not self.device.take_bytes(segment_size):
            return None
        block = self._new_segment(owner, segment_size, "free")
        self._record("segment_alloc", block.address, block.size, owner)
        return block

    def _expands(self, owner: FreeList) -> bool:
        return self.settings.expandable and owner.pool not in self.own_allocators

    def _new_segment(self, owner: FreeList, size: int, state: State) -> Block:
        number, address = self.device.take_addresses(size)
        segment = Segment(number, address, owner, expandable=state == "unmapped")
        segment.blocks.append(Block(segment, address, size, state))
        self.segments.append(segment)
        return segment.blocks[0]

    def _page(self, owner: FreeList) -> int:
        return 2 * MIB if owner.small else self.settings.large_segment

    def _expandable_start(self, owner: FreeList, size: int) -> Block:
        segments = [segment for segment in self.segments if segment.owner == owner]
        unmapped = [block for segment in segments for block in segment.blocks if block.state == "unmapped"]
        for block in sorted(unmapped, key=lambda block: block.address):
            start = block.neighbour(-1, "free") or block
            onwards = start.segment.blocks[start.segment.blocks.index(start):]
            if sum(idle.size for idle in takewhile(lambda other: not other.occupied, onwards)) >= size:
                return start
        self._note("second reservation", bool(segments))
        return self._new_segment(owner, self.device.reservation_size(self._page(owner)), "unmapped")

    def _map_from(self, block: Block, size: int) -> Block | None:
        owner = block.segment.owner
        steps = 0
        while block.state == "unmapped" or block.size < size:
            unmapped = block if block.state == "unmapped" else block.neighbour(+1, "unmapped")
            assert unmapped is not None
            missing = size if unmapped is block else size - block.size
            length = min(round_up(missing, self._page(owner)), unmapped.size)
            if not self.device.take_bytes(length):
                self._note("mapping failed midway", steps > 0)
                return None
            if length < unmapped.size:
                self._cut(unmapped, length)
            self._record("segment_map", unmapped.address, length, owner)
            block = self._make_idle(unmapped, "free")
            steps += 1
        self._note("mapped in several steps", steps > 1)
        self._note("grew without mapping", steps == 0)
        return block

    # Releasing

    def _collect_garbage(self) -> None:
        if self.limit is None or not self.settings.collection_threshold:
            return
        allowed = int(self.settings.collection_threshold * self.limit)
        rounds = 0
        while self.device.used > allowed:
            ages = {block: self._search_count(block.segment.owner) - block.searches_when_listed
                    for block in self._free_blocks(DEFAULT_POOL, False) if self._fills_ordinary_segment(block)}
            if not ages:
                return
            mean = sum(ages.values()) / len(ages)
            for block, age in ages.items():
                if age >= mean:
                    self._release_segment(block)
            rounds += 1
            self._note("collection")
            self._note("collection in several rounds", rounds > 1)
            self._note("collection spared the young", self.device.used <= allowed and min(ages.values()) < mean)

    def _release_oversize(self, owner: FreeList, size: int) -> bool:
        """Step 6 of an allocation. Returns whether enough went to make growing worth another try."""
        if self.settings.max_split is None:
            return False
        wanted = max(size, self.settings.max_split)
        blocks = self._free_blocks(*owner)
        enough = [block for block in blocks if block.size >= wanted]
        if enough and not enough[0].segment.expandable:
            self._note("step 6 released one")
            self._release_segment(enough[0])
            return True
        released = 0
        for block in reversed(blocks):
            if released < wanted and self.settings.max_split <= block.size < wanted and not block.segment.expandable:
                released += block.size
                self._release_segment(block)
        self._note("step 6 released several", released >= wanted)
        self._note("step 6 fell short", 0 < released < wanted)
        return released >= wanted

    def _flush(self) -> bool:
        """Returns whether anything was released. Private pools that have an owner are left alone."""
        frames = self._frames
        for block in [block for segment in self.segments for block in segment.blocks if block.state == "pending"]:
            self._note("flush waited")
            self.complete_free(block)
        self._frames = frames
        first_event = len(self.history)
        self._flush_pool(DEFAULT_POOL, (False, True))
        for pool in self._ownerless:
            self._flush_pool(pool, (True, False))
        self._note("flush took an ownerless pool", any(
            event.owner.pool != DEFAULT_POOL for event in self.history[first_event:]))
        streams = {event.owner.stream for event in self.history[first_event:] if not event.owner.small}
        self._note("flush across streams", len(streams) > 1)
        self._note("flush spared a private pool", any(
            segment.owner.pool != DEFAULT_POOL and not any(block.occupied for block in segment.blocks)
            for segment in self.segments))
        return len(self.history) > first_event

    def _flush_pool(self, pool: Pool, small_in_order: tuple[bool, bool]) -> None:
        for small in small_in_order:
            blocks = self._free_blocks(pool, small)
            for block in blocks:
                if self._fills_ordinary_segment(block):
                    self._release_segment(block)
            for block in blocks:
                if block.segment.expandable:
                    self._unmap_whole_pages(block)

    def _release_segment(self, block: Block) -> None:
        assert self._fills_ordinary_segment(block)
        self._record("segment_free", block.address, block.size, block.segment.owner)
        self.device.return_bytes(block.size)
        self._drop(block.segment)

    def _unmap_whole_pages(self, block: Block) -> None:
        segment = block.segment
        page = self._page(segment.owner)
        low = segment.address + round_up(block.address - segment.address, page)
        high = segment.address + round_down(block.end - segment.address, page)
        if low >= high:
            return
        if high < block.end:
            self._cut(block, high - block.address)
        if low > block.address:
            block = self._cut(block, low - block.address)
        self._record("segment_unmap", low, high - low, segment.owner)
        self.device.return_bytes(high - low)
        self._make_idle(block, "unmapped")
        if len(segment.blocks) == 1:
            self._note("reservation dropped")
            self._drop(segment)

    def _drop(self, segment: Segment) -> None:
        self.segments.remove(segment)
        self.device.return_addresses(segment.number)

    # Bookkeeping

    @staticmethod
    def _fills_ordinary_segment(block: Block) -> bool:
        return not block.segment.expandable and len(block.segment.blocks) == 1

    @staticmethod
    def _cut(block: Block, size: int) -> Block:
        """Shortens the block to `size` and returns the rest, in the same state."""
        rest = Block(block.segment, block.address + size, block.size - size, block.state)
        block.size = size
        block.segment.blocks.insert(block.segment.blocks.index(block) + 1, rest)
        return rest

    def _make_idle(self, block: Block, state: State) -> Block:
        """Gives the block the state, and lets it absorb its neighbours that have it too."""
        block.state = state
        block.searches_when_listed = self._search_count(block.segment.owner)
        for other in (block.neighbour(-1, state), block.neighbour(+1, state)):
            if other is not None:
                block.address = min(block.address, other.address)
                block.size += other.size
                block.segment.blocks.remove(other)
        return block

    def _search_count(self, owner: FreeList) -> int:
        return self._searches.get((owner.pool, owner.small), 0)

    def _record(self, action: str, address: int, size: int, owner: FreeList) -> None:
        self.history.append(Event(action, address, size, owner, self._frames))

    def _note(self, rule: str, happened: bool = True) -> None:
        if happened:
            self.exercised.add(rule)

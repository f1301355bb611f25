"""The allocs, frees and marks of a dry run, and their form as JSON Lines."""

import json
import threading
from collections import Counter
from dataclasses import dataclass
from typing import Any

from ..training.categories import Life, Phase, settle
from . import NOTHING_ON_GPU
from .stacks import Origin, Stacks, programs_line

# PyTorch's own counters round each block up to this.
COUNTED_UNIT = 512


@dataclass(eq=False)
class Block:
    size: int
    queue: int
    origin: Origin
    life: Life
    #: The block that this one turned out to be, as the result of an operator that a GPU runs in place.
    reuses: "Block | None" = None

    @property
    def counted(self) -> int:
        return -(-self.size // COUNTED_UNIT) * COUNTED_UNIT


class Current(threading.local):
    stream = 0


class Ledger:
    def __init__(self, header: dict[str, Any]) -> None:
        self.stacks = Stacks()
        self.current = Current()
        self.is_open = True
        self.allocs = self.allocated = self.peak_allocated = 0
        #: By line, since the last mark.
        self.made_up_reads: Counter[str] = Counter()
        #: The first line of a module that branched on a made-up value.
        self.branch_in_module = ""
        self._header = header
        # A block stands for its alloc, and the second time for its free.
        self._events: list[Block | dict[str, Any]] = []
        self._phases: list[tuple[int, Phase]] = []
        self._notes: dict[str, str] = {}
        self._workspaces: set[object] = set()
        self._in_place: tuple[Block, Block] | None = None

    @property
    def notes(self) -> list[str]:
        return [*self._notes.values(), *([] if self.allocs else [NOTHING_ON_GPU])]

    def note(self, text: str, topic: str = "") -> None:
        """Only the first on a topic is kept."""
        self._notes.setdefault(topic or text, text)

    def read_made_up(self, kind: str, value: object) -> str:
        """Returns the program's line."""
        line = programs_line()
        self.note(f"{line} is the first to read a {kind} that a dry run does not have; it got {value}, and later "
                  "ones are made up too", topic=kind)
        self.made_up_reads[line] += 1
        if kind == "branch" and self.stacks.is_in_module:
            self.branch_in_module = self.branch_in_module or line
        return line

    def alloc(self, size: int, category: str | None = None) -> Block | None:
        if size == 0 or not self.is_open:
            return None
        origin = self.stacks.capture()
        block = Block(size, self.current.stream, origin, Life(self.allocs, bool(origin.tag), category=category))
        self._events.append(block)
        self._in_place = None
        self.allocs += 1
        self.allocated += block.counted
        self.peak_allocated = max(self.peak_allocated, self.allocated)
        return block

    def alloc_once(self, key: object, size: int) -> None:
        """A library's workspace, which it keeps."""
        if key not in self._workspaces:
            self._workspaces.add(key)
            self.alloc(size, "other")

    def free(self, block: Block | None) -> None:
        if block is None or not self.is_open:
            return
        self.allocated -= block.counted
        block = block.reuses or block
        if self._in_place is not None and self._in_place[0] is block:
            self._in_place[1].reuses, self._in_place = block, None
        else:
            block.life.died = self.allocs
            self._events.append(block)

    def may_reuse(self, operand: Block | None, result: Block | None) -> None:
        """If the operand is freed before the next alloc, the result takes its place and was never allocated."""
        if operand is not None and result is not None and operand.size == result.size:
            self._in_place = operand.reuses or operand, result

    def begin(self, phase: Phase) -> None:
        self._phases.append((self.allocs, phase))

    def mark(self, name: str) -> None:
        self.made_up_reads.clear()
        self._events.append({"op": "mark", "name": name})

    def trim(self) -> None:
        self._events.append({"op": "trim"})

    def serialise(self) -> bytes:
        events = [event for event in list(self._events) if isinstance(event, dict) or event.reuses is None]
        blocks = list(dict.fromkeys(event for event in events if isinstance(event, Block)))
        categories = dict(zip(blocks, settle([block.life for block in blocks], self._phases)))
        ids: dict[Block, int] = {}
        lines = [self._header | {"notes": self.notes, "stack_frames": self.stacks.frames}]
        for event in events:
            if isinstance(event, dict):
                lines.append(event)
            elif event in ids:
                lines.append({"op": "free", "id": ids[event]})
            else:
                ids[event] = len(ids)
                category = categories[event] or ("activations" if event.life.is_from_module else "other")
                lines.append({"op": "alloc", "id": ids[event], "size": event.size, "queue": event.queue,
                              "category": category, "tag": event.origin.tag or None, "stack": event.origin.stack})
        if not events:
            lines.append({"op": "mark", "name": "nothing used the GPU"})
        return "".join(json.dumps(line, separators=(",", ":")) + "\n" for line in lines).encode()

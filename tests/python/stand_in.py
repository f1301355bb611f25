"""Takes the place of a real GPU for `record()` and `explain_oom()`: a dry run, in the form of PyTorch's snapshot.

The snapshot has none of the dry run's categories. Addresses are used again, as a real allocator's are.
"""

import json
from contextlib import ExitStack, contextmanager
from unittest.mock import patch

import torch

import allocsim
from allocsim.dry.ledger import Ledger

SEGMENT = 64 << 20


class Gpu:
    def __init__(self):
        self.history, self.live, self.idle, self.asked, self.allocs = [], {}, [], [], 0
        self.max_entries = 0

    def note(self, action, addr, size, frames=()):
        if self.max_entries:
            entry = {"action": action, "addr": addr, "size": size, "stream": 0, "frames": list(frames)}
            self.history = [*self.history, entry][-self.max_entries:]

    def alloc(self, ledger, block):
        if not self.idle:
            self.idle.append((len(self.live) + 1) * SEGMENT)
            self.note("segment_alloc", self.idle[0], SEGMENT)
        self.live[block] = self.idle.pop()
        self.allocs += 1
        self.note("alloc", self.live[block], block.size, (ledger.stacks.frames[at] for at in block.origin.stack))

    def free(self, block):
        self.idle.append(self.live.pop(block))
        for action in ("free_requested", "free_completed"):
            self.note(action, self.idle[-1], block.size)

    def run_out(self, size):
        self.note("oom", 0, size)
        self.history[-1]["device_free"] = 0
        raise torch.cuda.OutOfMemoryError("CUDA out of memory")

    def record_history(self, enabled="all", stacks="all", max_entries=0):
        self.asked.append(max_entries)
        self.max_entries = max_entries

    def snapshot(self):
        def segment(addr, size):
            length = -(-size // 512) * 512
            blocks = [{"address": addr, "size": length, "requested_size": size, "state": "active_allocated"},
                      {"address": addr + length, "size": SEGMENT - length, "requested_size": 0, "state": "inactive"}]
            return {"device": 0, "address": addr, "total_size": SEGMENT, "stream": 0, "segment_type": "large",
                    "blocks": blocks[size == 0:]}

        segments = [segment(addr, block.size) for block, addr in self.live.items()]
        return json.loads(json.dumps({"segments": segments + [segment(addr, 0) for addr in self.idle],
                                      "device_traces": [self.history]}))


@contextmanager
def stand_in():
    gpu, alloc, free = Gpu(), Ledger.alloc, Ledger.free

    def alloc_both(ledger, *args):
        if block := alloc(ledger, *args):
            gpu.alloc(ledger, block)
        return block

    def free_both(ledger, block):
        free(ledger, block)
        if block in gpu.live:
            gpu.free(block)

    with ExitStack() as undo:
        undo.enter_context(patch.multiple(Ledger, alloc=alloc_both, free=free_both, may_reuse=lambda *_: None))
        gpu.truth = undo.enter_context(allocsim.dry_run(steps=None))
        undo.enter_context(patch.object(allocsim.dry, "running", []))
        undo.enter_context(patch.multiple(torch.cuda.memory, _snapshot=gpu.snapshot,
                                          _record_memory_history=gpu.record_history))
        undo.enter_context(patch.multiple(
            torch.cuda, _lazy_call=lambda call: call(),
            memory_stats_as_nested_dict=lambda _: {"allocation": {"all": {"allocated": gpu.allocs}}}))
        undo.enter_context(patch.object(torch.UntypedStorage, "data_ptr",
                                        lambda storage: gpu.live.get(storage.memory.block, 0)))
        yield gpu

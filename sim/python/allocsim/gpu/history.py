"""PyTorch's history of allocations. There is one in a process, so those who want it share it."""

from typing import Any

_wanted: list[int] = []


def _apply(torch: Any) -> None:
    if _wanted:
        torch.cuda.memory._record_memory_history(stacks="python", max_entries=max(_wanted))
    else:
        torch.cuda.memory._record_memory_history(enabled=None)


def keep(torch: Any, max_entries: int) -> None:
    _wanted.append(max_entries)
    _apply(torch)


def release(torch: Any, max_entries: int) -> None:
    _wanted.remove(max_entries)
    _apply(torch)

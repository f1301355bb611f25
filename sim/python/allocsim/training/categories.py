"""Tells what each block was for, from who held it and from when it lived."""

import bisect
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

Phase = Literal["forward", "backward", "optimizer"]


@dataclass(eq=False)
class Life:
    """A block's. Time is the number of allocs so far."""

    born: int
    is_from_module: bool
    died: int | None = None
    #: Set when a module or an optimizer was seen to hold the block.
    category: str | None = None


def settle(lives: Sequence[Life], phases: Sequence[tuple[int, Phase]]) -> list[str | None]:
    """None is for a block that nothing claimed or freed, which may as well be a library's as the program's."""
    starts = [start for start, _ in phases]
    backwards = [start for start, phase in phases if phase == "backward"]

    def category(life: Life) -> str | None:
        if life.category is not None or life.died is None:
            return life.category
        latest = bisect.bisect(starts, life.born) - 1
        if latest >= 0 and phases[latest][1] != "forward":
            # A module that runs in the backward pass is recomputing for a checkpoint.
            return "activations" if life.is_from_module else "temporaries"
        passes = bisect.bisect(backwards, life.died) - bisect.bisect(backwards, life.born)
        if life.is_from_module:
            return "activations" if passes > 0 or not backwards else "temporaries"
        # A step's inputs and loss last until the next step replaces them. What lasts longer is data or a cache.
        return ("temporaries", "activations", "other")[min(passes, 2)]

    return [category(life) for life in lives]

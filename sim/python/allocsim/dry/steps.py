"""Counts optimizers' steps, and ends the program once each has made enough."""

import sys
import traceback
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any
from unittest.mock import patch

import torch
from torch.optim import Optimizer
from torch.optim.optimizer import register_optimizer_step_post_hook, register_optimizer_step_pre_hook

from ..errors import DataDependentError, DryRunError
from .ledger import Ledger
from .tensor import Fake

# One optimizer may step this many times as often as another, as a critic's does, before the rarer is given up.
MOST_STEP_RATIO = 10
# A loop that skips every batch that fails may have no end.
MOST_CAUGHT = 100
STEP_CODE = Optimizer.profile_hook_step(lambda: None).__code__


class Enough(BaseException):
    """Ends the program after its last step. It is no Exception, so that the program's handlers pass it on."""


def _is_nested() -> bool:
    """A subclass or a wrapper has called another `step`, which is part of its own."""
    return sum(frame.f_code is STEP_CODE for frame, _ in traceback.walk_stack(sys._getframe())) > 1


def _weights_of(optimizer: Any) -> list[torch.Tensor]:
    return [weight for group in vars(optimizer).get("param_groups", []) for weight in group["params"]
            if isinstance(weight, torch.Tensor) and weight.requires_grad]


class Steps:
    def __init__(self, ledger: Ledger, wanted: int | None, finish: Callable[[], None]) -> None:
        self._ledger = ledger
        self._wanted = wanted
        self._finish = finish
        self._counts: weakref.WeakKeyDictionary[Any, int] = weakref.WeakKeyDictionary()
        self._has_stepped = False
        self._errors: list[tuple[type[DryRunError], str]] = []

    def _waiting(self) -> list[Any]:
        """Those that have made too few. One that never steps counts only for weights that no other has."""
        counts = dict(self._counts)
        stepped = {id(weight) for each, count in counts.items() if count for weight in _weights_of(each)}
        return [each for each, count in counts.items() if count < (self._wanted or 0) and (
            count or any(weight.is_cuda and id(weight) not in stepped for weight in _weights_of(each)))]

    def _before(self, optimizer: Any, *_: object) -> None:
        if _is_nested():
            return
        self._ledger.mark(f"Optimizer.step#{type(optimizer).__name__}.step")
        if self._ledger.branch_in_module and not self._counts.get(optimizer):
            idle = sum(weight.nbytes for weight in _weights_of(optimizer)
                       if isinstance(weight, Fake) and weight.grad is None)
            if idle:
                self._ledger.note(
                    f"{idle / 2**20:,.1f} MiB of weights got no gradient. If the made-up branch at "
                    f"{self._ledger.branch_in_module} skipped them, as a mixture of experts does, the prediction is "
                    "too low; run every part on a fixed share of the batch", topic="idle")

    def _after(self, optimizer: Any, *_: object) -> None:
        if _is_nested():
            return
        self._ledger.mark(f"end of Optimizer.step#{type(optimizer).__name__}.step")
        self._has_stepped = True
        count = self._counts[optimizer] = self._counts.get(optimizer, 0) + 1
        if self._wanted is None or count < self._wanted:
            return
        if waiting := self._waiting():
            if count < MOST_STEP_RATIO * self._wanted:
                return
            self._ledger.note(f"an optimizer, {type(waiting[0]).__name__}, had made {self._counts[waiting[0]]} steps "
                              f"when another had made {count}; give more steps to see it work")
        self._end()
        raise Enough

    def _end(self) -> None:
        if self._errors:
            self._ledger.note(f"the program caught this and went on, as it would not on a GPU: {self._errors[0][1]}")
        self._finish()

    @contextmanager
    def counting(self) -> Iterator[None]:
        add_group = Optimizer.add_param_group

        def add_param_group(optimizer: Any, *args: Any, **kwargs: Any) -> None:
            self._counts.setdefault(optimizer, 0)
            add_group(optimizer, *args, **kwargs)

        def make_error(error: DryRunError, *args: Any) -> None:
            Exception.__init__(error, *args)
            self._errors.append((type(error), str(error)))
            if len(self._errors) > MOST_CAUGHT and not self._has_stepped:
                raise Enough

        try:
            with register_optimizer_step_pre_hook(self._before), register_optimizer_step_post_hook(self._after), \
                    patch.object(Optimizer, "add_param_group", add_param_group), \
                    patch.object(DryRunError, "__init__", make_error):
                yield
        except Enough:
            pass
        for kind, message in self._errors if not self._has_stepped else ():
            if kind is DataDependentError or len(self._errors) > MOST_CAUGHT:
                raise kind(message + " The program caught this error, and so skipped its work.")
        self._end()

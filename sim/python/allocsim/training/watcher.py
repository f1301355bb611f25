"""Follows a training loop through PyTorch's hooks: its phases, and the tensors that modules and optimizers hold."""

import gc
import itertools
import weakref
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest.mock import patch

import torch
from torch.optim.optimizer import register_optimizer_step_post_hook, register_optimizer_step_pre_hook
from torch.utils._pytree import tree_leaves

from .categories import Phase

Claims = list[tuple[torch.Tensor, str]]


def claims_of(tensors: Iterable[Any], category: str) -> Claims:
    """A distributed tensor holds its own shard."""
    return [(getattr(tensor, "_local_tensor", tensor), category) for tensor in tensors
            if isinstance(tensor, torch.Tensor) and not torch.nn.parameter.is_lazy(tensor)]


def tensors_of(module: torch.nn.Module) -> list[Any]:
    """Its own, and not its children's. The module may be half made."""
    return [tensor for kind in ("_parameters", "_buffers") for tensor in vars(module).get(kind, {}).values()]


def instances_of(*bases: type) -> list[Any]:
    """All that exist. A process has a million objects, so no Python runs for each."""
    kinds, new = set(), list(bases)
    while new:
        kinds.add(kind := new.pop())
        new += type.__subclasses__(kind)
    everything = gc.get_objects()
    try:
        found = list(itertools.compress(everything, map(kinds.__contains__, map(type, everything))))
    except TypeError:
        # Some class cannot be hashed.
        found = [each for each in everything if issubclass(type(each), bases)]
    with torch._C.DisableTorchFunction():
        for tensor in found:
            if isinstance(tensor, torch.Tensor):
                # One that only C++ held would be emptied when that lets go.
                torch._C.TensorBase._fix_weakref(tensor)
    return found


class Watcher:
    def __init__(self, begin: Callable[[Phase], None], claim: Callable[[Claims], None],
                 existing: list[Any] | None = None) -> None:
        """`existing` is every module and optimizer so far, for a caller that has searched for them already."""
        self._begin = begin
        self._claim = claim
        self._phases: list[Phase] = ["forward"]
        self._holders: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()
        self._has_searched = existing is not None
        for holder in existing or ():
            self.notice(holder)

    def notice(self, holder: Any, *_: object) -> None:
        """A module or an optimizer."""
        self._holders[id(holder)] = holder

    def take_census(self) -> None:
        if not self._has_searched:
            self._has_searched = True
            for holder in instances_of(torch.nn.Module, torch.optim.Optimizer):
                self.notice(holder)
        held: list[Any] = []
        state: list[Any] = []
        for holder in list(self._holders.values()):
            if isinstance(holder, torch.nn.Module):
                held += tensors_of(holder)
            else:
                held += [tensor for group in vars(holder).get("param_groups", []) for tensor in group["params"]]
                state += tree_leaves(list(vars(holder).get("state", {}).values()))
        with torch._C.DisableTorchFunction():
            gradients = [tensor.grad for tensor in held if isinstance(tensor, torch.Tensor) and tensor.is_leaf]
            self._claim(claims_of(state, "optimizer") + claims_of(gradients, "gradients")
                        + claims_of(held, "parameters"))

    def _enter(self, phase: Phase) -> None:
        self._phases.append(phase)
        self._begin(phase)

    def _leave(self) -> None:
        self._phases = self._phases[:-1] or ["forward"]
        self._begin(self._phases[-1])
        # Some loops have a pass or an optimizer for each layer, inside the backward pass.
        if "backward" not in self._phases:
            self.take_census()

    @contextmanager
    def watching(self) -> Iterator[None]:
        run_backward, set_state = torch.autograd.backward, torch.nn.Module.__setstate__

        def copied(module: torch.nn.Module, state: Any) -> None:
            set_state(module, state)
            self.notice(module)

        def backward(*args: Any, **kwargs: Any) -> Any:
            self._enter("backward")
            try:
                return run_backward(*args, **kwargs)
            finally:
                self._leave()

        def before_step(optimizer: Any, *_: object) -> None:
            self.notice(optimizer)
            self._enter("optimizer")

        with ExitStack() as undo:
            undo.enter_context(patch.object(torch.autograd, "backward", backward))
            undo.enter_context(register_optimizer_step_pre_hook(before_step))
            undo.enter_context(register_optimizer_step_post_hook(lambda *_: self._leave()))
            undo.enter_context(torch.nn.modules.module.register_module_parameter_registration_hook(self.notice))
            undo.enter_context(torch.nn.modules.module.register_module_buffer_registration_hook(self.notice))
            undo.enter_context(patch.object(torch.nn.Module, "__setstate__", copied))
            yield

"""Gives back what was real before a dry run. Moving a module makes its weights fake in place, and they may be the only
copy."""

from collections.abc import Iterator, MutableMapping
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

import torch
from torch.utils._pytree import tree_leaves, tree_map_only

from .tensor import Fake, on_change, renew_hooks, unseen


class Before(NamedTuple):
    kind: type
    data: torch.Tensor
    gradient: torch.Tensor | None


def _holds_fake(value: Any) -> bool:
    return any(isinstance(getattr(leaf, "_local_tensor", leaf), Fake)
               for leaf in tree_leaves(value) if isinstance(leaf, torch.Tensor))


def _tables_of(holder: Any) -> list[MutableMapping[Any, Any]]:
    """Where a module or an optimizer keeps tensors. It may be half made."""
    members = vars(holder)
    if isinstance(holder, torch.optim.Optimizer):
        return [members.get("state", {})]
    return [members.get("_parameters", {}), members.get("_buffers", {}), members]


def _copy_of(holder: Any, table: MutableMapping[Any, Any]) -> dict[Any, Any]:
    if isinstance(holder, torch.nn.Module):
        return {key: value for key, value in table.items() if value is None or isinstance(value, torch.Tensor)}
    # It counts its steps on the host, in place.
    return {key: tree_map_only(lambda leaf: type(leaf) is torch.Tensor and leaf.dim() == 0, torch.clone, state)
            for key, state in table.items()}


class Earlier:
    def __init__(self, found: list[Any]) -> None:
        self._tensors = {id(each): each for each in found
                         if isinstance(each, torch.Tensor) and not isinstance(each, Fake)}
        self._tables = [(holder, table, _copy_of(holder, table)) for holder in found
                        if not isinstance(holder, torch.Tensor) for table in _tables_of(holder)]
        self._storages: set[torch.UntypedStorage] = set()
        for tensor in self._tensors.values():
            # Sparse tensors and wrappers have none.
            with suppress(RuntimeError):
                self._storages.add(tensor.untyped_storage())
        self._replaced: dict[int, Before] = {}
        self._overwritten: dict[torch.UntypedStorage, torch.UntypedStorage] = {}

    def keep(self, tensor: torch.Tensor, in_place: bool) -> None:
        """Before it is given other data, or a fake's values."""
        with unseen():
            if not in_place:
                if id(tensor) in self._tensors and id(tensor) not in self._replaced:
                    gradient = tensor.grad.detach() if tensor.is_leaf and tensor.grad is not None else None
                    self._replaced[id(tensor)] = Before(type(tensor), tensor.detach(), gradient)
            elif (storage := tensor.untyped_storage()) in self._storages and storage not in self._overwritten:
                self._overwritten[storage] = storage.clone()

    def give_back(self) -> None:
        for storage, values in self._overwritten.items():
            storage.copy_(values)
        moved = [(tensor, before) for key, before in self._replaced.items()
                 if isinstance(tensor := self._tensors[key], Fake)]
        for tensor, before in moved:
            torch._C._swap_tensor_impl(tensor, before.data.requires_grad_(tensor.requires_grad))
            before.data.__class__, tensor.__class__ = Fake, before.kind
            before.data.place = vars(tensor).pop("place")
            vars(tensor).pop("_is_param", None)
        for tensor, before in moved:
            tensor.grad = before.gradient
            renew_hooks(tensor)
        for tensor in self._tensors.values():
            if tensor.is_leaf and isinstance(tensor.grad, Fake):
                tensor.grad = None
        for holder, table, copy in self._tables:
            for key, value in list(table.items()):
                if (isinstance(value, torch.Tensor) or isinstance(holder, torch.optim.Optimizer)) \
                        and _holds_fake(value) and not _holds_fake(copy.get(key)):
                    if key in copy:
                        table[key] = copy[key]
                    else:
                        del table[key]


@contextmanager
def given_back(existing: list[Any]) -> Iterator[None]:
    """Takes all tensors, modules and optimizers."""
    with unseen():
        earlier = Earlier(existing)
    default = getattr(torch._GLOBAL_DEVICE_CONTEXT, "device_context", None)
    on_change.append(earlier.keep)
    try:
        yield
    finally:
        on_change.clear()
        if getattr(torch._GLOBAL_DEVICE_CONTEXT, "device_context", None) is not default:
            torch.set_default_device(default and default.device)
        with torch._C.DisableTorchFunction():
            earlier.give_back()

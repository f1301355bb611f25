"""Fake tensors. Each is a meta tensor that claims another device, and its storage's life is a block's."""

import itertools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch

from ..errors import DryRunError
from . import devices
from .ledger import Block, Ledger
from .made_up import MadeUpInt, made_up_value

# Distinct, since libraries tell shared tensors by their addresses, and beyond any that a process can map.
_addresses = itertools.count(1 << 60, 1 << 40)


class Memory:
    """Belongs to a storage, and dies with it."""

    def __init__(self, ledger: Ledger | None, size: int) -> None:
        self.address = next(_addresses)
        #: Small tensors, such as masks and labels, keep what they hold on the host, since programs branch on it.
        self.values: torch.UntypedStorage | None = None
        #: The values were computed from made-up ones.
        self.is_made_up = False
        self._ledger = ledger
        self._size = 0
        self._block: Block | None = None
        self._category: str | None = None
        self.resize(size)

    @property
    def block(self) -> Block | None:
        return self._block and (self._block.reuses or self._block)

    def resize(self, size: int) -> None:
        if size != self._size:
            self._size, self.values, before = size, None, self._block
            if self._ledger is not None:
                self._block = self._ledger.alloc(size, self._category)
                self._ledger.free(before)

    def claim(self, category: str) -> None:
        self._category = category
        if self.block is not None:
            self.block.life.category = category

    def __del__(self) -> None:
        if self._ledger is not None:
            self._ledger.free(self._block)


def memory_of(tensor: torch.Tensor) -> Memory:
    memory: Memory = tensor.untyped_storage().memory
    return memory


@contextmanager
def unseen() -> Iterator[None]:
    """For our own work on real and meta tensors."""
    with torch._C.DisableTorchFunction(), torch._C._DisableTorchDispatch():
        yield


class Fake(torch.Tensor):  # type: ignore[misc]
    __torch_function__ = torch._C._disabled_torch_function_impl

    #: The host, or a stand-in for a GPU.
    place: torch.device
    #: Set by the dispatcher, which fakes need even after their dry run.
    dispatch: Callable[..., Any]

    @staticmethod
    def claiming(meta: torch.Tensor, place: torch.device) -> "Fake":
        fake: Fake = torch.Tensor._make_subclass(Fake, meta, False, dispatch_device=True,
                                                 device_for_backend_keys=devices.dispatched_as(place))
        fake.place = place
        return fake

    @classmethod
    def __torch_dispatch__(cls, operator: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        return Fake.dispatch(operator, types, args, kwargs)

    def contents(self) -> torch.Tensor:
        """A real tensor with the values that are kept, or else with made-up ones."""
        with unseen():
            values = memory_of(self).values
            if values is None:
                return torch.full(self.shape, made_up_value(self.dtype), dtype=self.dtype)
            return torch.empty(0, dtype=self.dtype).set_(values, self.storage_offset(), self.shape, self.stride())

    def is_known(self) -> bool:
        memory = memory_of(self)
        return memory.values is not None and not memory.is_made_up

    def item(self) -> Any:
        value = super().item()
        return MadeUpInt(value) if type(value) is int and not self.is_known() else value

    def tolist(self) -> Any:
        values = self.contents().tolist()
        if self.is_known() or self.dim() > 1 or self.dtype not in (torch.int32, torch.int64):
            return values
        return [MadeUpInt(value) for value in values] if self.dim() == 1 else MadeUpInt(values)

    def numpy(self, *, force: bool = False) -> Any:
        return self.contents().numpy()

    def data_ptr(self) -> int:
        return memory_of(self).address + int(self.storage_offset() * self.element_size())

    def __format__(self, spec: str) -> str:
        return format(self.item(), spec) if self.dim() == 0 else format(repr(self), spec)

    def __repr__(self, **_: object) -> str:
        shown = f"{self.item()}, " if self.numel() == 1 else f"size={tuple(self.shape)}, "
        return f"tensor({shown}device='{devices.outward(self.place)}', dtype={self.dtype}, fake=True)"

    def __deepcopy__(self, memo: dict[int, Any]) -> Any:
        copy = self.detach().clone().requires_grad_(self.requires_grad)
        vars(copy).update(vars(self))
        return memo.setdefault(id(self), copy)

    def __reduce_ex__(self, protocol: Any) -> Any:
        for listener in on_pickle:
            listener()
        return revive, (tuple(self.shape), self.dtype, str(devices.outward(self.place)), self.requires_grad,
                        isinstance(self, torch.nn.Parameter))


#: Called whenever a fake is saved.
on_pickle: list[Callable[[], None]] = []


def revive(shape: tuple[int, ...], dtype: torch.dtype, device: str, requires_grad: bool, is_parameter: bool) -> Any:
    if not on_pickle:
        raise DryRunError("this was saved by a dry run, and holds no values")
    with unseen():
        meta = torch.empty(shape, dtype=dtype, device=devices.META)
        meta.untyped_storage().memory = Memory(None, meta.untyped_storage().nbytes())
        fake = Fake.claiming(meta, devices.HOST)
    return torch.nn.Parameter(fake, requires_grad) if is_parameter else fake

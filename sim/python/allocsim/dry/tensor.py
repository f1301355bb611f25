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
from .stacks import programs_line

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

    def join(self, ledger: Ledger) -> None:
        """What an earlier dry run left, in a cache or a global, counts in this one from its first use."""
        if self._ledger is not ledger:
            self._ledger, self._block = ledger, ledger.alloc(self._size, self._category)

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

    def _number(self) -> Any:
        """PyTorch turns dispatch off while it reads a list, as in `torch.tensor(losses)`."""
        if self.numel() != 1:
            raise ValueError("only one element tensors can be converted to Python scalars")
        return Fake.dispatch(torch.ops.aten._local_scalar_dense.default, (), (self,), None)

    def __float__(self) -> float:
        return float(self._number())

    def __index__(self) -> int:
        return int(self._number() if self.numel() == 1 and not self.is_floating_point() else super().__index__())

    def as_subclass(self, kind: type) -> Any:
        alias = torch.ops.aten.alias(self)
        if not issubclass(Fake, kind):
            alias.__class__ = kind if issubclass(kind, Fake) else fake_kind(kind)
        return alias

    def tolist(self) -> Any:
        reveal(self)
        values = self.contents().tolist()
        if self.is_known() or self.dim() > 1 or self.dtype not in (torch.int32, torch.int64):
            return values
        return [MadeUpInt(value) for value in values] if self.dim() == 1 else MadeUpInt(values)

    def numpy(self, *, force: bool = False) -> Any:
        reveal(self)
        return self.contents().numpy()

    def data_ptr(self) -> int:
        _refuse_afterwards()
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
        _refuse_afterwards()
        for listener in on_pickle:
            listener()
        return revive, (tuple(self.shape), self.dtype, str(devices.outward(self.place)), self.requires_grad,
                        isinstance(self, torch.nn.Parameter))


#: Called whenever a fake is saved.
on_pickle: list[Callable[[], None]] = []
#: Called with the value, whenever an array is filled with a made-up one.
on_reveal: list[Callable[[Any], object]] = []
#: Called before a real tensor is given other data, or with True before a fake's values are written to it.
on_change: list[Callable[[torch.Tensor, bool], None]] = []


def fake_kind(kind: type) -> type:
    return type(kind.__name__, (Fake, kind), {})


def renew_hooks(tensor: torch.Tensor) -> None:
    """After its C++ object was swapped. Assigning them hands them to the new one."""
    for hooks in ("_backward_hooks", "_post_accumulate_grad_hooks"):
        if getattr(tensor, hooks):
            setattr(tensor, hooks, getattr(tensor, hooks))


def _refuse_afterwards() -> None:
    """No file is shielded then, and native code would read an address that is not there."""
    if not devices.StandIn.is_in_force:
        raise DryRunError(f"{programs_line()}: this tensor is from a dry run, and has no values to read or to save")


def reveal(fake: Fake) -> None:
    if not fake.is_known():
        _refuse_afterwards()
        for listener in on_reveal:
            listener(made_up_value(fake.dtype))


def destination(saved_on: str) -> Any:
    """Where a fake is loaded to. `torch.load` may choose otherwise."""
    return saved_on


def revive(shape: tuple[int, ...], dtype: torch.dtype, device: str, requires_grad: bool, is_parameter: bool) -> Any:
    if not on_pickle:
        raise DryRunError("this was saved by a dry run, and holds no values")
    with unseen():
        meta = torch.empty(shape, dtype=dtype, device=devices.META)
        meta.untyped_storage().memory = Memory(None, meta.untyped_storage().nbytes())
        fake = Fake.claiming(meta, devices.HOST)
    fake = fake.to(destination(device))
    return torch.nn.Parameter(fake, requires_grad) if is_parameter else fake

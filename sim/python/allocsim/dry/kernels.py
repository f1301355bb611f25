"""Operators that take another course on CUDA, and so keep other tensors."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any
from unittest.mock import patch

import torch
from torch.optim import optimizer
from torch.utils import _foreach_utils

from . import devices
from .scratch import memory_format_of
from .shapes import mapped
from .tensor import Fake

aten = torch.ops.aten
COMPOSITE = torch._C.DispatchKey.CompositeImplicitAutograd


def dropout(source: torch.Tensor, p: float, train: bool) -> torch.Tensor:
    if train and 0 < p < 1 and source.numel() > 0:
        return aten.native_dropout(source, p, train)[0]
    return aten.dropout.default._op_dk(COMPOSITE, source, p, train)


def widening(whole: Any, kernel: Any) -> Callable[..., torch.Tensor]:
    def run(source: torch.Tensor, dim: int, dtype: torch.dtype | None = None) -> torch.Tensor:
        if source.dtype == torch.float16 and dtype == torch.float32:
            return kernel(source, dim, True)
        return whole._op_dk(COMPOSITE, source, dim, dtype)

    return run


def channels_last(result: Any, *args: Any) -> Any:
    """A convolution's results follow its input or its weight."""
    layout = memory_format_of(*(tensor for tensor in args[:3] if isinstance(tensor, torch.Tensor)))
    return mapped(result, lambda tensor: torch.empty_like(tensor, memory_format=layout) if tensor.dim() > 3 else tensor)


@contextmanager
def foreach() -> Iterator[None]:
    group = torch._C._group_tensors_by_device_and_dtype

    def group_by_shown_device(*args: Any, **kwargs: Any) -> dict[Any, Any]:
        return {(devices.outward(device), dtype): lists for (device, dtype), lists in group(*args, **kwargs).items()}

    lists = [module._foreach_supported_types for module in (optimizer, _foreach_utils)]
    for types in lists:
        types.append(Fake)
    try:
        with patch.object(torch._C, "_group_tensors_by_device_and_dtype", group_by_shown_device):
            yield
    finally:
        for types in lists:
            types.remove(Fake)


@contextmanager
def fused() -> Iterator[None]:
    """A CPU build breaks an operator up unless it has a CUDA kernel. Fakes never reach that, so any will do."""
    def registered(key: str) -> set[str]:
        return set(torch._C._dispatch_get_registrations_for_dispatch_key(key))

    whole_on_cuda = (registered("CPU") | {"aten::_fused_rms_norm"}) & registered("CompositeImplicitAutograd")
    with torch.library._scoped_library("aten", "IMPL") as library:
        for name in (whole_on_cuda & registered("Autograd")) - registered("CUDA"):
            if name.startswith("aten::"):
                library.impl(name.removeprefix("aten::"), lambda *args, **kwargs: NotImplemented, "CUDA")
        yield

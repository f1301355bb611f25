"""Runs an operator for its results' shapes alone, by PyTorch's meta kernels."""

import functools
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import torch

from . import devices
from .tensor import Fake

Args = tuple[Any, ...]
Kwargs = dict[str, Any]


def mapped(value: Any, change: Callable[[torch.Tensor], Any]) -> Any:
    """An operator's arguments or results, with each tensor changed."""
    if isinstance(value, torch.Tensor):
        return change(value)
    if isinstance(value, (list, tuple)):
        return (list if isinstance(value, list) else tuple)([mapped(item, change) for item in value])
    return {key: mapped(item, change) for key, item in value.items()} if isinstance(value, dict) else value


def tensors_in(value: Any) -> Iterator[torch.Tensor]:
    if isinstance(value, torch.Tensor):
        yield value
    elif isinstance(value, (list, tuple, dict)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from tensors_in(item)


class Traits(NamedTuple):
    #: The position and name of each argument that it writes to.
    writes: list[tuple[int, str]]
    is_view: bool
    #: It is made of other operators, and only arrives whole under `inference_mode`.
    is_composite: bool
    has_dynamic_shape: bool


@functools.cache
def traits_of(operator: Any) -> Traits:
    arguments = operator._schema.arguments
    writes = [(position, argument.name) for position, argument in enumerate(arguments)
              if argument.alias_info is not None and argument.alias_info.is_write]
    has_kernel = functools.partial(torch._C._dispatch_has_kernel_for_dispatch_key, operator.name())
    is_dispatched = torch._C._dispatch_has_kernel(operator.name())
    return Traits(writes, (not writes and any(argument.alias_info is not None for argument in arguments)),
                  is_dispatched and has_kernel("CompositeImplicitAutograd") and not has_kernel("Autograd"),
                  torch.Tag.dynamic_output_shape in operator.tags)


def written_by(operator: Any, args: Args, kwargs: Kwargs) -> list[torch.Tensor]:
    return list(tensors_in([args[position] if position < len(args) else kwargs.get(name)
                            for position, name in traits_of(operator).writes]))


class Layout(NamedTuple):
    shape: tuple[int, ...]
    stride: tuple[int, ...]
    dtype: torch.dtype


def _key(value: Any) -> Any:
    if isinstance(value, torch.Tensor):
        return Layout(tuple(value.shape), value.stride(), value.dtype)
    return tuple(map(_key, value)) if isinstance(value, (list, tuple)) else (type(value), value)


def _as_meta(tensor: torch.Tensor) -> torch.Tensor:
    return tensor if isinstance(tensor, Fake) or tensor.dim() == 0 else tensor.to(devices.META)


def _run(operator: Any, args: Args, kwargs: Kwargs) -> Any:
    args, kwargs = mapped((args, kwargs), _as_meta)
    if kwargs.get("device") is not None:
        kwargs["device"] = devices.META
    with torch._C._PreserveDispatchKeyGuard():
        torch._C._set_meta_in_tls_dispatch_include(True)
        if operator.name() == "aten::_grouped_mm":
            # Mixtures of experts use it in any precision, but its meta kernel knows only one.
            return operator(*(matrix.bfloat16() for matrix in args[:2]), *args[2:], **kwargs).to(args[0].dtype)
        return operator(*args, **kwargs)


def _nothing(args: Args) -> Any:
    return None


def _first(args: Args) -> Any:
    return args[0]


def _fresh_like(tensor: torch.Tensor) -> torch.Tensor:
    return tensor.new_empty_strided(tensor.shape, tensor.stride())


class Shapes:
    """Many meta kernels are slow Python, and a model repeats the same calls, so their answers are kept."""

    def __init__(self) -> None:
        self._answers: dict[Any, Callable[[Args], Any]] = {}

    def run(self, operator: Any, args: Args, kwargs: Kwargs) -> Any:
        traits = traits_of(operator)
        if traits.is_view or "out" in kwargs or torch.Tag.inplace_view in operator.tags:
            return _run(operator, args, kwargs)
        key = (operator, torch.get_default_dtype(), _key(args), _key(list(kwargs.items())))
        try:
            return self._answers[key](args)
        except TypeError:
            return _run(operator, args, kwargs)
        except KeyError:
            pass
        result = _run(operator, args, kwargs)
        if traits.writes:
            if (result is None or result is args[0]) and key[2] == _key(args):
                self._answers[key] = _nothing if result is None else _first
        elif all(self._is_fresh(tensor) for tensor in tensors_in(result)):
            recipe = mapped(result, _fresh_like)
            self._answers[key] = lambda args: mapped(recipe, _fresh_like)
        return result

    @staticmethod
    def _is_fresh(tensor: torch.Tensor) -> bool:
        return tensor.layout == torch.strided and not hasattr(tensor.untyped_storage(), "memory")

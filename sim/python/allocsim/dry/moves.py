"""Lets Python say `cuda`: in calls, when it moves a tensor or a module, and when it asks where one is."""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest.mock import patch

import torch
from torch.overrides import TorchFunctionMode
from torch.utils import _device as default_device

from . import devices
from .dispatcher import Mode
from .made_up import MadeUpInt, data_dependent
from .shapes import Args, Kwargs
from .tensor import Fake, fake_kind, on_change, renew_hooks

Base = torch._C.TensorBase
OLD_TYPES = [kind + "Tensor" for kind in "BFloat16 Bool Byte Char Double Float Half Int Long Short".split()]

# The arguments of each that are sizes.
SIZES = {
    **dict.fromkeys(("arange", "empty", "eye", "ones", "rand", "randn", "randperm", "zeros"), slice(None)),
    **dict.fromkeys(("expand", "narrow", "new_empty", "new_ones", "new_zeros", "pad", "repeat", "reshape", "split",
                     "topk", "view"), slice(1, None)),
    "full": slice(1), "new_full": slice(1, 2),
}


def _is_made_up(size: Any) -> bool:
    if isinstance(size, (tuple, list)):
        return any(map(_is_made_up, size))
    return isinstance(size, MadeUpInt) or (isinstance(size, Fake) and not size.is_known())


def _sizes_in(name: str, args: Args) -> Any:
    if name != "__getitem__":
        return args[SIZES[name]] if name in SIZES else ()
    indices = args[1] if isinstance(args[1], tuple) else [args[1]]
    return [(index.start, index.stop) for index in indices if isinstance(index, slice)]


class Calls(TorchFunctionMode):  # type: ignore[misc]
    def __torch_function__(self, function: Any, types: Any, args: Args = (), kwargs: Kwargs | None = None) -> Any:
        kwargs = kwargs or {}
        if function is torch.device and args and type(args[0]) is int:
            args = ("cuda", *args)
        device = kwargs.get("device")
        if device is None and default_device.CURRENT_DEVICE and function in default_device._device_constructors():
            device = default_device.CURRENT_DEVICE
        if device is not None:
            kwargs = kwargs | {"device": devices.inward(device)}
        if kwargs.get("pin_memory"):
            kwargs = kwargs | {"pin_memory": False}
        if _is_made_up(_sizes_in(getattr(function, "__name__", ""), args)):
            raise data_dependent("this size")
        return function(*args, **kwargs)


@contextmanager
def modes() -> Iterator[None]:
    """PyTorch keeps these for each thread."""
    before = torch._C._only_lift_cpu_tensors()
    # Or torch.tensor() would go to its device unseen.
    torch._C._set_only_lift_cpu_tensors(True)
    try:
        with Mode(), Calls():
            yield
    finally:
        torch._C._set_only_lift_cpu_tensors(before)


def _to(tensor: torch.Tensor, *args: Any, **kwargs: Any) -> Any:
    if torch.nn.parameter.is_lazy(tensor):
        tensor.like = _to(getattr(tensor, "like", tensor.data), *args, **kwargs)
        return tensor
    if "device" in kwargs:
        kwargs["device"] = devices.inward(kwargs["device"])
    return Base.to(tensor, *map(devices.inward, args[:1]), *args[1:], **kwargs)


def _cuda(tensor: torch.Tensor, device: Any = None, non_blocking: bool = False, **kwargs: Any) -> Any:
    return _to(tensor, "cuda" if device is None else device, **kwargs)


def _type(tensor: torch.Tensor, dtype: Any = None, *args: Any, **kwargs: Any) -> Any:
    if dtype is None:
        return ("torch.cuda." if tensor.is_cuda else "torch.") + Base.type(tensor).rpartition(".")[2]
    if isinstance(dtype, torch.dtype):
        return tensor.to(dtype)
    name = dtype if isinstance(dtype, str) else f"{dtype.__module__}.{dtype.__name__}"
    return tensor.to("cuda" if ".cuda." in name else "cpu", getattr(torch, name.rpartition(".")[2]).dtype)


def _new(tensor: torch.Tensor, *args: Any, **kwargs: Any) -> Any:
    if not isinstance(tensor, Fake):
        return Base.new(tensor, *args, **kwargs)
    return Base.new(torch.empty(0, dtype=tensor.dtype, device=devices.HOST), *args).to(tensor.place)


def _new_tensor(tensor: torch.Tensor, data: Any, **kwargs: Any) -> Any:
    return torch.tensor(data, **{"dtype": tensor.dtype, "device": tensor.device} | {
        key: value for key, value in kwargs.items() if value is not None})


def _old_cuda_type(on_host: Any) -> type:
    """Such as `torch.cuda.FloatTensor`."""
    return type(on_host.__name__, (), {"__module__": "torch.cuda", "__new__": lambda _, *args: on_host(*args).cuda()})


def _place_of(tensor: torch.Tensor) -> torch.device:
    if isinstance(tensor, Fake) and not torch._C._meta_in_tls_dispatch_include():
        return tensor.place
    with torch._C.DisableTorchFunction():
        return Base.device.__get__(tensor)


def _set_data(tensor: torch.Tensor, data: torch.Tensor) -> None:
    """Even across devices the Python object stays, as on a GPU, so tied weights and optimizers still hold it."""
    if tensor is data:
        return
    for listener in on_change:
        listener(tensor, False)
    if isinstance(tensor, Fake) == isinstance(data, Fake):
        Base.data.__set__(tensor, data)
    else:
        is_parameter, gradient = isinstance(tensor, torch.nn.Parameter), tensor.grad
        twin = data.detach().requires_grad_(tensor.requires_grad)
        torch._C._swap_tensor_impl(tensor, twin)
        kind = type(tensor)
        if not isinstance(data, Fake):
            tensor.__class__ = torch.nn.Parameter if is_parameter else torch.Tensor
        elif kind in (torch.Tensor, torch.nn.Parameter):
            tensor.__class__, tensor._is_param = Fake, is_parameter
        else:
            tensor.__class__ = fake_kind(kind)
        twin.__class__ = kind
        if isinstance(data, Fake):
            tensor.place = data.place
        tensor.grad = None if gradient is None else gradient.to(tensor)
        renew_hooks(tensor)
    if isinstance(data, Fake):
        tensor.place = data.place


def _materialise(lazy: Any, shape: Any, device: Any = None, dtype: torch.dtype | None = None) -> None:
    """A lazy module's parameter, where it was last moved to."""
    like = vars(lazy).pop("like", lazy.data)
    lazy.__class__ = lazy.cls_to_become
    lazy.data = torch.empty(shape, device=device or like.device, dtype=dtype or like.dtype)


def _resize(storage: torch.UntypedStorage, size: int) -> Any:
    """FSDP frees and regains its gathered weights so."""
    torch._C.StorageBase.resize_(storage, size)
    if hasattr(storage, "memory"):
        storage.memory.resize(size)
    return storage


def _address(storage: torch.UntypedStorage) -> Any:
    return storage.memory.address if hasattr(storage, "memory") else torch._C.StorageBase.data_ptr(storage)


def _set_default_type(kind: Any) -> None:
    example = _type(torch.empty(0, device=devices.HOST), kind)
    torch.set_default_dtype(example.dtype)
    torch.set_default_device("cuda" if example.is_cuda else None)


def _starting_with_modes(start: Callable[[threading.Thread], None]) -> Callable[[threading.Thread], None]:
    def run(thread: threading.Thread) -> None:
        vars(thread)["run"] = modes()(thread.run)
        start(thread)

    return run


def _with_calls(run_backward: Callable[..., Any]) -> Callable[..., Any]:
    """A function mode is off inside the call that it handles, and a backward pass runs hooks and checkpoints."""
    def run(*args: Any, **kwargs: Any) -> Any:
        with Calls():
            return run_backward(*args, **kwargs)

    return run


@contextmanager
def installed() -> Iterator[None]:
    def shown(tensor: torch.Tensor) -> torch.device:
        return devices.outward(_place_of(tensor))

    def is_on(kind: str) -> property:
        return property(lambda tensor: shown(tensor).type == kind)

    is_compatible = torch._has_compatible_shallow_copy_type
    replacements: dict[Any, dict[str, Any]] = {
        torch.Tensor: {"to": _to, "cuda": _cuda, "type": _type, "new": _new, "new_tensor": _new_tensor,
                       "pin_memory": lambda tensor, *args, **kwargs: tensor,
                       "device": property(shown), "is_cuda": is_on("cuda"), "is_cpu": is_on("cpu"),
                       "is_meta": is_on("meta"), "data": property(Base.data.__get__, _set_data)},
        torch.cuda: {name: _old_cuda_type(getattr(torch, name)) for name in OLD_TYPES},
        torch.nn.parameter.UninitializedTensorMixin: {"materialize": _materialise},
        torch.UntypedStorage: {"resize_": _resize, "data_ptr": _address},
        torch: {"set_default_tensor_type": _set_default_type,
                "_has_compatible_shallow_copy_type":
                    lambda old, new: old is new or isinstance(old, Fake) or isinstance(new, Fake)
                    or is_compatible(old, new)},
        torch.autograd: {"_engine_run_backward": _with_calls(torch.autograd._engine_run_backward)},
        threading.Thread: {"start": _starting_with_modes(threading.Thread.start)},
    }
    collators = torch.utils.data._utils.collate.default_collate_fn_map
    with ExitStack() as undo:
        for owner, members in replacements.items():
            undo.enter_context(patch.multiple(owner, **members))
        # A DataLoader's worker would stack them into shared memory.
        undo.enter_context(patch.dict(collators, {Fake: lambda batch, **_: torch.stack(batch)}))
        undo.enter_context(modes())
        yield

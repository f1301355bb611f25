"""Loads a checkpoint to where it would go, which without `map_location` is the GPU that it was saved from."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any
from unittest.mock import patch

import torch

from ..training.watcher import instances_of
from . import devices, tensor
from .tensor import Fake, unseen


class Load(threading.local):
    #: The storages that belong on a GPU. They stay on the host until all is read.
    bound: dict[torch.UntypedStorage, torch.device] | None = None
    map_location: Any = None


_load = Load()


def _bind(storage: Any, device: Any = None, *_: Any, **__: Any) -> Any:
    if _load.bound is not None:
        _load.bound[storage.untyped()] = devices.inward("cuda" if device is None else device)
    return storage


def _restoring(restore: Callable[[Any, str], Any]) -> Callable[[Any, str], Any]:
    return lambda storage, where: _bind(storage, where) if where.startswith("cuda") else restore(storage, where)


def _destination(saved_on: str) -> Any:
    """Of a fake, which has no storage in the file."""
    if _load.bound is None:
        return saved_on
    storage = torch.UntypedStorage(0)
    torch.serialization._get_restore_location(_load.map_location)(storage, saved_on)
    return _load.bound.pop(storage, devices.HOST)


def _move(bound: dict[torch.UntypedStorage, torch.device]) -> None:
    """Tensors that share a storage go on sharing it. They may be inside any object, so they are moved in place."""
    with unseen():
        loaded = [(each, each.untyped_storage()) for each in instances_of(torch.Tensor)
                  if not isinstance(each, Fake) and torch._C._has_storage(each) and each.untyped_storage() in bound]
    moved = {storage: torch.empty(0, dtype=torch.uint8, device=devices.HOST).set_(storage).to(place)
             for storage, place in bound.items()}
    for each, storage in loaded:
        each.data = moved[storage].view(each.dtype).as_strided(each.shape, each.stride(), each.storage_offset())


def _loading(load: Callable[..., Any]) -> Callable[..., Any]:
    def run(file: Any, map_location: Any = None, *args: Any, **kwargs: Any) -> Any:
        outer = _load.bound, _load.map_location
        bound: dict[torch.UntypedStorage, torch.device] = {}
        _load.bound, _load.map_location = bound, map_location
        try:
            loaded = load(file, map_location, *args, **kwargs)
        finally:
            _load.bound, _load.map_location = outer
        if bound:
            _move(bound)
        return loaded

    return run


@contextmanager
def installed() -> Iterator[None]:
    serialization = torch.serialization
    with patch.object(serialization, "default_restore_location", _restoring(serialization.default_restore_location)), \
            patch.multiple(serialization, _load=_loading(serialization._load),
                           _legacy_load=_loading(serialization._legacy_load)), \
            patch.object(torch.UntypedStorage, "cuda", _bind), patch.object(tensor, "destination", _destination), \
            serialization.safe_globals([tensor.revive]):
        yield

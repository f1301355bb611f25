"""Runs a distributed program as its first rank. The others are taken to hold the same, and nothing is sent anywhere."""

import inspect
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest.mock import patch

import torch
import torch.distributed as dist

from ..errors import InputError
from .shapes import Args, tensors_in

WAITS = ("_c10d_functional::wait_tensor", "_c10d_functional::_wrap_tensor_autograd")


def _gather(target: torch.Tensor, own: torch.Tensor) -> None:
    """The two may overlap, so what is known of the values goes by way of the host."""
    target.copy_(own.to("cpu", copy=True))


def collective(operator: Any, args: Args) -> Any:
    name = operator.overloadpacket.__name__
    if operator.name() in WAITS:
        return args[0].detach()
    if name == "scatter_" and args[1]:
        _gather(args[0][0], args[1][0][0])
    elif name in ("allgather_", "gather_"):
        for copies, own in zip(args[0], args[1]):
            for copy in copies:
                _gather(copy, own)
    elif name == "_allgather_base_" and args[1].numel() > 0:
        _gather(args[0].view(-1, *args[1].shape), args[1])
    done = torch.futures.Future()
    done.set_result(list(tensors_in(args[0])))
    work = torch._C._distributed_c10d._create_work_from_future(done).boxed()
    returns = len(operator._schema.returns)
    return (args[0], work) if returns == 2 else work if returns == 1 else None


def _spawn_first(fn: Callable[..., object], args: Args = (), *_: Any, **__: Any) -> None:
    fn(0, *args)


@contextmanager
def installed(world_size: int | None, note: Callable[[str], None]) -> Iterator[None]:
    if not dist.is_available():
        yield
        return
    # Importing it registers the back end.
    from torch.testing._internal.distributed import fake_pg

    c10d = dist.distributed_c10d
    start, make_group = c10d.init_process_group, c10d._new_process_group_helper

    def init_process_group(*args: Any, **kwargs: Any) -> None:
        asked = inspect.signature(start).bind(*args, **kwargs).arguments.get("world_size", -1)
        if world_size is not None and asked not in (-1, None, world_size):
            raise InputError(f"the program asks for {asked} ranks, but the dry run's world size is {world_size}")
        start("fake", store=fake_pg.FakeStore(), rank=0, world_size=world_size or max(asked or 1, 1))
        # Its plan needs the other ranks' shards.
        undo.enter_context(patch("torch.distributed.checkpoint.state_dict_saver._save_state_dict",
                                 lambda *_, **__: note("its distributed checkpoints were not saved")))

    def make_fake_group(*args: Any, **kwargs: Any) -> Any:
        call = inspect.signature(make_group).bind(*args, **kwargs)
        call.arguments["backend"] = dist.Backend("fake")
        return make_group(*call.args, **call.kwargs)

    was_started = dist.is_initialized()
    with ExitStack() as undo:
        if world_size is not None:
            undo.enter_context(patch.dict(os.environ, {
                "RANK": "0", "LOCAL_RANK": "0", "WORLD_SIZE": str(world_size), "LOCAL_WORLD_SIZE": str(world_size),
                "MASTER_ADDR": "localhost", "MASTER_PORT": "29500"}))
        for module in (dist, c10d, dist.device_mesh):
            undo.enter_context(patch.object(module, "init_process_group", init_process_group))
        undo.enter_context(patch.object(c10d, "_new_process_group_helper", make_fake_group))
        undo.enter_context(patch.multiple(dist, is_nccl_available=lambda: True,
                                          _verify_params_across_processes=lambda *_: None))
        # It keeps the same tensors, but by kernels that tell no shapes.
        undo.enter_context(patch.object(torch.nn.SyncBatchNorm, "forward", torch.nn.BatchNorm2d.forward))
        # It would warn that it cannot time this device.
        undo.enter_context(patch.object(dist.Logger, "set_runtime_stats_and_log", lambda _: None))
        undo.enter_context(patch.multiple(torch.multiprocessing, spawn=_spawn_first, start_processes=_spawn_first))
        # Joining a group also changes how errors are shown.
        undo.enter_context(patch.object(sys, "excepthook", sys.excepthook))
        try:
            yield
        finally:
            if dist.is_initialized() and not was_started:
                dist.destroy_process_group()

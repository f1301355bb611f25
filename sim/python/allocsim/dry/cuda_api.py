"""Answers a program's questions to `torch.cuda` and `torch.accelerator`, as one Hopper GPU would."""

import json
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch
from uuid import UUID

import torch
from torch.utils._pytree import tree_map_only

from .. import program
from ..errors import DryRunError
from . import devices, scratch, streams
from .ledger import Ledger
from .stacks import programs_line
from .streams import nothing

DOING_NOTHING = """_lazy_init init synchronize _sleep ipc_collect set_device set_device_index set_device_idx manual_seed
    manual_seed_all seed seed_all set_rng_state set_rng_state_all reset_accumulated_memory_stats _record_memory_history
    _dump_snapshot _set_allocator_settings set_sync_debug_mode range_push range_pop mark start stop""".split()


def _always(value: Any) -> Callable[..., Any]:
    return lambda *_, **__: value


class Ignored(nullcontext[None]):
    """`torch.cuda.device`, since a dry run has one GPU."""

    def __init__(self, *_: Any) -> None:
        super().__init__()


def _memory(ledger: Ledger, total: int) -> dict[str, Any]:
    answers: dict[int, int] = {}

    def reserved(*_: Any, **__: Any) -> int:
        """The peak so far, by the model of PyTorch's allocator."""
        if ledger.allocs not in answers:
            printed = program.run(["replay", "-", "--json", "--address-order", "falling"], ledger.serialise())
            answers[ledger.allocs] = json.loads(printed.text)["peak_reserved"]
        return answers[ledger.allocs]

    def reset_peak(*_: Any, **__: Any) -> None:
        ledger.peak_allocated = ledger.allocated

    def stats(*_: Any, **__: Any) -> dict[str, int]:
        figures = {f"{kind}_bytes.all.{when}": size for kind in ("allocated", "active", "requested")
                   for when, size in (("current", ledger.allocated), ("peak", ledger.peak_allocated))}
        return defaultdict(int, figures | {f"reserved_bytes.all.{when}": reserved() for when in ("current", "peak")})

    return {
        "memory_allocated": lambda *_, **__: ledger.allocated,
        "max_memory_allocated": lambda *_, **__: ledger.peak_allocated,
        **dict.fromkeys(("memory_reserved", "max_memory_reserved", "memory_cached", "max_memory_cached",
                         "device_memory_used"), reserved),
        **dict.fromkeys(("reset_peak_memory_stats", "reset_max_memory_allocated", "reset_max_memory_cached"),
                        reset_peak),
        **dict.fromkeys(("mem_get_info", "get_memory_info"), lambda *_, **__: (max(total - reserved(), 0), total)),
        "memory_stats": stats,
        "memory_summary": lambda *_, **__: f"dry run: {ledger.allocated} bytes allocated",
        "memory_snapshot": lambda *_, **__: [],
        "_snapshot": lambda *_, **__: {"segments": [], "device_traces": []},
        "empty_cache": ledger.trim,
        "set_per_process_memory_fraction": lambda *_, **__: ledger.note(
            "the memory fraction is left out of the trace; give fit or replay that much capacity"),
    }


class Graph:
    def __init__(self, *_: Any, **__: Any) -> None:
        raise DryRunError(f"{programs_line()}: a dry run cannot capture a CUDA graph; run the same code without one")


def _generator() -> type:
    real = torch.Generator

    class AnyGenerator(type):
        def __call__(cls, device: Any = None) -> Any:
            return real() if devices.StandIn.is_in_force or device is None else real(device)

        def __instancecheck__(cls, instance: Any) -> bool:
            return isinstance(instance, real)

    return AnyGenerator("Generator", (), {})


def _on_one_gpu(ledger: Ledger) -> Callable[..., Any]:
    def forward(parallel: Any, *args: Any, **kwargs: Any) -> Any:
        if len(parallel.device_ids) > 1:
            ledger.note("DataParallel's whole batch is counted on one GPU")
        args, kwargs = tree_map_only(torch.Tensor, lambda tensor: tensor.cuda(), (args, kwargs))
        return parallel.module(*args, **kwargs)

    return forward


def _profiling_the_host(start: Callable[..., None]) -> Callable[..., None]:
    """Or it would print a failure for each operator."""
    return lambda *args, **kwargs: start(*args, **kwargs | {"use_cpu": True} | dict.fromkeys(
        kwargs.keys() & {"use_cuda", "use_device"}))


def _forget_answers() -> None:
    """Transformers asks only once whether there is a GPU."""
    for name, function in list(getattr(sys.modules.get("transformers.utils.import_utils"), "__dict__", {}).items()):
        if any(word in name for word in ("cuda", "gpu", "tf32")) and hasattr(function, "cache_clear"):
            function.cache_clear()


@contextmanager
def installed(ledger: Ledger, total: int, count: int) -> Iterator[None]:
    properties = SimpleNamespace(
        name="allocsim dry run", major=9, minor=0, total_memory=total, warp_size=scratch.WARP, is_integrated=0,
        uuid=UUID(int=0), is_multi_gpu_board=0,
        multi_processor_count=scratch.MULTIPROCESSORS, max_threads_per_multi_processor=scratch.THREADS_A_MULTIPROCESSOR)
    members = {
        **dict.fromkeys(DOING_NOTHING, nothing),
        **dict.fromkeys(("is_available", "is_initialized", "is_bf16_supported", "is_tf32_supported"), _always(True)),
        **dict.fromkeys(("current_device", "current_device_index", "current_device_idx", "initial_seed"), _always(0)),
        **dict.fromkeys(("utilization", "memory_usage", "temperature", "power_draw", "clock_rate"), _always(0)),
        "get_allocator_backend": _always("native"),
        "get_per_process_memory_fraction": _always(1.0),
        **dict.fromkeys(("device", "device_of", "device_index"), Ignored),
        **dict.fromkeys(("CUDAGraph", "make_graphed_callables"), Graph),
        "device_count": _always(count),
        "current_accelerator": _always(torch.device("cuda")),
        "get_device_name": _always(properties.name),
        "get_device_properties": _always(properties),
        "get_device_capability": _always((properties.major, properties.minor)),
        "is_current_stream_capturing": _always(False),
        "get_rng_state": lambda *_, **__: torch.zeros(16, dtype=torch.uint8, device=devices.HOST),
        "_lazy_call": nothing,
        **streams.members(ledger),
        **_memory(ledger, total),
    }
    cuda = torch.cuda
    with ExitStack() as undo:
        _forget_answers()
        undo.callback(_forget_answers)
        for module in (cuda, cuda.memory, cuda.random, cuda.nvtx, cuda.profiler, torch.accelerator):
            for name in members.keys() & vars(module):
                undo.enter_context(patch.object(module, name, members[name]))
        undo.enter_context(patch.multiple(torch, Generator=_generator(), Event=streams.Event))
        undo.enter_context(patch.object(torch._C, "_get_accelerator", members["current_accelerator"]))
        undo.enter_context(patch.object(torch.Tensor, "record_stream", nothing))
        undo.enter_context(patch.object(torch.backends.cudnn.m, "is_acceptable", _always(False)))
        undo.enter_context(patch.object(cuda.nccl, "version", _always((0, 0, 0))))
        undo.enter_context(patch.object(torch.nn.DataParallel, "forward", _on_one_gpu(ledger)))
        profile = torch.autograd.profiler.profile
        undo.enter_context(patch.object(profile, "__init__", _profiling_the_host(profile.__init__)))
        yield

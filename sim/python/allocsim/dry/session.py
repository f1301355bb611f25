"""Puts the parts of a dry run in place, and takes them away again."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest.mock import patch

import torch
import torch._dynamo  # Optimizers import it, and it must not see the GPU that is not there.
from torch._subclasses.fake_tensor import FakeTensorMode

from .. import program
from ..errors import DryRunError, InputError
from ..recording import Recording
from ..training.watcher import Claims, Watcher, claims_of, instances_of, tensors_of
from . import corrections, cuda_api, devices, earlier, files, loading, moves, ranks
from .dispatcher import Dispatcher
from .ledger import Ledger
from .stacks import programs_line
from .steps import Steps
from .tensor import Fake, memory_of, on_reveal

# For what no correction covers, such as the workspaces that cuDNN chooses.
MARGIN_PERCENT = 3
DEFAULT_GPU = "80GiB"


def _allocator_and_size(gpu: int | str | None) -> tuple[str, int]:
    """The program reads the settings and the size, as it will later."""
    conf = os.environ.get("PYTORCH_CUDA_ALLOC_CONF") or os.environ.get("PYTORCH_ALLOC_CONF")
    options = {"strategy": "caching", "alloc_conf": conf or None, "gpu": gpu or DEFAULT_GPU, "json": True}
    answer = json.loads(program.run(["fit", "-", *program.spell(options)], b'{"op":"mark","name":"none"}').text)
    # It spells out every parameter, and a list's commas are inside its brackets.
    usual, chosen = (re.findall(r"\w+=(?:\[.*?\]|[^,]*)", answer["results"][at]["strategy"]) for at in (0, -1))
    changed = ",".join(item for item in chosen if item not in usual)
    return f"caching:{changed}".rstrip(":"), answer["gpu"]["size"]


def _claim(claims: Claims) -> None:
    for tensor, category in claims:
        if isinstance(tensor, Fake):
            memory_of(tensor).claim(category)


@contextmanager
def _following_modules(ledger: Ledger, watcher: Watcher) -> Iterator[None]:
    call = torch.nn.Module._call_impl

    def follow(module: torch.nn.Module, *args: Any, **kwargs: Any) -> Any:
        watcher.notice(module)
        # Now, since FSDP's gathered weights are held only during the call.
        _claim(claims_of(tensors_of(module), "parameters"))
        if isinstance(module, torch.nn.RNNBase):
            ledger.note("recurrent layers run step by step here; cuDNN's own buffers may be larger")
        with ledger.stacks.calling(module):
            return call(module, *args, **kwargs)

    with patch.object(torch.nn.Module, "_call_impl", follow):
        yield


@contextmanager
def _eagerly(ledger: Ledger) -> Iterator[None]:
    def compile(model: Any = None, **_: Any) -> Any:
        ledger.note("torch.compile was left out, so this is the eager program; compiled, it often needs less")
        if model is None:
            return compile
        # A module keeps the wrapper that programs expect of it.
        return torch._dynamo.disable(model) if isinstance(model, torch.nn.Module) else model

    def refuse(*_: Any) -> None:
        raise DryRunError(f"{programs_line()}: a dry run cannot follow FlexAttention, nor an export from the GPU; use "
                          "scaled_dot_product_attention, and export from the host")

    convert = FakeTensorMode.from_tensor

    def from_tensor(mode: Any, tensor: torch.Tensor, **kwargs: Any) -> Any:
        return refuse() if tensor.is_cuda else convert(mode, tensor, **kwargs)

    # These two trace whatever the stance, and autograd would then abort the process for want of CUDA.
    with patch.object(torch, "compile", compile), torch.compiler.set_stance("force_eager"), \
            patch("torch.nn.attention.flex_attention._validate_device", refuse), \
            patch.object(FakeTensorMode, "from_tensor", from_tensor):
        yield


@contextmanager
def session(steps: int | None, world_size: int | None, gpu: int | str | None, corrects: bool) -> Iterator[Recording]:
    allocator, total = _allocator_and_size(gpu)
    header = {"format": "allocsim", "version": 1, "allocator": allocator, "device": "cuda:0",
              "margin_percent": MARGIN_PERCENT}
    ledger = Ledger(header)
    existing = instances_of(torch.Tensor, torch.nn.Module, torch.optim.Optimizer)
    watcher = Watcher(ledger.begin, _claim, [each for each in existing if not isinstance(each, torch.Tensor)])
    in_force = corrections.Corrections(corrections.ALWAYS + (corrections.CUDA if corrects else ()))

    def serialise() -> bytes:
        watcher.take_census()
        try:
            # Scripts often choose the settings themselves.
            header["allocator"] = _allocator_and_size(gpu)[0]
        except InputError as error:
            ledger.note(f"the allocator's settings that the program chose are left out: {error}")
        recording.notes = ledger.notes
        return ledger.serialise()

    def finish() -> None:
        recording.finish()
        ledger.is_open = False

    recording = Recording("dry-run.jsonl", serialise, ledger.mark)
    with ExitStack() as undo:
        undo.callback(lambda: setattr(recording, "notes", ledger.notes))
        undo.enter_context(patch.multiple(devices.StandIn, kind="meta" if corrects else "cpu", is_in_force=True))
        undo.enter_context(patch.object(Fake, "dispatch", Dispatcher(ledger, in_force)))
        on_reveal.append(lambda value: ledger.read_made_up("number", value))
        undo.callback(on_reveal.clear)
        for part in (earlier.given_back(existing), files.installed(ledger.note), _eagerly(ledger),
                     ranks.installed(world_size, ledger.note),
                     cuda_api.installed(ledger, total, world_size or 1), in_force.installed(), watcher.watching(),
                     _following_modules(ledger, watcher), loading.installed(), moves.installed()):
            undo.enter_context(part)
        # Or a fake of an earlier run could not be freed in this one.
        existing.clear()
        undo.callback(finish)
        with Steps(ledger, steps, finish).counting():
            yield recording

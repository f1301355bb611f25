"""Puts the parts of a dry run in place, and takes them away again."""

import json
import os
import re
import weakref
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any
from unittest.mock import patch

import torch
import torch._dynamo  # Optimizers import it, and it must not see the GPU that is not there.
from torch.optim.optimizer import register_optimizer_step_post_hook, register_optimizer_step_pre_hook

from .. import program
from ..errors import InputError
from ..recording import Recording
from ..training.watcher import Claims, Watcher, claims_of, tensors_of
from . import corrections, cuda_api, devices, files, moves, ranks
from .dispatcher import Dispatcher
from .ledger import Ledger
from .tensor import Fake, memory_of

# For what no correction covers, such as the workspaces that cuDNN chooses.
MARGIN_PERCENT = 3
DEFAULT_GPU = "80GiB"
# One optimizer may step this many times as often as another, as a critic's does, before the rarer is given up.
MOST_STEP_RATIO = 10


class Enough(BaseException):
    """Ends the program after its last step. It is no Exception, so that the program's handlers pass it on."""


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
def _counting_steps(ledger: Ledger, steps: int | None, finish: Callable[[], None]) -> Iterator[None]:
    counts: weakref.WeakKeyDictionary[Any, int] = weakref.WeakKeyDictionary()

    def before(optimizer: Any, *_: object) -> None:
        ledger.mark(f"Optimizer.step#{type(optimizer).__name__}.step")

    def after(optimizer: Any, *_: object) -> None:
        ledger.mark(f"end of Optimizer.step#{type(optimizer).__name__}.step")
        counts[optimizer] = counts.get(optimizer, 0) + 1
        if steps is not None and (min(counts.values()) >= steps or counts[optimizer] >= MOST_STEP_RATIO * steps):
            finish()
            raise Enough

    with register_optimizer_step_pre_hook(before), register_optimizer_step_post_hook(after):
        yield


@contextmanager
def _eagerly(ledger: Ledger) -> Iterator[None]:
    def compile(model: Any = None, **_: Any) -> Any:
        ledger.note("torch.compile was left out, so this is the eager program; compiled, it often needs less")
        if model is None:
            return compile
        # A module keeps the wrapper that programs expect of it.
        return torch._dynamo.disable(model) if isinstance(model, torch.nn.Module) else model

    with patch.object(torch, "compile", compile), torch.compiler.set_stance("force_eager"):
        yield


@contextmanager
def session(steps: int | None, world_size: int | None, gpu: int | str | None, corrects: bool) -> Iterator[Recording]:
    allocator, total = _allocator_and_size(gpu)
    header = {"format": "allocsim", "version": 1, "allocator": allocator, "device": "cuda:0",
              "margin_percent": MARGIN_PERCENT}
    ledger = Ledger(header)
    watcher = Watcher(ledger.begin, _claim)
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
        for part in (files.installed(ledger.note), _eagerly(ledger), ranks.installed(world_size, ledger.note),
                     cuda_api.installed(ledger, total, world_size or 1), in_force.installed(), watcher.watching(),
                     _following_modules(ledger, watcher), _counting_steps(ledger, steps, finish), moves.installed()):
            undo.enter_context(part)
        undo.callback(finish)
        with suppress(Enough):
            yield recording

"""Runs PyTorch code on fake tensors, and notes what a GPU would have allocated. Only this file loads without torch."""

import importlib
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ..errors import InputError, MachineError, TraceWarning
from ..recording import Recording
from ..training import import_torch

DEFAULT_STEPS = 3
OLDEST_TORCH = "2.8"
NOTHING_ON_GPU = ('nothing was put on the GPU; the code must say .cuda() or device="cuda", and ask whether there is a '
                  "GPU only once the dry run has begun")

#: The dry run in progress, if there is one.
running: list[Recording] = []


def load() -> Any:
    """The module `session`, and with it PyTorch."""
    version = import_torch("a dry run").__version__
    if version < OLDEST_TORCH:
        raise MachineError(f"a dry run needs PyTorch {OLDEST_TORCH} or later, and this is {version}")
    return importlib.import_module(".session", __package__)


@contextmanager
def quiet_dry_run(steps: int | None, world_size: int | None, gpu: int | str | None = None,
                  corrections: bool = True) -> Iterator[Recording]:
    """For a caller that shows the notes itself."""
    if running:
        raise InputError("a dry run is in progress, and another cannot start inside it")
    if (steps or 0) < 0 or (world_size is not None and world_size < 1):
        raise InputError("the steps cannot be negative, and the world size must be 1 or more")
    with load().session(steps or None, world_size, gpu, corrections) as recording:
        running.append(recording)
        try:
            yield recording
        finally:
            running.clear()


@contextmanager
def dry_run(*, steps: int | None = DEFAULT_STEPS, world_size: int | None = None, gpu: int | str | None = None,
            corrections: bool = True) -> Iterator[Recording]:
    """Runs the block without a GPU, and predicts its trace. The block ends early, after `steps` optimizer steps.

    `world_size` runs it as the first of that many ranks. `gpu` is the size that `torch.cuda` reports.
    `corrections=False` leaves out all that CUDA does otherwise than a CPU.
    """
    with quiet_dry_run(steps, world_size, gpu, corrections) as recording:
        yield recording
    for note in recording.notes:
        warnings.warn(note, TraceWarning, stacklevel=3)

"""Records a real GPU."""

import pickle
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from .. import dry
from ..errors import MachineError
from ..recording import Recording
from ..training import import_torch
from ..training.categories import Phase
from . import history
from .labels import Sighting, label, since

if TYPE_CHECKING:
    from ..training.watcher import Claims


class Recorder:
    """Notes what the snapshot will not show. Its clock is each GPU's count of allocs, which the history shows too."""

    def __init__(self, torch: Any, max_entries: int) -> None:
        from ..training.watcher import Watcher

        self._torch = torch
        self._devices = range(torch.cuda.device_count())
        self._phases: list[deque[tuple[int, Phase]]] = [deque(maxlen=max_entries) for _ in self._devices]
        self._sightings: list[deque[Sighting]] = [deque() for _ in self._devices]
        self._max_entries = max_entries
        self._starts = self._clocks()
        self.watcher = Watcher(self._begin, self._claim)

    def _clocks(self) -> list[int]:
        stats = [self._torch.cuda.memory_stats_as_nested_dict(device) for device in self._devices]
        return [figures["allocation"]["all"]["allocated"] if figures else 0 for figures in stats]

    def _begin(self, phase: Phase) -> None:
        for phases, now in zip(self._phases, self._clocks()):
            phases.append((now, phase))

    def _claim(self, claims: "Claims") -> None:
        clocks = self._clocks()
        for sightings, now in zip(self._sightings, clocks):
            # The history has lost those blocks too.
            while sightings and sightings[0][0] < now - self._max_entries:
                sightings.popleft()
        for tensor, category in claims:
            if tensor.is_cuda:
                try:
                    address = tensor.untyped_storage().data_ptr()
                except RuntimeError:
                    # Sparse tensors and wrappers have no storage of their own.
                    continue
                self._sightings[tensor.device.index].append((clocks[tensor.device.index], address, category))

    def mark(self, name: str) -> None:
        with self._torch.profiler.record_function(name):
            pass

    def serialise(self) -> bytes:
        self.watcher.take_census()
        snapshot = self._torch.cuda.memory._snapshot()
        for device, now in enumerate(self._clocks()[:len(snapshot["device_traces"])]):
            snapshot["device_traces"][device] = since(snapshot["device_traces"][device], now - self._starts[device])
            label(snapshot, device, now, list(self._phases[device]), list(self._sightings[device]))
        return pickle.dumps(snapshot)


@contextmanager
def record(*, max_entries: int = 1_000_000) -> Iterator[Recording]:
    """Records the block's GPU memory, with optimizers' steps and each block's category. It survives an exception.

    Beyond `max_entries` events the oldest are dropped. Inside a dry run, this gives that run's recording.
    """
    if dry.running:
        yield dry.running[-1]
        return
    torch = import_torch("record()")
    if not torch.cuda.is_available():
        raise MachineError("record() needs a GPU that PyTorch can use; allocsim.dry_run() needs none")
    torch.cuda.init()
    recorder = Recorder(torch, max_entries)
    recording = Recording("recording.pickle", recorder.serialise, recorder.mark)
    history.keep(torch, max_entries)
    try:
        with recorder.watcher.watching():
            yield recording
    finally:
        try:
            recording.finish()
        finally:
            history.release(torch, max_entries)

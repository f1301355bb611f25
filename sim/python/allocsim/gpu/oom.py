"""Explains the failure that ends a program. Nothing here may raise into that program."""

import json
import os
import pickle
import sys
import threading
import time
import weakref
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

from .. import dry
from ..invocation import Invocation
from ..training import import_torch
from . import history

POLL_SECONDS = 0.5
# A launcher ends the other ranks once this one has gone, so they get this long to save theirs.
GRACE_SECONDS = 2.0


def setting_advice(snapshot: Path) -> str:
    """Empty unless some setting of the allocator would have got past the failure."""
    tuned = json.loads(Invocation("tune", [snapshot], {}).run(json=True).text)
    capacity = tuned["baseline"]["capacity"]
    if not tuned["improves"] or tuned["best_needs"] is None or tuned["best_needs"] > capacity:
        return ""
    return f"\nWith this setting, the recorded work is predicted to need less (see allocsim tune):\n{tuned['env']}\n"


class Explainer:
    def __init__(self, torch: Any, folder: Path) -> None:
        self._torch = torch
        self._folder = folder
        self._failure_flag = folder / "failed"
        self._saving = threading.Lock()
        self._explained: weakref.WeakSet[BaseException] = weakref.WeakSet()

    def _rank_and_count(self) -> tuple[int, int]:
        distributed = self._torch.distributed
        if distributed.is_available() and distributed.is_initialized():
            return distributed.get_rank(), distributed.get_world_size()
        return int(os.environ.get("RANK", 0)), int(os.environ.get("WORLD_SIZE", 1))

    def _save(self) -> Path:
        with self._saving:
            path = self._folder / f"rank{self._rank_and_count()[0]}.pickle"
            partial = path.with_name(f".{path.name}.{os.getpid()}")
            self._folder.mkdir(parents=True, exist_ok=True)
            partial.write_bytes(pickle.dumps(self._torch.cuda.memory._snapshot()))
            return partial.replace(path)

    def _flag_time(self) -> int | None:
        with suppress(OSError):
            return self._failure_flag.stat().st_mtime_ns
        return None

    def _save_when_another_rank_fails(self, seen: int | None) -> None:
        """From a thread, since this rank is by then stuck in a collective."""
        while self._flag_time() in (seen, None):
            time.sleep(POLL_SECONDS)
        with suppress(Exception):
            self._save()

    def start(self, max_entries: int) -> None:
        try:
            history.keep(self._torch, max_entries)
            threading.Thread(target=self._save_when_another_rank_fails, args=[self._flag_time()], daemon=True).start()
        except Exception as error:
            print(f"allocsim: cannot record the GPU's memory: {error}", file=sys.stderr)

    def _failure_in(self, error: BaseException | None) -> BaseException | None:
        seen = set()
        while error is not None and id(error) not in seen:
            if issubclass(type(error), self._torch.cuda.OutOfMemoryError):
                return error
            seen.add(id(error))
            error = error.__cause__ or error.__context__
        return None

    def explain(self, error: BaseException | None) -> None:
        failure = self._failure_in(error)
        if failure is None or failure in self._explained:
            return
        self._explained.add(failure)
        try:
            path = self._save()
            print(f"\nallocsim: the GPU ran out of memory. Its snapshot is {path}", file=sys.stderr, flush=True)
            if self._rank_and_count()[1] > 1:
                self._failure_flag.touch()
                time.sleep(GRACE_SECONDS)
                self._failure_flag.unlink(missing_ok=True)
            print("\n" + Invocation("replay", [path], {}).run().text, end="", file=sys.stderr, flush=True)
            print(setting_advice(path), end="", file=sys.stderr, flush=True)
        except (Exception, KeyboardInterrupt) as trouble:
            with suppress(Exception):
                print(f"allocsim: could not explain the failure: {trouble!r}", file=sys.stderr)

    def listen(self) -> None:
        """For a failure that nothing catches, or that is caught only to exit, as launchers and Hydra do."""
        show, show_for_thread, leave = sys.excepthook, threading.excepthook, sys.exit

        def on_uncaught(kind: type[BaseException], error: BaseException, trace: Any) -> None:
            show(kind, error, trace)
            self.explain(error)

        def on_uncaught_in_thread(uncaught: Any) -> None:
            show_for_thread(uncaught)
            self.explain(uncaught.exc_value)

        def on_exit(status: Any = None) -> NoReturn:
            if status:
                self.explain(sys.exc_info()[1])
            leave(status)

        hooks: list[tuple[Any, str, Callable[..., object]]] = [
            (sys, "excepthook", on_uncaught), (threading, "excepthook", on_uncaught_in_thread), (sys, "exit", on_exit)]
        for module, name, hook in hooks:
            setattr(module, name, hook)
        if "IPython" in sys.modules and (shell := sys.modules["IPython"].get_ipython()):
            shell.events.register("post_run_cell", lambda result: self.explain(result and result.error_in_exec))


_explainers: list[Explainer] = []


def explain_oom(folder: str | os.PathLike[str] = "allocsim-oom", *, max_entries: int = 100_000) -> None:
    """If the program dies for lack of GPU memory, saves each rank's snapshot in `folder`, and prints cause and cure.

    It keeps the last `max_entries` events, and does nothing without a GPU or when it is called again.
    """
    torch = import_torch("explain_oom()")
    if _explainers or dry.running:
        return
    explainer = Explainer(torch, Path(folder).absolute())
    _explainers.append(explainer)
    explainer.listen()
    # Not before the program starts CUDA, since it may yet choose its GPUs or fork.
    torch.cuda._lazy_call(lambda: explainer.start(max_entries))

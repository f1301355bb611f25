"""Where in the program something happens: its Python stack, and the module that is running."""

import os
import re
import sys
import sysconfig
import threading
import weakref
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any, NamedTuple

import torch

PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep
LIBRARIES = (sysconfig.get_path("stdlib"), os.path.dirname(torch.__file__))
MODULE_FILE = torch.nn.modules.module.__file__
# What DDP, torch.compile and the checkpoint wrapper call the module inside them.
WRAPPED = ("module", "_orig_mod", "_checkpoint_wrapped_module")


class Origin(NamedTuple):
    #: Positions in `Stacks.frames`, innermost first.
    stack: tuple[int, ...]
    tag: str


class ModulePath(NamedTuple):
    exact: str
    #: With `*` for the position of a repeated layer, so that a model's layers add up to one site.
    general: str


def _root(module: torch.nn.Module) -> ModulePath:
    return ModulePath(type(module).__name__, type(module).__name__)


class Calls(threading.local):
    def __init__(self) -> None:
        self.modules: list[ModulePath] = []


def _programs_frames() -> Iterator[FrameType]:
    """All but ours, and those through which PyTorch calls ours."""
    frame: FrameType | None = sys._getframe()
    while frame is not None:
        code = frame.f_code
        if code.co_name == "handle_torch_function":
            # Its caller is on the stack a second time, further in.
            frame = frame.f_back or frame
        elif not code.co_filename.startswith((PACKAGE, "<frozen", "<string")):
            yield frame
        frame = frame.f_back


def programs_line() -> str:
    """The innermost line of the user's own, and the library's line inside it if there is one."""
    inner = ""
    for frame in _programs_frames():
        file = frame.f_code.co_filename
        place = f"{file}:{frame.f_lineno}"
        if "-packages" not in file and not file.startswith(LIBRARIES):
            return place + (f" (in {inner})" if inner else "")
        if not inner and not file.startswith(LIBRARIES[1] + os.sep):
            inner = re.sub(r".*-packages.", "", place)
    return inner or "a line of PyTorch's"


def is_making_module() -> bool:
    return any(frame.f_code.co_name == "__init__" and isinstance(frame.f_locals.get("self"), torch.nn.Module)
               for frame in _programs_frames())


def is_called_by_autograd() -> bool:
    """Directly by its engine, and not by a hook or by a Function in Python."""
    return any(frame.f_code.co_name == "_engine_run_backward" for frame, _ in zip(_programs_frames(), [0]))


class Stacks:
    def __init__(self) -> None:
        self.frames: list[dict[str, Any]] = []
        self._positions: dict[tuple[str, int, str], int] = {}
        self._paths: weakref.WeakKeyDictionary[torch.nn.Module, ModulePath] = weakref.WeakKeyDictionary()
        self._calls = Calls()

    @property
    def is_in_module(self) -> bool:
        return bool(self._calls.modules)

    def _position(self, file: str, line: int, name: str) -> int:
        position = self._positions.setdefault((file, line, name), len(self.frames))
        if position == len(self.frames):
            self.frames.append({"filename": file, "line": line, "name": name})
        return position

    def _name(self, module: torch.nn.Module, path: ModulePath) -> None:
        self._paths[module] = path
        kinds = Counter(type(child) for child in module.children() if next(child.children(), None) is not None)
        for name, child in module.named_children():
            if child not in self._paths and name in WRAPPED:
                self._name(child, path if "." in path.exact else _root(child))
            elif child not in self._paths:
                general = "*" if name.isdigit() and kinds[type(child)] > 1 else name
                self._name(child, ModulePath(f"{path.exact}.{name}", f"{path.general}.{general}"))

    @contextmanager
    def calling(self, module: torch.nn.Module) -> Iterator[None]:
        if module not in self._paths:
            self._name(module, _root(module))
        self._calls.modules.append(self._paths[module])
        try:
            yield
        finally:
            self._calls.modules.pop()

    def capture(self) -> Origin:
        stack = []
        modules = self._calls.modules[:]
        for frame in _programs_frames():
            code = frame.f_code
            if code.co_name == "_engine_run_backward":
                # A GPU's backward pass has its own thread. This is the frame that PyTorch records for it.
                node = torch._C._current_autograd_node()
                name = node.name().rpartition("::")[2] if node is not None else "Engine"
                stack.append(self._position("", 0, f"torch::autograd::generated::{name}::apply"))
                break
            if code.co_name == "_call_impl" and code.co_filename == MODULE_FILE and modules:
                stack.append(self._position(MODULE_FILE, frame.f_lineno, f"module {modules.pop().exact}"))
            elif code.co_name != "__call__" or not code.co_filename.endswith("_ops.py"):
                stack.append(self._position(code.co_filename, frame.f_lineno or 0, code.co_name))
        return Origin(tuple(stack), self._calls.modules[-1].general if self._calls.modules else "")

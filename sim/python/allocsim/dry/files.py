"""Keeps a dry run from harming files.

A script that saves also overwrites, renames and prunes its earlier checkpoints, through any library. So no file that
was there before is changed: writes to it go to a scratch copy. New files are real, but those that hold fake tensors are
removed at the end, or a real run might resume from one.
"""

import builtins
import importlib.util
import io
import os
import pathlib
import shutil
import sys
import tempfile
import weakref
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any
from unittest.mock import patch

import torch

from .tensor import on_pickle

WRITING = os.O_WRONLY | os.O_RDWR | os.O_TRUNC
NOT_FILES = ("/dev/std", "/dev/fd/", "/proc/", "/sys/")


def _entry(path: Any, folder_fd: int | None = None) -> str:
    """The absolute name of a folder's entry, which may itself be a link."""
    name = os.fsdecode(path)
    if folder_fd is not None and folder_fd >= 0:
        name = os.path.join(f"/proc/self/fd/{folder_fd}", name)
    folder, last = os.path.split(name.rstrip(os.sep) or name)
    return os.path.join(os.path.realpath(folder), last)


class Shield:
    def __init__(self, scratch: str, note: Callable[..., None]) -> None:
        self._scratch = scratch
        self._note = note
        self._made = {scratch}
        self._is_lowered = False
        #: What is read and written in place of each protected file.
        self._stand_ins: dict[str, str] = {}
        self._writers: weakref.WeakKeyDictionary[Any, str] = weakref.WeakKeyDictionary()
        self._with_fakes: set[str] = set()
        self._open, self._os_open, self._replace = io.open, os.open, os.replace

    def _is_protected(self, path: str) -> bool:
        if self._is_lowered or not (os.path.islink(path) or os.path.isfile(path) or os.path.isdir(path)):
            return False
        return not any(str(part) in self._made for part in (path, *pathlib.Path(path).parents))

    def _spare(self, path: str) -> None:
        if "__pycache__" not in path and not path.endswith(".lock"):
            self._note(f"{path} was left as it was, and so was any other file that was there before", topic="files")

    def _stand_in(self, path: str, keeps_content: bool) -> str:
        self._spare(path)
        source = self._stand_ins.get(path, path)
        if not source.startswith(self._scratch):
            self._stand_ins[path] = os.path.join(tempfile.mkdtemp(dir=self._scratch), os.path.basename(path))
            with self._open(self._stand_ins[path], "wb") as copy:
                if keeps_content:
                    with self._open(source, "rb") as original:
                        shutil.copyfileobj(original, copy)
        return self._stand_ins[path]

    def _redirected(self, file: Any, writes: bool, keeps_content: bool, folder_fd: int | None = None) -> Any:
        if isinstance(file, int) or not (writes or self._stand_ins) or os.fsdecode(file).startswith(NOT_FILES):
            return file
        path = os.path.realpath(_entry(file, folder_fd))
        if writes and (path in self._stand_ins or (self._is_protected(path) and not os.path.isdir(path))):
            return self._stand_in(path, keeps_content)
        return self._stand_ins.get(path, file)

    def open(self, file: Any, mode: str = "r", *args: Any, **kwargs: Any) -> Any:
        writes = bool(set(mode) & set("wa+"))
        if kwargs.get("opener") is None:
            file = self._redirected(file, writes, "w" not in mode)
        opened = self._open(file, mode, *args, **kwargs)
        if "b" in mode and (writes or "x" in mode):
            self._writers[opened] = os.path.realpath(f"/proc/self/fd/{opened.fileno()}")
        return opened

    def os_open(self, path: Any, flags: int, mode: int = 0o777, *, dir_fd: int | None = None) -> int:
        path = self._redirected(path, bool(flags & WRITING), not flags & os.O_TRUNC, dir_fd)
        return self._os_open(path, flags, mode, dir_fd=dir_fd)

    def replace(self, src: Any, dst: Any, *, src_dir_fd: int | None = None, dst_dir_fd: int | None = None) -> None:
        source, target = _entry(src, src_dir_fd), _entry(dst, dst_dir_fd)
        if self._is_protected(source) or source in self._stand_ins:
            self._spare(source)
            self._stand_ins[target] = self._stand_ins.get(source, source)
        elif self._is_protected(target):
            self._spare(target)
            self._stand_ins[target] = shutil.move(source, tempfile.mkdtemp(dir=self._scratch))
        else:
            self._replace(source, target)
            self._stand_ins.pop(target, None)
            is_folder = os.path.isdir(target)
            for paths in (self._with_fakes, self._made):
                moved = {path for path in paths if path.startswith(source + os.sep)} if is_folder else set()
                paths |= {target + path[len(source):] for path in moved | (paths & {source})}

    def sparing(self, remove: Callable[..., None]) -> Callable[..., None]:
        def run(path: Any, *args: Any, **kwargs: Any) -> None:
            entry = "" if isinstance(path, int) else _entry(path, kwargs.get("dir_fd"))
            if self._is_protected(entry) or entry in self._stand_ins:
                self._spare(entry)
            else:
                remove(path, *args, **kwargs)

        return run

    def audit(self, event: str, args: tuple[Any, ...]) -> None:
        """Learns which files are new, and stops what got past the functions above by a name imported earlier."""
        if event == "shutil.copyfile" and os.path.realpath(args[0]) in self._with_fakes:
            self._with_fakes.add(os.path.realpath(args[1]))
        if event == "open" and not isinstance(args[0], int) and args[2] & (WRITING | os.O_CREAT):
            name = os.fsdecode(args[0])
            paths = [] if name.startswith(NOT_FILES) or os.path.isdir(name) else [os.path.realpath(name)]
        elif event in ("os.remove", "os.rmdir", "os.mkdir"):
            paths = [_entry(args[0], args[-1])]
        elif event in ("os.symlink", "os.rename"):
            paths = [_entry(args[1], args[-1])] + ([_entry(args[0], args[2])] if event == "os.rename" else [])
        else:
            return
        for path in paths:
            if not os.path.lexists(path):
                self._made.add(path)
            elif event not in ("os.mkdir", "os.symlink") and self._is_protected(path):
                raise PermissionError(f"a dry run does not change {path}")

    def taint(self, file: Any) -> None:
        if file in self._writers:
            self._with_fakes.add(self._writers[file])
            self._note("the checkpoints that it saved hold no real values, so they are not kept")

    def taint_newest(self) -> None:
        """A fake is being pickled, into no file that it can see."""
        for file in [file for file in list(self._writers) if not file.closed][-1:]:
            self.taint(file)

    def lower(self) -> None:
        """A module that was imported meanwhile may have kept these functions."""
        self._is_lowered = True
        self._stand_ins.clear()

    def remove_fakes(self) -> None:
        """With what else the program put into a folder that it made for them, since a resume would choose that."""
        folders = {os.path.dirname(path) for path in self._with_fakes} & self._made
        beside = {path for path in self._made if os.path.dirname(path) in folders}
        for path in [*(self._with_fakes | beside) - folders, *sorted(folders, reverse=True)]:
            if not self._is_protected(path):
                with suppress(OSError):
                    (os.rmdir if path in folders else os.remove)(path)


_shields: list[Shield] = []


def _audit(event: str, args: tuple[Any, ...]) -> None:
    if _shields:
        _shields[0].audit(event, args)


# A hook cannot be taken away again.
sys.addaudithook(_audit)


def _writing_from_python(shield: Shield, open_writer: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """For `torch.save`, which would open a file in C++."""
    @contextmanager
    def run(target: Any) -> Iterator[Any]:
        with ExitStack() as close:
            file = close.enter_context(open(target, "wb")) if isinstance(target, (str, os.PathLike)) else target
            shield.taint(file)
            yield close.enter_context(open_writer(file))

    return run


def _shield_safetensors(shield: Shield, undo: ExitStack) -> None:
    """It reads tensors by their addresses, and writes from Rust."""
    import safetensors.torch as module

    def write(tensors: Any, filename: Any, metadata: Any = None) -> None:
        with open(filename, "wb") as file:
            shield.taint(file)
            file.write(module.serialize({}, metadata=metadata))

    undo.enter_context(patch.object(module, "serialize_file", write))
    for name in [name for name in vars(module) if name.startswith("_flatten")]:
        undo.enter_context(patch.object(module, name, lambda *_: {}))


@contextmanager
def installed(note: Callable[..., None]) -> Iterator[None]:
    with ExitStack() as undo:
        scratch = undo.enter_context(tempfile.TemporaryDirectory(prefix="allocsim-"))
        shield = Shield(os.path.realpath(scratch), note)
        undo.callback(shield.lower)
        undo.callback(shield.remove_fakes)
        if importlib.util.find_spec("safetensors"):
            _shield_safetensors(shield, undo)
        for module in (builtins, io):
            undo.enter_context(patch.object(module, "open", shield.open))
        undo.enter_context(patch.multiple(os, open=shield.os_open, rename=shield.replace, replace=shield.replace))
        for name in ("remove", "unlink", "rmdir", "truncate", "chmod", "utime"):
            undo.enter_context(patch.object(os, name, shield.sparing(getattr(os, name))))
        # Python 3.10's pathlib has its own references to these.
        if accessor := getattr(pathlib, "_normal_accessor", None):
            for name in ("open", "rename", "replace", "unlink", "rmdir", "chmod"):
                undo.enter_context(patch.object(accessor, name, getattr(io if name == "open" else os, name)))
        undo.enter_context(patch.object(torch.serialization, "_open_zipfile_writer",
                                        _writing_from_python(shield, torch.serialization._open_zipfile_writer)))
        _shields.append(shield)
        on_pickle.append(shield.taint_newest)
        undo.callback(_shields.clear)
        undo.callback(on_pickle.clear)
        yield

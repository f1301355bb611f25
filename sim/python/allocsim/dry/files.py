"""Keeps a dry run from harming files.

A script that saves also overwrites, renames and prunes its earlier checkpoints, through any library. So no file that
was there before is changed: writes to it go to a scratch copy. New files are real, but those that hold fake tensors are
removed at the end, or a real run might resume from one.
"""

import builtins
import functools
import importlib.util
import io
import json
import os
import pathlib
import shutil
import stat
import sys
import tempfile
import weakref
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any
from unittest.mock import patch

import torch

from .tensor import Fake, on_pickle, on_reveal

WRITING = os.O_WRONLY | os.O_RDWR | os.O_TRUNC
REMOVING = ("remove", "unlink", "rmdir")
# TorchScript, torch.export and torch.package save through these.
NATIVE_SAVERS = ((torch._C.PyTorchFileWriter, "__init__"), (torch._C.ScriptModule, "save"),
                 (torch._C.ScriptModule, "_save_for_mobile"), (torch._C.ScriptFunction, "save"))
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
        #: What the program believes that it removed or renamed.
        self._gone: set[str] = set()
        self._has_made_up_arrays = False
        self._open, self._os_open, self._replace = io.open, os.open, os.replace

    def _is_protected(self, path: str) -> bool:
        if self._is_lowered or not (os.path.islink(path) or os.path.isfile(path) or os.path.isdir(path)):
            return False
        return not self._is_new(path)

    def _is_new(self, path: str) -> bool:
        return any(str(part) in self._made for part in (path, *pathlib.Path(path).parents))

    def _is_gone(self, path: Any, folder_fd: int | None = None) -> bool:
        if not self._gone or isinstance(path, int) or not self._is_protected(entry := _entry(path, folder_fd)):
            return False
        return any(str(part) in self._gone for part in (entry, *pathlib.Path(entry).parents))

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
        if "x" in mode and self._is_gone(file):
            mode = mode.replace("x", "w")
        writes = bool(set(mode) & set("wa+"))
        if kwargs.get("opener") is None:
            file = self._redirected(file, writes, "w" not in mode)
        opened = self._open(file, mode, *args, **kwargs)
        # Not a pipe, nor a device such as /dev/null.
        if "b" in mode and (writes or "x" in mode) and stat.S_ISREG(os.fstat(opened.fileno()).st_mode):
            self._writers[opened] = os.path.realpath(f"/proc/self/fd/{opened.fileno()}")
            if self._has_made_up_arrays:
                self.taint(opened)
        return opened

    def os_open(self, path: Any, flags: int, mode: int = 0o777, *, dir_fd: int | None = None) -> int:
        path = self._redirected(path, bool(flags & WRITING), not flags & os.O_TRUNC, dir_fd)
        return self._os_open(path, flags, mode, dir_fd=dir_fd)

    def replace(self, src: Any, dst: Any, *, src_dir_fd: int | None = None, dst_dir_fd: int | None = None) -> None:
        source, target = _entry(src, src_dir_fd), _entry(dst, dst_dir_fd)
        if self._is_protected(source) or source in self._stand_ins:
            self._spare(source)
            self._gone.add(source)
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

    def sparing(self, change: Callable[..., None], removes: bool) -> Callable[..., None]:
        def run(path: Any, *args: Any, **kwargs: Any) -> None:
            entry = "" if isinstance(path, int) else _entry(path, kwargs.get("dir_fd"))
            if self._is_protected(entry) or entry in self._stand_ins:
                self._spare(entry)
                if removes:
                    self._gone.add(entry)
            else:
                change(path, *args, **kwargs)

        return run

    def making_again(self, make: Callable[..., None], position: int) -> Callable[..., None]:
        """A folder or a link, which is still there though the program removed it."""
        def run(*args: Any, **kwargs: Any) -> None:
            if len(args) <= position or not self._is_gone(args[position], kwargs.get("dir_fd")):
                make(*args, **kwargs)

        return run

    def natively(self, save: Callable[..., Any]) -> Callable[..., Any]:
        """For native code that saves a checkpoint to its second argument. It gets the file that Python would."""
        def run(first: Any, target: Any = None, *args: Any, **kwargs: Any) -> Any:
            target = kwargs.pop("filename", target)
            if isinstance(target, (str, os.PathLike)):
                with self.open(target, "wb") as file:
                    self.taint(file)
                    target = self._writers.get(file, target)
            else:
                self.taint(target)
            return save(first, target, *args, **kwargs)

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
        if file in self._writers and not self._is_lowered:
            self._with_fakes.add(self._writers[file])
            self._note("the checkpoints and arrays that it saved hold no real values, so they are not kept")

    def taint_newest(self) -> None:
        """A fake is being pickled, into no file that it can see."""
        for file in [file for file in list(self._writers) if not file.closed][-1:]:
            self.taint(file)

    def taint_from_now(self, _: object) -> None:
        """An array of made-up values may go into any binary file, such as a cache of features."""
        self._has_made_up_arrays = True
        self.taint_newest()

    def lower(self) -> None:
        """A module that was imported meanwhile may have kept these functions."""
        self._is_lowered = True
        self._stand_ins.clear()

    def remove_fakes(self) -> None:
        """With what else the program put into a folder that it made for them, since a resume would choose that."""
        folders = {os.path.dirname(path) for path in self._with_fakes} & self._made
        beside = {path for path in self._made if os.path.dirname(path) in folders}
        for path in [*(self._with_fakes | beside) - folders, *sorted(folders, reverse=True)]:
            if self._is_new(path):
                with suppress(OSError):
                    (os.rmdir if path in folders else os.remove)(path)
        removed = {str(part) for path in self._with_fakes for part in (path, *pathlib.Path(path).parents)}
        for path in self._made:
            if os.path.islink(path) and not os.path.exists(path) and os.path.realpath(path) in removed:
                os.remove(path)
        for folder in sorted(removed & self._made - {self._scratch}, reverse=True):
            with suppress(OSError):
                os.rmdir(folder)


_shields: list[Shield] = []


def _audit(event: str, args: tuple[Any, ...]) -> None:
    if _shields:
        _shields[0].audit(event, args)


# A hook cannot be taken away again.
sys.addaudithook(_audit)


def _opening_late(open_writer: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """`torch.save` pickles before it writes. So a fake that outlived its dry run is refused with the file intact."""
    @contextmanager
    def run(target: Any) -> Iterator[Any]:
        with ExitStack() as close:
            @functools.cache
            def opened() -> Any:
                return close.enter_context(open_writer(target))

            class Writer:
                def __getattr__(self, name: str) -> Any:
                    return getattr(opened(), name)

            yield Writer()

    return run


# For good, since fakes may be.
torch.serialization._open_zipfile_writer = _opening_late(torch.serialization._open_zipfile_writer)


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

    class Fakes(dict[str, torch.Tensor]):
        pass

    def unless_fake(flatten: Callable[..., Any]) -> Callable[..., Any]:
        return lambda tensors, *args: Fakes(tensors) if any(
            isinstance(tensor, Fake) for tensor in tensors.values()) else flatten(tensors, *args)

    serialize, save = module.serialize, shield.natively(module.serialize_file)

    def write(tensors: Any, filename: Any, metadata: Any = None) -> None:
        if not isinstance(tensors, Fakes):
            save(tensors, filename, metadata=metadata)
            return
        names = {dtype: name for name, dtype in module._TYPES.items()}
        header, end = {"__metadata__": metadata or {}}, 0
        for name, tensor in tensors.items():
            header[name] = {"dtype": names[tensor.dtype], "shape": tensor.shape,
                            "data_offsets": [end, end := end + tensor.nbytes]}
        text = json.dumps(header).encode()
        text += b" " * (-len(text) % 8)
        with open(filename, "wb") as file:
            shield.taint(file)
            # The values are a hole, which takes no room and reads as zeros.
            file.truncate(file.write(len(text).to_bytes(8, "little") + text) + end)

    undo.enter_context(patch.multiple(module, serialize_file=write, serialize=lambda tensors, **kwargs: serialize(
        {} if isinstance(tensors, Fakes) else tensors, **kwargs)))
    for name in [name for name in vars(module) if name.startswith("_flatten")]:
        undo.enter_context(patch.object(module, name, unless_fake(getattr(module, name))))
    if importlib.util.find_spec("numpy"):
        undo.enter_context(patch("safetensors.numpy.serialize_file", save))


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
        for name in (*REMOVING, "truncate", "chmod", "utime"):
            undo.enter_context(patch.object(os, name, shield.sparing(getattr(os, name), name in REMOVING)))
        undo.enter_context(patch.multiple(os, mkdir=shield.making_again(os.mkdir, 0),
                                          symlink=shield.making_again(os.symlink, 1)))
        # Python 3.10's pathlib has its own references to these.
        if accessor := getattr(pathlib, "_normal_accessor", None):
            for name in ("open", "rename", "replace", "unlink", "rmdir", "chmod", "mkdir"):
                undo.enter_context(patch.object(accessor, name, getattr(io if name == "open" else os, name)))
        undo.enter_context(patch.object(torch.serialization, "_open_zipfile_writer",
                                        _writing_from_python(shield, torch.serialization._open_zipfile_writer)))
        for owner, name in NATIVE_SAVERS:
            undo.enter_context(patch.object(owner, name, shield.natively(getattr(owner, name))))
        _shields.append(shield)
        on_reveal.append(shield.taint_from_now)
        on_pickle.append(shield.taint_newest)
        undo.callback(_shields.clear)
        undo.callback(on_pickle.clear)
        yield

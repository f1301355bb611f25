"""Finds and runs the program. In its own process, it can neither crash the caller nor share its libraries."""

import os
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from .errors import InputError, MachineError

PREFIX = "allocsim: "
WARNING = PREFIX + "warning: "


class Printed(NamedTuple):
    text: str
    warnings: list[str]
    status: int


def find() -> str:
    if named := os.environ.get("ALLOCSIM_PROGRAM"):
        return shutil.which(named) or named
    package = Path(__file__).resolve().parent
    for path in (package / "native/bin/allocsim", package / "../../../build/release/allocsim"):
        if path.is_file():
            return str(path)
    raise MachineError("this package lacks its program; install it with pip, or name one in ALLOCSIM_PROGRAM")


def spell(options: Mapping[str, object]) -> list[str]:
    """Keywords as options. True is a flag, None and False are left out, and a list repeats its option."""
    words = []
    for key, given in options.items():
        name = "--" + key.replace("_", "-")
        for value in given if isinstance(given, (list, tuple)) else [given]:
            if value is True:
                words.append(name)
            elif isinstance(value, float) and value.is_integer():
                # Such as 24e9, for a size.
                words += [name, str(int(value))]
            elif value is not None and value is not False:
                words += [name, os.fspath(value) if isinstance(value, os.PathLike) else str(value)]
    return words


def run(words: Sequence[str], given: bytes = b"") -> Printed:
    """A finding, such as a request that fails, is an answer and raises nothing."""
    try:
        done = subprocess.run([find(), *words], input=given, capture_output=True)
    except OSError as error:
        raise MachineError(f"cannot run {find()}: {error.strerror}") from None
    lines = done.stderr.decode(errors="replace").splitlines()
    if done.returncode not in (0, 1):
        message = "\n".join(line.removeprefix(PREFIX) for line in lines if not line.startswith(WARNING))
        kind = InputError if done.returncode == InputError.status else MachineError
        raise kind(message.removeprefix("error: ") or f"the program ended with status {done.returncode}")
    warnings = [line.removeprefix(WARNING) for line in lines if line.startswith(WARNING)]
    return Printed(done.stdout.decode(errors="replace"), warnings, done.returncode)

"""A trace that is held in memory."""

import os
from collections.abc import Callable
from pathlib import Path

from . import program
from .errors import InputError


class Recording:
    """What `record()` and `dry_run()` give. Any function that takes a trace takes it, even before its block ends."""

    def __init__(self, name: str, serialise: Callable[[], bytes], mark: Callable[[str], None]) -> None:
        self.name = name
        #: What a dry run made up, left out or did otherwise than a GPU would.
        self.notes: list[str] = []
        self._serialise = serialise
        self._mark = mark
        self._final: bytes | None = None

    def __bytes__(self) -> bytes:
        return self._serialise() if self._final is None else self._final

    def __repr__(self) -> str:
        return f"<allocsim.Recording {self.name}>"

    def mark(self, name: str) -> None:
        """Labels this moment. Optimizers' steps are marked without it."""
        if self._final is not None:
            raise InputError(f"cannot mark {name!r}, since the recording has ended")
        self._mark(name)

    def finish(self) -> None:
        """Keeps what has been recorded so far, and nothing later. The end of the block does this."""
        self._final = bytes(self)
        self._serialise, self._mark = bytes, lambda name: None

    def save(self, path: str | os.PathLike[str]) -> None:
        """The name chooses the format, as for `allocsim convert`. A real GPU's recording may also be a `.pickle`."""
        if Path(path).suffix == Path(self.name).suffix == ".pickle":
            Path(path).write_bytes(bytes(self))
        else:
            program.run(["convert", "-", os.path.abspath(path)], bytes(self))

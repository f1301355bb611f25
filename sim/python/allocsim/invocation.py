"""A command with its traces and options, which can be run more than once for different views of one answer."""

import os
import pickle
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from . import program
from .errors import InputError
from .recording import Recording

Source = str | os.PathLike[str] | dict[str, Any] | Recording

# The options that name a file to write. Only the first run gets them.
OUTPUTS = ("output", "html", "markdown", "placements", "timeline")


class Held(NamedTuple):
    """A trace that has no file."""

    name: str
    content: bytes


class Filed(NamedTuple):
    name: str
    versions: list[tuple[int, int, int]]

    @classmethod
    def at(cls, name: str) -> "Filed":
        path = Path(name)
        files = sorted(path.iterdir()) if path.is_dir() else [path]
        stats = [file.stat() for file in files if file.is_file()]
        return cls(name, [(stat.st_ino, stat.st_size, stat.st_mtime_ns) for stat in stats])


def take(source: Source) -> Held | Filed:
    if isinstance(source, Recording):
        return Held(source.name, bytes(source))
    if isinstance(source, dict):
        return Held("snapshot.pickle", pickle.dumps(source))
    if isinstance(source, (str, os.PathLike)):
        name = os.fspath(source)
        return Filed.at(os.path.join(".", name) if name.startswith("-") else name)
    raise TypeError(f"a trace is a path, a snapshot's dict or a Recording, not {type(source).__name__}")


class Invocation:
    def __init__(self, command: str, sources: Sequence[Source], options: Mapping[str, object]) -> None:
        self.command = command
        self.outputs = {key: value for key, value in options.items() if key in OUTPUTS}
        self._options = {key: value for key, value in options.items() if key not in OUTPUTS}
        self._traces = [take(source) for source in sources]

    def run(self, **more: object) -> program.Printed:
        with tempfile.TemporaryDirectory(prefix="allocsim-") as folder:
            paths = []
            for number, trace in enumerate(self._traces):
                if isinstance(trace, Held):
                    path = Path(folder, f"{number}-{trace.name}" if len(self._traces) > 1 else trace.name)
                    path.write_bytes(trace.content)
                paths.append(str(path) if isinstance(trace, Held) else trace.name)

            def shorten(text: str) -> str:
                return text.replace(folder + os.sep, "")

            try:
                text, warnings, status = program.run([self.command, *paths, *program.spell(self._options | more)])
            except InputError as error:
                raise InputError(shorten(str(error))) from None
        return program.Printed(shorten(text), [shorten(warning) for warning in warnings], status)

    def written(self, option: str) -> str:
        """Runs again, for the file that this option writes."""
        for trace in self._traces:
            if isinstance(trace, Filed) and trace != Filed.at(trace.name):
                raise InputError(f"{trace.name} has changed or gone since this result; call {self.command} again")
        return self.run(**{option: "-"}).text

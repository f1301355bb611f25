"""The program's commands. A keyword is an option with `_` for `-`; a list repeats it, and True sets a flag."""

import warnings
from collections.abc import Mapping, Sequence

from .errors import TraceWarning
from .invocation import Invocation, Source
from .results import Result


def _answer(command: str, sources: Sequence[Source], options: Mapping[str, object]) -> Result:
    result = Result(Invocation(command, sources, options))
    for warning in result.warnings:
        warnings.warn(warning, TraceWarning, stacklevel=3)
    return result


def replay(trace: Source, *more: Source, **options: object) -> Result:
    """Says where the memory went, and why a request failed. Several traces, or a folder, are the ranks of one job."""
    return _answer("replay", [trace, *more], options)


def compare(trace: Source, **options: object) -> Result:
    """Ranks strategies, as in `compare(trace, strategy=["caching", "tlsf"])`."""
    return _answer("compare", [trace], options)


def fit(trace: Source, *more: Source, **options: object) -> Result:
    """Finds the smallest capacity that serves. With `gpu="24GB"`, `gpu.fits` says whether that one does."""
    return _answer("fit", [trace, *more], options)


def tune(trace: Source, *more: Source, **options: object) -> Result:
    """Finds the best settings. For PyTorch, the result's `env` is the line to paste."""
    return _answer("tune", [trace, *more], options)


def diff(old: Source, new: Source, **options: object) -> Result:
    """Says which sites grew between two traces."""
    return _answer("diff", [old, new], options)


def plan(trace: Source, **options: object) -> Result:
    """Chooses every block's offset, with all lifetimes known. `output=` names the file for them."""
    return _answer("plan", [trace], options)

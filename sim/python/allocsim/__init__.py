"""Explains and predicts GPU memory. The analyses are those of the program `allocsim`, which this package runs."""

from .commands import compare, diff, fit, plan, replay, tune
from .dry import dry_run
from .errors import DataDependentError, DryRunError, Error, InputError, MachineError, TraceWarning
from .gpu.oom import explain_oom
from .gpu.recorder import record
from .recording import Recording
from .results import Fields, Result
from .search import Largest, largest

__all__ = [
    "DataDependentError", "DryRunError", "Error", "Fields", "InputError", "Largest", "MachineError", "Recording",
    "Result", "TraceWarning", "compare", "diff", "dry_run", "explain_oom", "fit", "largest", "plan", "record",
    "replay", "tune",
]

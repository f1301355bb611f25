"""What a program gets when it reads a value that a dry run does not have, and what it may not do with it."""

from collections.abc import Callable
from typing import Any

import torch

from ..errors import DataDependentError
from .stacks import programs_line

WAY_ROUND = ("Give it a fixed shape, at its worst: mask with torch.where instead of selecting, pad to the largest "
             "size, or pass output_size= or num_classes=. Or measure it on a GPU, with allocsim.record().")


def made_up_value(dtype: torch.dtype) -> Any:
    """One is finite, and safe to divide by and to take the logarithm of."""
    return False if dtype == torch.bool else 1


def data_dependent(what: str) -> DataDependentError:
    return DataDependentError(f"{programs_line()}: {what} depends on values that a dry run does not have. {WAY_ROUND}")


class MadeUpInt(int):
    """Good for printing and for sums, but not for a tensor's size."""


def _staying_made_up(operation: Callable[[int, Any], Any]) -> Callable[[int, Any], Any]:
    return lambda self, other: MadeUpInt(result) if type(result := operation(self, other)) is int else result


for _name in ("add", "radd", "sub", "rsub", "mul", "rmul", "floordiv", "rfloordiv"):
    setattr(MadeUpInt, f"__{_name}__", _staying_made_up(getattr(int, f"__{_name}__")))

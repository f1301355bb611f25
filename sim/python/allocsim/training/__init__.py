"""What a real recording and a dry run both need to know of a training loop."""

import importlib
from typing import Any

from ..errors import MachineError


def import_torch(purpose: str) -> Any:
    try:
        return importlib.import_module("torch")
    except ImportError as error:
        raise MachineError(f"{purpose} needs PyTorch, which this Python cannot import: {error}") from None

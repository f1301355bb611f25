"""Undoes what being watched changes.

In a few places PyTorch works in place only if no tensor subclass or dispatch mode is involved: where it sums
gradients, scatters them into zeros, or adds a bias or a mask to a product.
"""

import threading
from collections.abc import Callable
from typing import Any

import torch

from .shapes import Args
from .stacks import is_called_by_autograd
from .tensor import Fake

aten = torch.ops.aten
OPERATORS = {aten.add, aten.scatter, aten.scatter_add, aten.index_add, aten.index_put, aten.masked_scatter}


class Inside(threading.local):
    composite = False


_inside = Inside()


def would_be(operator: Any, args: Args) -> bool:
    """Provided that nothing else holds the first operand."""
    if operator.overloadpacket not in OPERATORS or not isinstance(args[0], Fake):
        return False
    return _inside.composite or (not args[0]._is_view() and not torch.is_grad_enabled() and is_called_by_autograd())


def composite(operator: Any) -> Callable[..., Any]:
    """The operator's own definition, for one that adds in place."""
    def run(*args: Any, **kwargs: Any) -> Any:
        before, _inside.composite = _inside.composite, True
        try:
            return operator._op_dk(torch._C.DispatchKey.CompositeImplicitAutograd, *args, **kwargs)
        finally:
            _inside.composite = before

    return run

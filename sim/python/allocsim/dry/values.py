"""Follows the values of small tensors on the host, so that masks, labels and counters work as they really would."""

from typing import Any

import torch

from ..errors import DataDependentError
from . import devices
from .ledger import Ledger
from .made_up import data_dependent
from .shapes import Args, Kwargs, mapped, tensors_in
from .tensor import Fake, memory_of, on_change, reveal

aten = torch.ops.aten

# Token ids and masks are worth more than floats, which would soon be the whole model.
MOST_INTEGER_BYTES = 32 << 20
MOST_FLOAT_BYTES = 256 << 10
MOST_MADE_UP = 4096
# An operator without a meta kernel is run for real, on inputs of up to this size.
MOST_BYTES_TO_RUN = 256 << 20
MOST_BRANCHES = 20_000

# These read only their tensor's shape.
SHAPED_LIKE = {aten.empty_like, aten.zeros_like, aten.ones_like, aten.full_like, aten.new_empty, aten.new_zeros,
               aten.new_ones, aten.new_full, aten.new_empty_strided}
UNINITIALISED = {aten.empty, aten.empty_strided, aten.empty_like, aten.new_empty, aten.new_empty_strided}
# Programs ask whether all is well, and whether anything is wrong.
VERDICTS = {aten.all: True, aten._is_all_true: True, aten.any: False, aten._is_any_true: False}
OVERWRITING = {aten.copy_, aten.fill_, aten.zero_}


def _is_small(tensor: torch.Tensor) -> bool:
    limit = MOST_FLOAT_BYTES if tensor.is_floating_point() or tensor.is_complex() else MOST_INTEGER_BYTES
    return bool(tensor.untyped_storage().nbytes() <= limit)


def _has_values(tensor: torch.Tensor) -> bool:
    if not isinstance(tensor, Fake):
        return not tensor.is_meta and not tensor.requires_grad
    return memory_of(tensor).values is not None and (memory_of(tensor).is_made_up or not tensor.requires_grad)


def _may_be_made_up(tensor: torch.Tensor, packet: Any) -> bool:
    """A lone number, or a few flags or tokens that a loop may wait on. Their count would be a zero to divide by."""
    is_few = not tensor.is_floating_point() and tensor.numel() <= MOST_MADE_UP and packet is not aten.sum
    return bool(tensor.numel() == 1 or is_few)


def is_known(tensor: torch.Tensor) -> bool:
    return not isinstance(tensor, Fake) or tensor.is_known()


def _keep(fake: Fake, values: torch.Tensor | None, is_made_up: bool) -> None:
    memory = memory_of(fake)
    memory.values = torch.zeros(fake.untyped_storage().nbytes(), dtype=torch.uint8).untyped_storage()
    memory.is_made_up = is_made_up
    if values is not None:
        fake.contents().copy_(values)


def on_host(operator: Any, args: Args, kwargs: Kwargs) -> Any:
    args, kwargs = mapped((args, kwargs), lambda tensor: tensor.contents() if isinstance(tensor, Fake) else tensor)
    if kwargs.get("device") is not None:
        kwargs["device"] = devices.HOST
    return operator(*args, **kwargs)


def into_real(operator: Any, args: Args, kwargs: Kwargs, written: list[torch.Tensor]) -> Any:
    """An operator that reads a fake and writes to a real tensor."""
    for tensor in tensors_in((args, kwargs)):
        if isinstance(tensor, Fake):
            reveal(tensor)
    for listener in on_change:
        for tensor in written:
            listener(tensor, True)
    return on_host(operator, args, kwargs)


def follow(operator: Any, args: Args, kwargs: Kwargs, written: list[torch.Tensor], result: Any) -> None:
    """Gives values to what the operator made or wrote to, if its inputs have them. No made-up token ends a text."""
    packet = operator.overloadpacket
    if packet is aten._amp_foreach_non_finite_check_and_unscale_:
        # Gradients are taken to be finite, or GradScaler would skip every step.
        written = list(args[0])
    made = [tensor for tensor in tensors_in(result) if isinstance(tensor, Fake) and not written]
    read = [] if packet in SHAPED_LIKE else list(tensors_in((args, kwargs)))
    if packet in VERDICTS and made and _is_small(made[0]) and args[0].numel() > 1 and not is_known(args[0]):
        _keep(made[0], torch.tensor(VERDICTS[packet]), is_made_up=True)
        return
    if packet in OVERWRITING and _is_small(args[0]) and args[0].nbytes == args[0].untyped_storage().nbytes():
        _keep(args[0], None, is_made_up=False)

    if operator.namespace == "aten" and all(map(_is_small, made + written)) and all(map(_has_values, written)) \
            and all(_has_values(tensor) or _may_be_made_up(tensor, packet) for tensor in read) \
            and (packet is not aten.isin or all(map(is_known, read))):
        is_made_up = not all(map(is_known, read))
        try:
            real = None if packet in UNINITIALISED else on_host(operator, args, kwargs)
            for fake, values in zip(made, tensors_in(real) if real is not None else [None]):
                _keep(fake, values, is_made_up)
        except (RuntimeError, IndexError, ValueError):
            # The host lacks the kernel, or a made-up value does not suit it.
            pass
        else:
            for tensor in written:
                memory_of(tensor).is_made_up = is_made_up
            return
    for tensor in made + written:
        memory_of(tensor).values = None


def read(operator: Any, args: Args, kwargs: Kwargs, ledger: Ledger | None) -> Any:
    """An operator that gives Python a number or a truth."""
    if all(map(is_known, tensors_in(args))):
        return on_host(operator, args, kwargs)
    value = on_host(operator, args, kwargs) if operator is aten._local_scalar_dense.default else True
    if ledger is not None:
        kind = "branch" if isinstance(value, bool) else "number"
        line = ledger.read_made_up(kind, value)
        if kind == "branch" and ledger.made_up_reads[line] > MOST_BRANCHES:
            raise DataDependentError(f"{line}: this has branched on made-up values {MOST_BRANCHES} times without an "
                                     "optimizer's step, so the loop may never end. Give it a fixed number of rounds.")
    return value


def without_masks(indices: list[Any]) -> list[Any]:
    """A mask that is known becomes the positions that it selects, for which shapes are enough."""
    plain: list[Any] = []
    for index in indices:
        if index is None or index.dtype not in (torch.bool, torch.uint8):
            plain.append(index)
        elif is_known(index):
            plain += on_host(aten.nonzero.default, (index,), {}).unbind(1)
        else:
            raise data_dependent("the shape that this mask selects")
    return plain


def run_for_shapes(operator: Any, args: Args, kwargs: Kwargs, has_dynamic_shape: bool) -> Any:
    """Runs an operator for real, for want of a meta kernel. Returns None if its inputs are too large for that."""
    inputs = list(tensors_in((args, kwargs)))
    deciding = [tensor for tensor in inputs if not tensor.is_floating_point()] or inputs
    if operator is aten.bincount.default and len(args) > 2 and args[2] > 0 and not is_known(args[0]):
        # Programs give the number of classes as `minlength`.
        return torch.empty(args[2], dtype=torch.int64 if args[1] is None else args[1].dtype, device=devices.META)
    if has_dynamic_shape and not all(map(is_known, deciding)):
        raise data_dependent(f"the shape that {operator.overloadpacket.__name__} returns")
    if sum(tensor.nbytes for tensor in inputs) > MOST_BYTES_TO_RUN:
        return None
    result = on_host(operator, args, kwargs)
    if operator is aten._pack_padded_sequence.default:
        # Its sizes of batches stay on the host.
        return result[0].to(devices.META), result[1]
    return mapped(result, lambda tensor: tensor.to(devices.META))

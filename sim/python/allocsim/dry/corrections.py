"""All that a dry run knows of how CUDA differs from the shapes alone, each with its evidence."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any

import torch

from . import attention, autocast, devices, in_place, kernels, scratch
from .ledger import Block, Ledger
from .shapes import Args, Kwargs, mapped, tensors_in
from .tensor import Fake

aten = torch.ops.aten
ByOperator = Mapping[Any, Callable[..., Any]]

H200 = "matches tests/data/h200, block for block"
PUBLIC = "seen in public snapshots of real GPUs"
SOURCE = "follows PyTorch's source, and has met no real GPU"
ESTIMATE = "an estimate, which has met no real GPU"


@dataclass(frozen=True)
class Correction:
    what: str
    evidence: str
    #: In force for the whole run.
    setting: Callable[[], AbstractContextManager[None]] | None = None
    #: Takes the place of an operator that is made of others.
    replaces: ByOperator = field(default_factory=dict)
    #: Changes the results' layout.
    reshapes: ByOperator = field(default_factory=dict)
    #: What the kernel borrows before its results are allocated, and what after.
    borrows_first: ByOperator = field(default_factory=dict)
    borrows: ByOperator = field(default_factory=dict)
    #: The size of a workspace that is kept for each thread and stream.
    keeps: ByOperator = field(default_factory=dict)


PRODUCTS = (aten.mm, aten.addmm, aten.bmm, aten.baddbmm)

CUDA = (
    Correction("Optimizers and gradient clipping work on all tensors at once", H200, setting=kernels.foreach),
    Correction("cuBLAS keeps a workspace for each thread and stream, and backward has its own thread", H200,
               keeps=dict.fromkeys((*PRODUCTS, aten.mv, aten.addmv, aten.dot),
                                   lambda *args, **kwargs: scratch.blas_workspace())),
    Correction("cuBLASLt keeps a smaller one", H200,
               keeps={aten.addmm: lambda result, bias, *args, **kwargs: scratch.blas_lt_workspace(bias)}),
    Correction("Attention in float, or with a mask, takes the memory-efficient kernel", H200,
               replaces={aten.scaled_dot_product_attention.default: attention.choose},
               reshapes={aten._scaled_dot_product_efficient_attention: attention.without_seeds},
               borrows_first={aten._scaled_dot_product_efficient_attention_backward: attention.gradient_copy},
               borrows={aten._scaled_dot_product_efficient_attention_backward: attention.efficient_backward}),
    Correction("In half precision it takes FlashAttention, which stands for cuDNN's kernel too", SOURCE,
               borrows_first={aten._scaled_dot_product_flash_attention_backward: attention.gradient_copy},
               borrows={aten._scaled_dot_product_flash_attention_backward: attention.flash_backward}),
    Correction("A sum across rows keeps partial sums", H200,
               borrows=dict.fromkeys((aten.sum, aten.mean), scratch.partial_sums)),
    Correction("A sum converts its input first", SOURCE,
               borrows=dict.fromkeys((aten.sum, aten.mean, aten.cumsum), scratch.promoted_copy)),
    Correction("An embedding's backward pass sorts many indices", "matches tests/data/h200, but for the sort's own",
               borrows={aten.embedding_dense_backward: scratch.embedding_backward}),
    Correction("So does that of indexing", PUBLIC,
               borrows=dict.fromkeys((aten.index_put, aten.index_put_, aten._index_put_impl_), scratch.sorted_indices)),
    Correction("Softmax's backward pass multiplies the gradient by the output first", PUBLIC,
               borrows={aten._softmax_backward_data: scratch.softmax_product}),
    Correction("The softmax of plain attention marks its masked scores, with a byte each", PUBLIC,
               borrows={aten._safe_softmax: lambda result, *args: [result.numel()]}),
    Correction("RMS norm, and the backward passes of SiLU and Mish, are single kernels",
               "RMS norm is " + PUBLIC, setting=kernels.fused),
    Correction("Products copy a matrix that BLAS cannot stride", PUBLIC,
               borrows=dict.fromkeys(PRODUCTS, scratch.blas_copies)),
    Correction("Norms and softmax copy an input that is not contiguous", SOURCE,
               borrows_first=dict.fromkeys((aten.native_layer_norm, aten._softmax, aten._log_softmax,
                                            aten._log_softmax_backward_data, aten.embedding_dense_backward),
                                           scratch.contiguous_copies(1))
               | {aten.native_layer_norm_backward: scratch.contiguous_copies(2)}),
    Correction("Dropout keeps a mask of bytes", SOURCE, replaces={aten.dropout.default: kernels.dropout}),
    Correction("Softmax widens float16 as it reads", SOURCE,
               replaces={aten.softmax.int: kernels.widening(aten.softmax.int, aten._softmax),
                         aten.log_softmax.int: kernels.widening(aten.log_softmax.int, aten._log_softmax)}),
    Correction("Autocast follows CUDA's lists", "a test holds it against PyTorch's own", setting=autocast.installed),
    Correction("cuDNN borrows room to transpose a convolution's tensors", ESTIMATE,
               borrows={aten.convolution: scratch.convolution,
                        aten.convolution_backward: scratch.convolution_backward}),
)

# These hold on any device.
ALWAYS = (
    Correction("A linear layer adds its bias in place", H200,
               replaces={aten.linear.default: in_place.composite(aten.linear.default)}),
    Correction("Convolutions keep the channels last", SOURCE,
               reshapes=dict.fromkeys((aten.convolution, aten.convolution_backward), kernels.channels_last)),
)


def _is_on_gpu(args: Args) -> bool:
    return any(isinstance(tensor, Fake) and tensor.place != devices.HOST for tensor in tensors_in(args))


def _borrow(ledger: Ledger, held: list[Block | None], sizes: Sequence[int]) -> None:
    for size in sizes:
        if size >= 0:
            held.append(ledger.alloc(size, "temporaries"))
        elif early := next((block for block in held if block and block.size == -size), None):
            held.remove(early)
            ledger.free(early)


class Corrections:
    def __init__(self, table: Sequence[Correction]) -> None:
        self._table = table
        self._replacements = {operator: run for row in table for operator, run in row.replaces.items()}
        self._rows: dict[Any, list[Correction]] = {}
        for row in table:
            for packet in {*row.reshapes, *row.borrows_first, *row.borrows, *row.keeps}:
                self._rows.setdefault(packet, []).append(row)

    @contextmanager
    def installed(self) -> Iterator[None]:
        key = "Autograd" + devices.dispatched_as(devices.inward("cuda")).type.upper()
        with ExitStack() as undo:
            library = undo.enter_context(torch.library._scoped_library("aten", "IMPL"))
            for operator, run in self._replacements.items():
                library.impl(operator, run, key)
            for row in self._table:
                if row.setting is not None:
                    undo.enter_context(row.setting())
            yield

    def replacement_for(self, operator: Any, args: Args) -> Callable[..., Any] | None:
        return self._replacements.get(operator) if _is_on_gpu(args) else None

    @contextmanager
    def kernel(self, ledger: Ledger | None, operator: Any, args: Args, kwargs: Kwargs, result: Any) -> Iterator[Any]:
        """Gives the results to allocate, and notes what the kernel takes around that."""
        packet = operator.overloadpacket
        rows = self._rows.get(packet)
        if rows is None or ledger is None:
            yield result
            return
        held: list[Block | None] = []
        args = mapped(args, lambda tensor: torch.empty_strided(tensor.shape, tensor.stride(), dtype=tensor.dtype,
                                                               device=devices.META))

        def ask(functions: ByOperator, otherwise: Any) -> Any:
            plain = {key: value for key, value in kwargs.items() if key != "out"}
            return functions[packet](result, *args, **plain) if packet in functions else otherwise

        for row in rows:
            result = ask(row.reshapes, result)
            _borrow(ledger, held, ask(row.borrows_first, ()))
        yield result
        is_backward = torch._C._current_graph_task_id() != -1
        for row in rows:
            if size := ask(row.keeps, 0):
                ledger.alloc_once((row.what, is_backward, ledger.current.stream), size)
            _borrow(ledger, held, ask(row.borrows, ()))
        for block in reversed(held):
            ledger.free(block)

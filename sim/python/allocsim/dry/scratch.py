"""What CUDA's kernels borrow while they run. Each function takes an operator's result and its arguments.

It returns sizes in the order of their allocs. A negative one frees the first of that size early.
"""

import math
import os
import re
from collections.abc import Callable, Sequence
from typing import Any

import torch

FLOAT_BYTES = 4
INDEX_BYTES = 8

# The H100's and H200's.
MULTIPROCESSORS = 132
THREADS_A_MULTIPROCESSOR = 2048
WARP = 32
BLAS_WORKSPACE = 32 << 20
BLAS_LT_WORKSPACE = 1 << 20


def blas_workspace() -> int:
    parts = re.findall(r":(\d+):(\d+)", os.environ.get("CUBLAS_WORKSPACE_CONFIG", ""))
    return sum(int(kib) * int(count) << 10 for kib, count in parts) if parts else BLAS_WORKSPACE


def blas_lt_workspace(bias: torch.Tensor) -> int:
    """Only a product with a row of biases goes to cuBLASLt."""
    return BLAS_LT_WORKSPACE if bias.dim() == 1 else 0


def contiguous_copies(count: int) -> Callable[..., list[int]]:
    """Of the first tensors among the arguments."""
    return lambda result, *args, **kwargs: [tensor.nbytes for tensor in args[:count] if not tensor.is_contiguous()]


def blas_copies(result: Any, *args: Any, **_: Any) -> list[int]:
    """BLAS needs each matrix's rows or its columns to be dense, which a broadcast one's are not."""
    def suits(matrix: torch.Tensor) -> bool:
        (rows, columns), (down, across) = matrix.shape[-2:], matrix.stride()[-2:]
        return bool(matrix.is_contiguous() or (across == 1 and down >= columns) or (down == 1 and across >= rows))

    return [matrix.nbytes for matrix in args[-2:] if not suits(matrix)]


def softmax_product(result: Any, gradient: torch.Tensor, *_: Any) -> list[int]:
    return [gradient.nbytes]


def promoted_copy(result: torch.Tensor, source: torch.Tensor, *_: Any, **__: Any) -> list[int]:
    """A reduction converts its input first, unless that is from half precision to float."""
    is_fused = source.dtype in (torch.float16, torch.bfloat16) and result.dtype == torch.float32
    return [] if source.dtype == result.dtype or is_fused else [source.numel() * result.element_size()]


def _power_of_two_within(number: int, most: int) -> int:
    return min(1 << number.bit_length() - 1, most)


def partial_sums(result: torch.Tensor, source: torch.Tensor, dims: Sequence[int] | None = None, *_: Any,
                 **__: Any) -> list[int]:
    """A sum across rows, such as a bias's gradient, is split among enough blocks of threads to fill the GPU.

    They meet in a buffer with a slot for each thread. A sum along rows needs only one for each block, and is left out.
    """
    spanning = [dim for dim in range(source.dim()) if source.size(dim) > 1]
    if not dims or not spanning or source.numel() == 0:
        return []
    densest = min(spanning, key=source.stride)
    if source.stride(densest) == 0 or densest in [dim % source.dim() for dim in dims]:
        return []
    outputs = result.numel()
    terms = source.numel() // outputs
    vector = math.gcd(4, source.size(densest))
    most_threads = 512 // vector
    columns = _power_of_two_within(outputs // vector, most_threads)
    height = _power_of_two_within(terms, most_threads // min(columns, WARP))
    width = min(columns, most_threads // height)
    terms_a_thread = math.ceil(terms / height)
    blocks = math.ceil(outputs // vector / width)
    blocks_to_fill = MULTIPROCESSORS * (THREADS_A_MULTIPROCESSOR // (width * height))
    if terms_a_thread < 256 or blocks > blocks_to_fill:
        return []
    parts = max(min(math.ceil(blocks_to_fill / blocks), math.ceil(terms_a_thread / 16)),
                math.ceil(terms_a_thread / 256))
    return [max(result.element_size(), FLOAT_BYTES) * outputs * parts * width * vector, 4 * blocks] if parts > 1 else []


def embedding_backward(result: torch.Tensor, gradient: torch.Tensor, indices: torch.Tensor, *_: Any) -> list[int]:
    """Beyond 3072 indices it sorts them, and sums each run of up to ten equal ones into a row of floats."""
    count = indices.numel()
    if count <= 3072:
        return []
    runs = count // 10 + min(count, result.size(0))
    return [count * INDEX_BYTES] * 5 + [runs * INDEX_BYTES, runs * result.size(1) * FLOAT_BYTES]


def sorted_indices(result: Any, target: torch.Tensor, indices: Sequence[Any], values: torch.Tensor,
                   accumulate: bool = False, *_: Any) -> list[int]:
    """To accumulate, `index_put` sorts its indices."""
    counts = [index.numel() for index in indices if index is not None and index.dtype != torch.bool]
    return [max(counts) * INDEX_BYTES] * 5 if accumulate and counts else []


def memory_format_of(*tensors: torch.Tensor) -> torch.memory_format:
    formats = {torch._prims_common.suggest_memory_format(tensor) for tensor in tensors}
    return next(iter(formats - {torch.contiguous_format}), torch.contiguous_format)


def _transposed_for_cudnn(source: torch.Tensor, weight: torch.Tensor, output: torch.Tensor, groups: int) -> list[int]:
    """Tensor cores want the channels last, so cuDNN transposes all three tensors in its workspace."""
    layout = memory_format_of(source, weight)
    copies = [tensor.nbytes for tensor in (source, weight, output) if not tensor.is_contiguous(memory_format=layout)]
    uses_tensor_cores = source.dtype != torch.float32 or torch.backends.cudnn.allow_tf32
    if layout != torch.contiguous_format or groups == source.size(1) or not uses_tensor_cores:
        return copies
    return [*copies, source.nbytes + weight.nbytes + output.nbytes]


def convolution(result: torch.Tensor, source: torch.Tensor, weight: torch.Tensor, *args: Any) -> list[int]:
    return _transposed_for_cudnn(source, weight, result, groups=args[-1])


def convolution_backward(result: Any, gradient: torch.Tensor, source: torch.Tensor, weight: torch.Tensor,
                         *args: Any) -> list[int]:
    return _transposed_for_cudnn(source, weight, gradient, groups=args[-2])

"""The kernel that `scaled_dot_product_attention` chooses on an NVIDIA GPU, and what its backward pass borrows."""

import math
from typing import Any

import torch

from . import in_place

aten = torch.ops.aten
HALF = (torch.float16, torch.bfloat16)
FLOAT_BYTES = 4
MOST_FLASH_HEAD = 256
MASK_ALIGNMENT = 8


def _round_up(number: int, unit: int) -> int:
    return -(-number // unit) * unit


def _aligned(mask: torch.Tensor) -> torch.Tensor:
    if mask.stride(-1) == 1 and all(stride % MASK_ALIGNMENT == 0 for stride in mask.stride()[:-1]):
        return mask
    length = mask.size(-1)
    return aten.constant_pad_nd(mask, [0, MASK_ALIGNMENT - length % MASK_ALIGNMENT])[..., :length]


def choose(query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, attn_mask: torch.Tensor | None = None,
           dropout_p: float = 0.0, is_causal: bool = False, *, scale: float | None = None,
           enable_gqa: bool = False) -> torch.Tensor:
    allowed = torch.backends.cuda
    inputs = (query, key, value)
    head = query.size(-1)
    can_fuse = all(tensor.dim() == 4 and tensor.stride(-1) == 1 and tensor.numel() > 0
                   and tensor.size(0) == query.size(0) for tensor in inputs)
    has_equal_heads = can_fuse and query.size(1) == key.size(1) == value.size(1)

    if can_fuse and (allowed.flash_sdp_enabled() or allowed.cudnn_sdp_enabled()) and query.dtype in HALF \
            and attn_mask is None and head == value.size(-1) <= MOST_FLASH_HEAD and (has_equal_heads or enable_gqa) \
            and (not is_causal or query.size(2) == key.size(2)):
        padded = [aten.constant_pad_nd(tensor, [0, -head % 8]) if head % 8 else tensor for tensor in inputs]
        result = aten._scaled_dot_product_flash_attention(*padded, dropout_p, is_causal, scale=scale)[0]
        return result[..., :head] if head % 8 else result

    if attn_mask is not None and attn_mask.dtype == torch.bool:
        attn_mask = torch.where(attn_mask, 0.0, query.new_full((), -math.inf))
    if has_equal_heads and allowed.mem_efficient_sdp_enabled() and query.dtype in (*HALF, torch.float32) \
            and all(tensor.size(-1) * tensor.element_size() % 16 == 0 for tensor in inputs):
        if attn_mask is not None:
            attn_mask = _aligned(attn_mask).expand(*query.shape[:3], key.size(2))
        trains = torch.is_grad_enabled() and any(tensor.requires_grad for tensor in inputs)
        return aten._scaled_dot_product_efficient_attention(*inputs, attn_mask, trains, dropout_p, is_causal,
                                                            scale=scale)[0]
    return in_place.composite(aten._scaled_dot_product_attention_math.default)(
        *inputs, attn_mask, dropout_p, is_causal, scale=scale, enable_gqa=enable_gqa)[0]


def without_seeds(result: Any, *_: Any, **__: Any) -> Any:
    """The efficient kernel keeps its two seeds on the host."""
    return *result[:2], *(seed.new_empty(0) for seed in result[2:])


def gradient_copy(result: Any, gradient: torch.Tensor, *_: Any, **__: Any) -> list[int]:
    """Both kernels take it as batch, position, head."""
    return [] if gradient.transpose(1, 2).is_contiguous() else [gradient.nbytes]


def efficient_backward(result: Any, gradient: torch.Tensor, query: torch.Tensor, *_: Any, **__: Any) -> list[Any]:
    batch, heads, length, head = query.shape
    rows = batch * heads * length * FLOAT_BYTES
    # The queries' gradient is summed in tiles of floats, each with a lock.
    side = 64 if head <= 64 else 128
    tiles = batch * heads * math.ceil(length / side) * math.ceil(head / side) * (side * side * FLOAT_BYTES + 16)
    # In half precision the kernel sums each row of gradient times output itself.
    summing = [rows] if query.dtype in HALF else [gradient.nbytes, rows, rows, -rows, -gradient.nbytes]
    return [*summing, tiles, -rows]


def flash_backward(result: Any, gradient: torch.Tensor, query: torch.Tensor, key: torch.Tensor, *_: Any,
                   **__: Any) -> list[int]:
    batch, heads, length, head = query.shape
    rows = batch * heads * _round_up(length, 128) * FLOAT_BYTES
    groups = heads // key.size(1)
    return [rows, rows * _round_up(head, 32)] + [key.nbytes * groups] * (2 if groups > 1 else 0)

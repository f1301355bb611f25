"""CUDA's autocast. PyTorch's own passes over any tensor that its C++ does not see as `cuda`."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any
from unittest.mock import patch

import torch

from .shapes import mapped, tensors_in

KEY = "AutocastCUDA"

# The lists of PyTorch's documentation of torch.amp. A test holds them against its autocast.
LOWER = """_convolution addbmm addmm addmv addr baddbmm bmm chain_matmul conv1d conv2d conv3d conv_tbc conv_transpose1d
    conv_transpose2d conv_transpose3d convolution einsum gru_cell linalg_multi_dot linalg_vecdot linear lstm_cell matmul
    mm mv prelu rnn_relu_cell rnn_tanh_cell scaled_dot_product_attention _scaled_dot_product_flash_attention
    _thnn_fused_gru_cell _thnn_fused_lstm_cell""".split()
FLOAT = """acos asin binary_cross_entropy_with_logits cdist cosh cosine_embedding_loss cosine_similarity dist erfinv exp
    expm1 frobenius_norm group_norm hinge_embedding_loss huber_loss kl_div l1_loss layer_norm log log10 log1p log2
    logsumexp margin_ranking_loss mse_loss multi_margin_loss multilabel_margin_loss native_layer_norm nll_loss
    nll_loss2d norm nuclear_norm pdist poisson_nll_loss pow reciprocal renorm rms_norm rsqrt sinh smooth_l1_loss
    soft_margin_loss softplus tan triplet_margin_loss upsample_bicubic2d upsample_bilinear2d upsample_linear1d
    upsample_nearest1d upsample_nearest2d upsample_nearest3d upsample_trilinear3d _upsample_bicubic2d_aa
    _upsample_bilinear2d_aa _upsample_nearest_exact1d _upsample_nearest_exact2d _upsample_nearest_exact3d""".split()
FLOAT_RESULT = "cumprod cumsum linalg_matrix_norm linalg_vector_norm log_softmax prod softmax sum".split()
WIDEST = "addcdiv addcmul atan2 bilinear cross dot grid_sampler index_put scatter_add tensordot vdot".split()


def _is_eligible(tensor: torch.Tensor) -> bool:
    return bool(tensor.is_cuda and tensor.is_floating_point() and tensor.dtype != torch.float64)


class Autocast:
    def __init__(self) -> None:
        #: Each weight and its copy in lower precision, until the outermost autocast ends.
        self.copies: dict[int, tuple[torch.Tensor, torch.Tensor]] = {}

    def _cast(self, tensor: torch.Tensor, dtype: torch.dtype) -> torch.Tensor:
        if not _is_eligible(tensor) or tensor.dtype == dtype:
            return tensor
        if tensor.dtype == torch.float32 and tensor.requires_grad and tensor.is_leaf and not tensor._is_view() \
                and torch.is_autocast_cache_enabled() and not torch.is_inference_mode_enabled():
            if id(tensor) not in self.copies:
                with torch.enable_grad():
                    self.copies[id(tensor)] = tensor, tensor.to(dtype)
            return self.copies[id(tensor)][1]
        return tensor.to(dtype)

    def kernel(self, operator: Any) -> Callable[..., Any]:
        name = operator.overloadpacket.__name__
        names = [argument.name for argument in operator._schema.arguments]

        def run(*args: Any, **kwargs: Any) -> Any:
            with torch._C._ExcludeDispatchKeyGuard(torch._C.DispatchKeySet(getattr(torch._C.DispatchKey, KEY))):
                if name in FLOAT_RESULT:
                    if _is_eligible(args[0]) and (dict(zip(names, args)) | kwargs).get("dtype") is None:
                        args, kwargs = args[:names.index("dtype")], kwargs | {"dtype": torch.float32}
                    return operator(*args, **kwargs)
                is_wide = name in FLOAT or (name in WIDEST and any(
                    _is_eligible(tensor) and tensor.dtype == torch.float32 for tensor in tensors_in((args, kwargs))))
                dtype = torch.float32 if is_wide else torch.get_autocast_dtype("cuda")
                # GCC evaluates a call's arguments from the last.
                args, kwargs = mapped((args[::-1], kwargs), lambda tensor: self._cast(tensor, dtype))
                return operator(*args[::-1], **kwargs)

        return run


def operators() -> Iterator[Any]:
    for full_name in torch._C._dispatch_get_registrations_for_dispatch_key(KEY):
        name, _, overload = full_name.removeprefix("aten::").partition(".")
        if name in LOWER + FLOAT + FLOAT_RESULT + WIDEST:
            yield getattr(getattr(torch.ops.aten, name), overload or "default")


@contextmanager
def installed() -> Iterator[None]:
    autocast = Autocast()
    clear = torch.clear_autocast_cache

    def clear_both() -> None:
        autocast.copies.clear()
        clear()

    with torch.library._scoped_library("aten", "IMPL") as library, \
            patch.object(torch, "clear_autocast_cache", clear_both):
        with warnings.catch_warnings():
            # That PyTorch's kernels are replaced.
            warnings.simplefilter("ignore")
            for operator in list(operators()):
                library.impl(operator, autocast.kernel(operator), KEY)
        yield

"""The device that stands in for `cuda`.

A CPU build of PyTorch cannot run autograd on `cuda`, even for fake tensors. So its C++ is shown `meta:N`, which
programs never write, and Python is shown `cuda:N`.
"""

from typing import Any

import torch

HOST = torch.device("cpu")
META = torch.device("meta")


class StandIn:
    #: It is `cpu` while the corrections are off, so that operators choose the CPU's kernels.
    kind = "meta"
    #: Threads and imported names can outlive a dry run, and must then reach the real GPU.
    is_in_force = False


def is_stand_in(device: torch.device) -> bool:
    return device.index is not None and device.type == StandIn.kind


def inward(device: Any) -> Any:
    """What C++ is shown. Whatever names no GPU is left as it is."""
    if not StandIn.is_in_force:
        return device
    if type(device) is int:
        return torch.device(StandIn.kind, device)
    if isinstance(device, (str, torch.device)) and (parsed := torch.device(device)).type == "cuda":
        return torch.device(StandIn.kind, parsed.index or 0)
    return device


def outward(device: torch.device) -> torch.device:
    """What Python is shown."""
    return torch.device("cuda", device.index) if is_stand_in(device) else device


def dispatched_as(device: torch.device) -> torch.device:
    """The device whose dispatch keys a fake tensor has."""
    return outward(device) if device.type == "meta" else HOST

"""Call stacks as PyTorch records them, innermost first: C++, then torch's Python, then the user's file."""

from functools import cache

Frame = dict[str, str | int]
Stack = list[Frame]

NATIVE = "c10::cuda::CUDACachingAllocator::Native::"
TORCH = "/project/venv/lib/python3.11/site-packages/torch/"
USER_FILE = "/project/train.py"


@cache  # real files share each frame by memo reference
def frame(name: str, filename: str, line: int = 0) -> Frame:
    return {"name": name, "filename": filename, "line": line}


UNWINDING = [frame("torch::unwind::unwind()", "??"), frame("torch::CapturedTraceback::gather(bool, bool, bool)", "??")]
MALLOC = UNWINDING + [
    frame(NATIVE + "DeviceCachingAllocator::malloc(signed char, unsigned long, CUstream_st*)",
          "CUDACachingAllocator.cpp"),
    frame(NATIVE + "NativeCachingAllocator::allocate(unsigned long)", ""),
]
FREE = UNWINDING + [
    frame(NATIVE + "local_raw_delete(void*)", ""),
    frame("c10::StorageImpl::~StorageImpl()", ""),
]
EMPTY_CACHE = UNWINDING + [
    frame(NATIVE + "NativeCachingAllocator::emptyCache()", ""),
    frame("THCPModule_emptyCache(_object*, _object*)", "??"),
    frame("empty_cache", TORCH + "cuda/memory.py", 192),
    frame("<module>", USER_FILE, 320),
]


def called_from(native: Stack, site: int) -> Stack:
    return native + [
        frame("forward", TORCH + "nn/modules/linear.py", 125),
        frame("_call_impl", TORCH + "nn/modules/module.py", 1747),
        frame(f"layer_{site}", USER_FILE, 10 + site),
        frame("<module>", USER_FILE, 300),
    ]

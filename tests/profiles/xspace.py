"""Writes the parts of a JAX or TensorFlow profile."""

import struct

ALLOC, FREE, CALL, OTHER = 1, 2, 3, 4
EVENT_NAMES = ["MemoryAllocation", "MemoryDeallocation", "PjitFunction(step)", "ExecutorState::Process"]
STAT_NAMES = ["allocator_name", "addr", "requested_bytes", "allocation_bytes", "bytes_allocated", "bytes_reserved",
              "bytes_available", "peak_bytes_in_use", "fragmentation", "tf_op", "shape", "step_num", "id", "iter_num",
              "memory_size", "device_vendor"]

Value = int | float | str | bytes


def varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def head(number: int, length: int) -> bytes:
    return varint(number << 3 | 2) + varint(length)


def field(number: int, value: Value) -> bytes:
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    if isinstance(value, float):
        return varint(number << 3 | 1) + struct.pack("<d", value)
    content = value.encode() if isinstance(value, str) else value
    return head(number, len(content)) + content


def stat(name: str, value: Value) -> bytes:
    return field(1, STAT_NAMES.index(name) + 1) + field({int: 4, float: 2, str: 5, bytes: 6}[type(value)], value)


def event(kind: int, nanoseconds: int, duration: int = 0, **stats: Value) -> bytes:
    """As a field of its line."""
    times = field(2, nanoseconds * 1000) + (field(3, duration * 1000) if duration else b"")
    return field(4, field(1, kind) + times + b"".join(field(4, stat(*item)) for item in stats.items()))


def memory_event(kind: int, nanoseconds: int, address: int, size: int, live: int, peak: int, limit: int,
                 fragmentation: float = 0.0) -> bytes:
    return event(kind, nanoseconds, 0, allocator_name="GPU_0_bfc", addr=address, requested_bytes=size - 3,
                 allocation_bytes=size, bytes_allocated=live, bytes_reserved=0, bytes_available=limit - live,
                 peak_bytes_in_use=peak, fragmentation=fragmentation, tf_op="MatMul", shape=f"[{size // 4}]")


def names() -> bytes:
    """The fields of a plane that follow its lines."""
    def entries(number: int, all_names: list[str]) -> bytes:
        return b"".join(field(number, field(1, key) + field(2, field(2, name)))
                        for key, name in enumerate(all_names, 1))

    return entries(4, EVENT_NAMES) + entries(5, STAT_NAMES)


def plane(name: str, content: bytes) -> bytes:
    return field(1, field(2, name) + content + names())

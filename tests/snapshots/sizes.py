"""Byte units and rounding."""

MIB = 1 << 20
GIB = 1 << 30
TIB = 1 << 40


def round_up(size: int, step: int) -> int:
    return -(-size // step) * step


def round_down(size: int, step: int) -> int:
    return size // step * step

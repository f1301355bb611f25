"""The model device: a capacity, and address ranges placed as near to a fixed origin as they fit."""

from sizes import MIB, TIB, round_up

ORIGIN = 0x7F0000000000
SPACING = 2 * MIB


class Device:
    def __init__(self, capacity: int | None = None, rising: bool = False) -> None:
        self.capacity = capacity or 16 * TIB
        self.rising = rising
        self.reservation = capacity * 9 // 8 if capacity else None  # None stands for 1 TiB
        self.used = 0
        self._next_number = 0
        self._ranges: dict[int, tuple[int, int]] = {}  # segment number -> distance from the origin, length

    def reservation_size(self, page: int) -> int:
        return round_up(self.reservation, page) if self.reservation else TIB

    def take_bytes(self, size: int) -> bool:
        if self.used + size > self.capacity:
            return False
        self.used += size
        return True

    def return_bytes(self, size: int) -> None:
        self.used -= size

    def take_addresses(self, size: int) -> tuple[int, int]:
        """Returns the new segment's number and address."""
        length = round_up(size, SPACING)
        distance = 0
        for other_distance, other_length in sorted(self._ranges.values()):
            if distance + length + SPACING <= other_distance:
                break
            distance = other_distance + other_length + SPACING
        number = self._next_number
        self._next_number += 1
        self._ranges[number] = (distance, length)
        return number, ORIGIN + distance if self.rising else ORIGIN - distance - length

    def return_addresses(self, number: int) -> None:
        del self._ranges[number]

"""PYTORCH_CUDA_ALLOC_CONF, and the rounding of requests that follows from it. Only valid text is expected."""

import re

from sizes import MIB, round_up

TABLE_ENTRIES = 16


def floor_log2(number: int) -> int:
    return number.bit_length() - 1


def divisions_table(text: str) -> list[int]:
    if not text.startswith("["):
        return [int(text)] * TABLE_ENTRIES
    table = [0] * TABLE_ENTRIES
    last = -1
    for pair in text.strip("[]").split(","):
        key, divisions = pair.split(":")
        if key == ">":
            entries = range(last + 1, TABLE_ENTRIES)
        else:
            entry = floor_log2(int(key))
            entries = range(0 if last < 0 else entry, entry + 1)
            last = entry
        for entry in entries:
            table[entry] = int(divisions)
    return table


class Settings:
    def __init__(self, text: str = "") -> None:
        values: dict[str, str] = dict(re.findall(r"(\w+):(\[.*?\]|[^,]+)", text))
        self.text = text
        self.expandable = values.pop("expandable_segments", "False") == "True"
        self.large_segment = int(values.pop("large_segment_size_mb", 20)) * MIB
        self.max_split = int(values.pop("max_split_size_mb", 0)) * MIB or None
        self.non_split_rounding = int(values.pop("max_non_split_rounding_mb", 0)) * MIB or self.large_segment
        self.divisions = divisions_table(values.pop("roundup_power2_divisions", "0"))
        self.collection_threshold = float(values.pop("garbage_collection_threshold", 0))
        self.fraction = float(values.pop("per_process_memory_fraction", 1))
        assert not values, f"unknown keys: {values}"

    def rounded(self, requested: int) -> int:
        power = floor_log2(requested)
        divisions = self.divisions[min(max(power - 20, 0), TABLE_ENTRIES - 1)]
        if divisions > 1 and requested > 512 * divisions:
            return round_up(requested, (1 << power) // divisions)
        return round_up(requested, 512)

    def segment_size(self, size: int) -> int:
        if size <= MIB:
            return 2 * MIB
        return self.large_segment if size < 10 * MIB else round_up(size, 2 * MIB)

    def is_oversize(self, size: int) -> bool:
        return self.max_split is not None and size >= self.max_split

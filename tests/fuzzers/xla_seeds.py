"""The first inputs for the readers of XLA's formats. tests/profiles must be on the module path."""

from xspace import ALLOC, CALL, FREE, OTHER, event, field, memory_event, plane, stat

HEADLINE = ("Allocator (GPU_0_bfc) ran out of memory trying to allocate 4.0KiB (rounded to 4096)requested by op Add\n"
            "W0623 18:20:12.602631 7 bfc_allocator.cc:514] BFCAllocator dump for GPU_0_bfc\n")
BINS = "".join(f"Bin ({256 << power}): 1.0KiB allocated for chunks. 512B in use in bin. 300B client-requested in use "
               "in bin.\n" for power in range(21))
HEAP = """Next region of size 4096
InUse at 1000 of size 1024 next 1
Free  at 1400 of size 2048 next 2
InUse at 1c00 of size 1024 next 3
Next region of size 2048
InUse at 0x8000 next 4 of size 256
Total bytes in pool: 8192 memory_limit_: 9000 available bytes: 808 curr_region_allocation_bytes_: 8192
Stats:
Limit: 9000
InUse: 2560
NumAllocs: 9
"""
DUMPS: list[str | bytes] = [HEADLINE + HEAP, HEADLINE + BINS + HEAP + HEADLINE, "Bin for 1KiB was 1KiB\n" + HEAP]
DUMP_WORDS: list[str | bytes] = [
    "Allocator memory summary: pool size 9KiB", "Spatial partitioning summary for upper end",
    "Allocator region growth hint: growth enabled", "Chunk at 0x", "\\n", "Bin for 2KiB"]


def program_seed() -> bytes:
    """Four buffers in a heap of 1 KiB. The third shares the first one's bytes, after a gap."""
    instructions = b"".join(
        field(2, field(1, f"add.{key}") + field(7, field(2, "jit(step)/add") + field(15, key % 3)) + field(35, key))
        for key in range(4))
    frames = (field(1, "train.py") + field(2, "step") + field(3, field(1, 1) + field(2, 1) + field(3, 9)) +
              field(4, field(1, 1)) + field(4, field(1, 1) + field(2, 1)))
    module = field(1, "jit_step") + field(2, "main") + field(3, instructions) + field(17, frames)
    buffers = b"".join(field(1, field(1, key) + field(2, 256) + field(3, field(4, key))) for key in range(4))
    slices = b"".join(field(9, field(1, key) + field(2, offset)) for key, offset in enumerate([0, 256, 0, 512]))
    events = [(0, 0), (0, 1), (1, 0), (2, 2), (0, 3), (1, 1), (1, 2), (1, 3)]
    trace = b"".join(field(1, field(1, kind) + field(2, key)) for kind, key in events)
    allocations = field(3, field(2, 64) + field(5, 1)) + field(3, field(2, 1021) + slices)
    return field(1, module) + field(3, buffers + allocations + field(4, trace))


def profile_seeds() -> list[str | bytes]:
    """A whole run, one that grows, and one that starts mid-run and has a program."""
    def host(base: int, earlier: int, limit: int, steps: list[tuple[int, int, int]]) -> bytes:
        line = event(OTHER, 0, 5, step_num=1) + event(CALL, 1, 3)
        live = peak = earlier
        for time, (kind, offset, size) in enumerate(steps, 1):
            live += size if kind == ALLOC else -size
            peak = max(peak, live)
            line += memory_event(kind, time, base + offset, size, live, peak, limit, 0.1 * (time % 3))
        return plane("/host:CPU", field(3, field(3, 1000) + line))

    whole = [(ALLOC, 0, 1024), (ALLOC, 1024, 512), (FREE, 0, 1024), (ALLOC, 0, 256), (FREE, 1024, 512)]
    growing = [(ALLOC, 0, 1 << 20), (ALLOC, 1 << 30, 3 << 20), (FREE, 0, 1 << 20), (ALLOC, 1 << 31, 4 << 20)]
    programs = plane("/host:metadata", field(4, field(2, field(2, "jit_step(3)") + field(5, field(6, program_seed())))))
    gpu = plane("/device:GPU:0", field(6, stat("memory_size", 1 << 20)) + field(6, stat("device_vendor", "AMD")))
    return [host(1 << 20, 0, 8192, whole), host(1 << 20, 0, 9 << 20, growing), programs,
            programs + gpu + host(1 << 20, 2048, 8192, whole + [(FREE, 2048, 512), (ALLOC, 2048, 256)])]

#!/usr/bin/env python3
"""Writes each fuzz target's first inputs to OUT_DIR/TARGET/, and its dictionary to OUT_DIR/TARGET.dict."""

import argparse
import re
import struct
import zlib
from pathlib import Path

from snapshot_seeds import SNAPSHOT_WORDS, snapshot_seeds
from xla_seeds import DUMP_WORDS, DUMPS, profile_seeds, program_seed

ROOT = Path(__file__).resolve().parents[2]

NUMBERS = [str(number) for power in (31, 32, 63, 64) for number in (2 ** power - 1, 2 ** power)] + [
    "-0", "-1", "1.0", "1e3", "1.024E+03", str(-2 ** 63)]
# Valid and invalid UTF-8: an accent, an overlong form, a surrogate, and a character beyond Unicode.
ODD_TEXTS = [b"\xc3\xa9", b"\xe0\x80\x80", b"\xed\xa0\x80", b"\xf4\x90\x80\x80", b"\xef\xbb\xbf", b"\r\n"]
JSON_WORDS = ["null", "true", "false", "[]", "{}", '""', r"\u0000", r"\ud800", r"\"", '"op":"trim",', '"id":1,']

START_HEADER = (
    '{"format":"allocsim","version":1,"start_state":{"segments":['
    '{"addr":4096,"size":4096,"order":1,"small":true,"blocks":[{"length":512,"addr":4096,"id":-1,"size":8}]},'
    '{"addr":8192,"size":9000,"pool":[0,1],"mapped":[{"addr":8192,"size":512}]}]},'
    '"stack_frames":[{"filename":"a.py","line":3,"name":"f"}],"interval_origin":-2}')
START_EVENTS = """
{"op":"free","id":-1,"t":1}
{"op":"alloc","id":"a","size":8,"stack":[0],"addr":0,"t":2}
{"op":"free","id":"a","t":3}
{"op":"alloc","id":"a","size":8,"addr":0,"t":4}
{"op":"free","id":"a","t":5}
"""

KINETO_EVENTS = r"""[
{"ph":"X","cat":"user_annotation","name":"ProfilerStep#1","ts":1.5},
{"ph":"X","cat":"gpu_user_annotation","name":"ProfilerStep#1","ts":"2"},
{"name":"[memory]","ts":2,"args":{"Device Type":1,"Device Id":0,"Addr":512,"Bytes":64,"Total Allocated":96}},
{"name":"[memory]","ts":3e0,"args":{"Device Type":1,"Device Id":0,"Addr":512,"Bytes":-64}},
{"name":"[memory]","ts":4,"args":{"Device Type":0,"Device Id":-1,"Bytes":8}},
{"ph":"X","name":"say "hi"","args":{"path":"C:\dir\","n":1}},
{"name":"[OutOfMemory]","ts":5,"args":{"Device Type":1,"Device Id":0,"Bytes":900}}
]"""

RMM_HEADER = "Thread,Time,Action,Pointer,Size,Stream\n"
RMM_ROWS = """7,23:59:59.650739,allocate,0x7f00,256,0x0
7,23:59:59.950739,allocate,0x7e00,512,0x2
other output
8,00:00:00:000100,free,0x7f00,256,0x55d0
8,00:00:01.5,allocate failure,(nil),4096,0
7,1750000000.000001,allocate,0,0,0x55d0
"""

INTERVALS = [
    "id,lower,upper,size\na,0,3,4\nb,3,9,4\n7,0,9,4\n",
    "id,lower,upper,size,alignment,gaps,offset\na,-2,9,8,2,1-3 4-5@0:4,16\na,0,0,1.0,,,\n",
    'Buffer;Start;End;Size;Hint\r\n"x ""1""\n";0;3;1,024E+03;\r\n=y;1;2;8;\r\nTotal;0;3;1032;',
]

STRATEGIES = [
    "tlsf", "bfc:", "rmm-pool", "caching:roundup_power2_divisions=[256:1,512:2,>:8],expandable_segments_reserve=40G",
    "export PYTORCH_CUDA_ALLOC_CONF='backend:native,max_split_size_mb:64,pinned_num_register_threads:8'",
    "expandable_segments:True,garbage_collection_threshold:0.6,per_process_memory_fraction:1e-1",
]


def atb_with_start_state() -> bytes:
    """The stored .atb has no start state. This has one block, which is then freed."""
    def checked(data: bytes) -> bytes:
        return data + struct.pack("<I", zlib.crc32(data))

    def section(layout: str, *items: tuple[int, ...]) -> bytes:
        return checked(struct.pack("<Q", len(items))) + checked(b"".join(struct.pack(layout, *item) for item in items))

    def text(content: str) -> bytes:
        return section("B", *zip(content.encode()))

    return b"".join([
        b"\x89ATB\r\n\x1a\n\1\0\0\0", text(START_HEADER), section("<Q", (0,), (5,)), text("[0,1]"), section("<Q", (0,)),
        section("<Q4I", (1, 0, 0, 0, 0)), section(""), section(""), section("B", (1,)), section("<Q", (1,)),
        section("<Q", (4096,)), section("<Q", (0,), (1,)),
        section("<Q3I2BH", (8, 0, 0, 0, 0, 2, 0), (0, 0, 0, 0, 1, 0, 0))])


def json_keys(text: str) -> list[str]:
    return sorted(set(re.findall(r'"[\w ]+":', text)))


def write_target(folder: Path, seeds: list[str | bytes], words: list[str | bytes]) -> None:
    def as_bytes(item: str | bytes) -> bytes:
        return item.encode() if isinstance(item, str) else item

    folder.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds):
        (folder / str(number)).write_bytes(as_bytes(seed))
    escaped = ("".join(f"\\x{byte:02x}" for byte in as_bytes(word)) for word in words + ODD_TEXTS)
    folder.with_suffix(".dict").write_text("".join(f'"{word}"\n' for word in escaped))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out_dir", type=Path)
    out = parser.parse_args().out_dir
    native = [(ROOT / name).read_text("utf-8") for name in ("tests/data/everything.jsonl",
                                                            "traces/samples/two_queues.jsonl")]
    native.append(START_HEADER + START_EVENTS)
    native_words = json_keys("".join(native)) + JSON_WORDS + NUMBERS
    write_target(out / "jsonl", native + native[0].splitlines(), native_words)
    write_target(out / "atb", [(ROOT / "tests/data/everything.v1.atb").read_bytes(), atb_with_start_state()],
                 native_words)
    write_target(out / "snapshot", snapshot_seeds(), SNAPSHOT_WORDS)
    write_target(out / "kineto", [KINETO_EVENTS, f'{{\n"schemaVersion":1,"traceEvents":{KINETO_EVENTS},"x":[{{}}]}}'],
                 json_keys(KINETO_EVENTS) + JSON_WORDS + NUMBERS)
    write_target(out / "rmm", [RMM_HEADER + RMM_ROWS, RMM_ROWS, (RMM_HEADER + RMM_ROWS).replace(",", ";")],
                 NUMBERS + [RMM_HEADER, "deallocate", "0xffffffffffffffff"])
    write_target(out / "intervals", INTERVALS, NUMBERS + ["buffer_id", "begin", "grand total", "#2"])
    write_target(out / "xplane", profile_seeds(), ["/host:CPU", "GPU_0_bfc", "gpu_host_bfc", "step_num"])
    write_target(out / "xla-hlo", [program_seed()], [])
    write_target(out / "bfc-dump", DUMPS, DUMP_WORDS + NUMBERS)
    write_target(out / "strategy", STRATEGIES, NUMBERS + ["none", "default", "true", "KiB", "GB", "EiB", "0.5"])


if __name__ == "__main__":
    main()

"""The model's state and history as the dicts of a PyTorch snapshot."""

import base64
from typing import Any

from caching_model import Allocator, Block, Event, Segment
from frames import Stack
from settings import Settings

Record = dict[str, Any]

START_US = 1_750_000_000_000_000
STATES = {"used": "active_allocated", "pending": "active_pending_free", "free": "inactive"}


def event_record(event: Event, index: int, frames: Stack, pool_id: bool = False) -> Record:
    record: Record = {
        "action": event.action, "device_free" if event.action == "oom" else "addr": event.address,
        "size": event.size, "stream": event.owner.stream, "time_us": START_US + 7 * index,
        "compile_context": "N/A", "frames": frames,
    }
    if pool_id:
        record["pool_id"] = event.owner.pool
    return record


def block_record(block: Block) -> Record:
    # An inactive block keeps a stale requested size, as in real files.
    return {"address": block.address, "size": block.size, "requested_size": block.requested,
            "state": STATES[block.state], "frames": block.frames if block.occupied else []}


def segment_record(device: int, segment: Segment, run: list[Block]) -> Record:
    return {
        "device": device, "address": run[0].address, "total_size": sum(block.size for block in run),
        "allocated_size": sum(block.size for block in run if block.state == "used"),
        "active_size": sum(block.size for block in run if block.occupied),
        "requested_size": sum(block.requested for block in run if block.occupied),
        "stream": segment.owner.stream, "segment_type": "small" if segment.owner.small else "large",
        "segment_pool_id": segment.owner.pool, "is_expandable": segment.expandable, "frames": [],
        "blocks": [block_record(block) for block in run],
    }


def settings_record(settings: Settings) -> Record:
    return {
        "PYTORCH_CUDA_ALLOC_CONF": settings.text, "max_split_size": settings.max_split or -1,
        "garbage_collection_threshold": settings.collection_threshold, "expandable_segments": settings.expandable,
        "pinned_num_register_threads": 1, "release_lock_on_cudamalloc": False, "pinned_use_cuda_host_register": False,
        "roundup_power2_divisions": {str(1 << entry): value for entry, value in enumerate(settings.divisions)},
    }


def snapshot(allocators: list[Allocator], traces: list[list[Record]]) -> Record:
    """Both lists are indexed by device."""
    segments = [segment_record(device, segment, run) for device, allocator in enumerate(allocators)
                for segment in sorted(allocator.segments, key=lambda segment: segment.address)
                for run in segment.mapped_runs()]
    return {"segments": segments, "device_traces": traces,
            "allocator_settings": settings_record(allocators[0].settings), "external_annotations": []}


def annotate(record: Record, device: int) -> None:
    """Adds record_function ranges, and the event that taking a snapshot leaves."""
    trace = record["device_traces"][device]
    for number, first in enumerate(range(0, len(trace) - 400, 500)):
        for stage, event in (("START", trace[first]), ("END", trace[first + 400])):
            record["external_annotations"].append(
                {"stage": stage, "name": f"step {number}", "device": device, "time_us": event["time_us"] - 1})
    active = sum(segment["active_size"] for segment in record["segments"] if segment["device"] == device)
    trace.append({"action": "snapshot", "addr": 0, "size": active, "stream": 0,
                  "time_us": trace[-1]["time_us"] + 1, "compile_context": "N/A", "frames": []})


def python_frames(stack: Stack) -> Stack:
    return [frame for frame in stack if str(frame["filename"]).endswith(".py")]


def downgrade_to_2_0(record: Record) -> None:
    del record["allocator_settings"], record["external_annotations"]
    for segment in record["segments"]:
        del segment["segment_pool_id"], segment["is_expandable"], segment["frames"]
        for block in segment["blocks"]:
            address, stack = block.pop("address"), python_frames(block.pop("frames"))
            if block["requested_size"]:
                block["history"] = [{"addr": address, "real_size": block["requested_size"], "frames": stack}]
    for trace in record["device_traces"]:
        for event in trace:
            del event["time_us"], event["compile_context"]
            stack = event.pop("frames")
            if event["action"] == "alloc":
                event["frames"] = python_frames(stack)


def html_page(pickled: bytes) -> str:
    return f"""
<!DOCTYPE html>
<html>
<head>
</head>
<body>
<script type="module">
import {{add_local_files}} from "./MemoryViz.js"
const local_files = [{{"name": "snapshot.pickle", "base64": "{base64.b64encode(pickled).decode()}"}}]
add_local_files(local_files, 'Active Memory Timeline')
</script>
</body>
"""

"""Trains a small decoder on the GPU, writes PyTorch's snapshot of it, and prints PyTorch's own figures as JSON.

The allocator's options come from PYTORCH_CUDA_ALLOC_CONF. The requests are the same under all of them.
"""

import argparse
import gzip
import json
import pickle
from typing import Optional

import torch

WIDTH = 512
VOCABULARY = 8192
BATCH = 8
# Lengths that rise and fall leave cached blocks of the wrong size, which is where the options differ.
LENGTHS = (96, 330, 200, 512, 57, 420, 640, 150)
EMPTY_CACHE_AFTER = 4


def make_model() -> torch.nn.Module:
    layers = [torch.nn.TransformerEncoderLayer(WIDTH, 8, 4 * WIDTH, dropout=0.0, batch_first=True) for _ in range(2)]
    return torch.nn.Sequential(torch.nn.Embedding(VOCABULARY, WIDTH), *layers, torch.nn.Linear(WIDTH, VOCABULARY))


def summarise_aside(logits: torch.Tensor, side: torch.cuda.Stream) -> None:
    """Reads a copy on another stream, which is kept busy so that the copy's free has to wait."""
    copy = logits.detach() * 2
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        torch.cuda._sleep(5_000_000)
        copy.softmax(-1).amax()
    copy.record_stream(side)


def step(model: torch.nn.Module, length: int, side: Optional[torch.cuda.Stream]) -> None:
    tokens = torch.randint(VOCABULARY, (BATCH, length), device="cuda")
    logits = model(tokens)
    if side is not None:
        summarise_aside(logits, side)
    torch.nn.functional.cross_entropy(logits.flatten(0, 1), tokens.flatten()).backward()


def train(uses_side_stream: bool) -> None:
    torch.manual_seed(0)
    model = make_model().cuda()
    optimizer = torch.optim.AdamW(model.parameters())
    side = torch.cuda.Stream() if uses_side_stream else None
    for number, length in enumerate(LENGTHS):
        optimizer.zero_grad()
        step(model, length, side)
        optimizer.step()
        if number == EMPTY_CACHE_AFTER:
            torch.cuda.empty_cache()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", help="the snapshot, compressed with gzip")
    parser.add_argument("--record-stream", action="store_true", help="also use tensors on a second stream")
    parser.add_argument("--limit-mib", type=int, help="set the memory fraction that comes to this")
    parser.add_argument("--device", type=int, default=0)
    arguments = parser.parse_args()

    torch.cuda.set_device(arguments.device)
    total = torch.cuda.mem_get_info()[1]
    fraction = (arguments.limit_mib << 20) / total if arguments.limit_mib else None
    if fraction is not None:
        torch.cuda.set_per_process_memory_fraction(fraction)
    torch.cuda.memory._record_memory_history(stacks="python")
    ran_out = False
    try:
        train(arguments.record_stream)
    except torch.cuda.OutOfMemoryError:
        ran_out = True
    with gzip.open(arguments.output, "wb") as file:
        pickle.dump(torch.cuda.memory._snapshot(), file)
    print(json.dumps({
        "torch": torch.__version__,
        "device": torch.cuda.get_device_name(),
        "total": total,
        "fraction": fraction,
        "ran_out": ran_out,
        "retries": torch.cuda.memory_stats()["num_alloc_retries"],
        "peak_reserved": torch.cuda.max_memory_reserved(),
    }, indent=2))


if __name__ == "__main__":
    main()

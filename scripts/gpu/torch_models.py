"""Trains one of a few models for three steps. It is an ordinary script, to be run both for real and dry."""

import argparse
from collections.abc import Callable
from contextlib import nullcontext

import torch
import torch.nn.functional as F
from torch import nn
from torch.utils.checkpoint import checkpoint

import allocsim

WIDTH = 768
HEADS = 12
VOCABULARY = 32000
Workload = tuple[nn.Module, Callable[[], torch.Tensor]]


def decoder(checkpoints: bool) -> Workload:
    blocks = [nn.TransformerEncoderLayer(WIDTH, HEADS, 4 * WIDTH, activation="gelu", batch_first=True, norm_first=True)
              for _ in range(6)]
    embedding, head = nn.Embedding(VOCABULARY, WIDTH), nn.Linear(WIDTH, VOCABULARY, bias=False)

    def loss() -> torch.Tensor:
        tokens = torch.randint(VOCABULARY, (8, 512), device="cuda")
        mask = nn.Transformer.generate_square_subsequent_mask(tokens.size(1), device="cuda")
        with torch.autocast("cuda", torch.bfloat16):
            x = embedding(tokens)
            for block in blocks:
                x = checkpoint(block, x, mask, None, True, use_reentrant=False) if checkpoints else block(
                    x, mask, None, True)
            return F.cross_entropy(head(x).flatten(0, 1), tokens.flatten())

    return nn.ModuleList([embedding, *blocks, head]), loss


def convolutional() -> Workload:
    stages = [nn.Sequential(nn.Conv2d(before, after, 3, padding=1), nn.BatchNorm2d(after), nn.ReLU(inplace=True),
                            nn.MaxPool2d(2)) for before, after in ((3, 64), (64, 128), (128, 256), (256, 512))]
    model = nn.Sequential(*stages, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Dropout(), nn.Linear(512, 100))
    return model, lambda: F.cross_entropy(model(torch.randn(64, 3, 128, 128, device="cuda")),
                                          torch.randint(100, (64,), device="cuda"))


WORKLOADS: dict[str, Callable[[], Workload]] = {
    "decoder": lambda: decoder(checkpoints=False),
    "checkpointing": lambda: decoder(checkpoints=True),
    "convolutional": convolutional,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", choices=WORKLOADS)
    parser.add_argument("--record", help="the snapshot to write")
    parser.add_argument("--explain", help="run out of memory in 512 MiB, and have that explained in this folder")
    parser.add_argument("--device", type=int, default=0)
    arguments = parser.parse_args()

    if arguments.explain:
        allocsim.explain_oom(arguments.explain)
    torch.cuda.set_device(arguments.device)
    if arguments.explain:
        torch.cuda.set_per_process_memory_fraction((512 << 20) / torch.cuda.mem_get_info()[1])
    with allocsim.record() if arguments.record else nullcontext() as recording:
        model, loss = WORKLOADS[arguments.model]()
        optimizer = torch.optim.AdamW(model.cuda().parameters())
        for _ in range(3):
            optimizer.zero_grad()
            loss().backward()
            optimizer.step()
    if recording is not None:
        recording.save(arguments.record)


if __name__ == "__main__":
    main()

"""Small models, each with a function from a device to its loss."""

import torch
import torch.nn.functional as F
from torch import nn


def mlp(width=512):
    return nn.Sequential(nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, width))


def train(model, loss_of, steps=1000, optimizer=None):
    optimizer = optimizer or torch.optim.AdamW(model.parameters())
    for _ in range(steps):
        loss_of(model).backward()
        optimizer.step()
        optimizer.zero_grad()


def regress(model, rows=64, width=512):
    return model(torch.randn(rows, width, device="cuda")).float().square().mean()


class Residual(nn.Module):
    def __init__(self, channels):
        super().__init__()
        self.body = nn.Sequential(nn.Conv2d(channels, channels, 3, padding=1), nn.BatchNorm2d(channels), nn.ReLU(),
                                  nn.Conv2d(channels, channels, 3, padding=1), nn.BatchNorm2d(channels))

    def forward(self, x):
        return F.relu(x + self.body(x))


class Recommender(nn.Module):
    def __init__(self):
        super().__init__()
        self.users, self.items = nn.Embedding(5000, 64), nn.Embedding(8000, 64)
        self.top = nn.Sequential(nn.Linear(128, 256), nn.ReLU(), nn.Dropout(0.1), nn.Linear(256, 1))

    def forward(self, ids):
        return self.top(torch.cat([self.users(ids), self.items(ids)], -1))


class Recurrent(nn.Module):
    def __init__(self):
        super().__init__()
        self.gru, self.head = nn.GRU(128, 256, batch_first=True), nn.Linear(256, 1000)

    def forward(self, x):
        return self.head(self.gru(x)[0])


def llama(**sizes):
    from transformers import LlamaConfig, LlamaForCausalLM

    small = dict(hidden_size=128, intermediate_size=344, num_hidden_layers=2, num_attention_heads=4, vocab_size=2000)
    return LlamaForCausalLM(LlamaConfig(**small | sizes))


def predict_tokens(model, device="cuda", shape=(4, 128)):
    tokens = torch.randint(1000, shape).to(device)
    return model(input_ids=tokens, attention_mask=torch.ones_like(tokens), labels=tokens).loss


def _squares(*shape):
    return lambda model, device: model(torch.randn(shape, device=device)).square().mean()


ARCHITECTURES = {
    "perceptron": (mlp, _squares(1024, 512)),
    "convolutional": (
        lambda: nn.Sequential(nn.Conv2d(3, 16, 3), *(Residual(16) for _ in range(4)), nn.MaxPool2d(2), nn.Flatten(),
                              nn.Linear(16 * 15 * 15, 10)), _squares(32, 3, 32, 32)),
    "encoder": (lambda: nn.Sequential(*(nn.TransformerEncoderLayer(128, 4, 512, batch_first=True) for _ in range(2))),
                _squares(8, 128, 128)),
    "recurrent": (Recurrent, _squares(32, 24, 128)),
    "recommender": (Recommender, lambda model, device: model(torch.randint(5000, (4096,), device=device)).mean()),
    "llama": (llama, predict_tokens),
}

"""The published run in PyTorch: python published_torch.py DATA DEVICE"""

import sys

import numpy as np
import torch
from published_data import read, report
from torch import nn


def fit(x: np.ndarray, y: np.ndarray, seed: int = 0, device: str = "cpu") -> nn.Module:
    torch.manual_seed(seed)
    net = nn.Sequential(
        nn.Linear(66, 64), nn.ReLU(), nn.Linear(64, 32), nn.ReLU(), nn.Linear(32, 6)
    )
    for layer in net[::2]:
        nn.init.uniform_(layer.weight, -0.01, 0.01)
        nn.init.zeros_(layer.bias)
    net.to(device)
    optimizer = torch.optim.SGD(net.parameters(), lr=0.08, momentum=0.9, fused=True)
    order = torch.randperm(len(x))
    shuffled = [torch.from_numpy(array)[order].to(device) for array in (x, y)]
    batches = list(zip(*(array.split(128) for array in shuffled), strict=True))
    for epoch in range(20):
        right = 0
        for rows, labels in batches:
            logits = net(rows)
            optimizer.zero_grad()
            nn.functional.cross_entropy(logits, labels).backward()
            optimizer.step()
            right += (logits.argmax(1) == labels).sum()
        print(f"Epoch {epoch + 1}: {right / len(x):.4f}")
    return net


def predict(net: nn.Sequential, x: np.ndarray) -> np.ndarray:
    return net(torch.from_numpy(x).to(net[0].weight.device)).argmax(1).cpu().numpy()


if __name__ == "__main__":
    net = fit(*read(sys.argv[1], "train"), device=sys.argv[2])
    x, y = read(sys.argv[1], "test")
    report(y, predict(net, x))

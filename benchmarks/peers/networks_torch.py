"""The project's front ends and networks, written as a PyTorch user would."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from benchmarks.cases import Case


def network(case: Case) -> nn.Module:
    name, settings, classes = case.recipe.name, case.recipe.architecture, len(case.schema.classes)
    width, frame = case.schema.shape[-1], case.recipe.frame
    if name == "mlp":
        return mlp([width, *settings["hidden"], classes])
    if name == "linear":
        return CentredLinear(torch.from_numpy(case.x).mean(0), classes)
    if name == "towers":
        return Towers(*case.schema.shape, settings["hidden"], classes)
    if name == "motionnet-large":
        return Pair(frame, classes, **settings)
    body = {"recurrent.Recurrent": Recurrent, "recurrent.Attention": Attention}
    block = body.get(case.recipe.network, motionnet)
    return nn.Sequential(Motion(frame), block(9 * frame + 6, classes, **settings))


def mlp(sizes: list[int]) -> nn.Module:
    layers = [nn.Linear(inputs, units) for inputs, units in pairwise(sizes)]
    for layer in layers:
        nn.init.uniform_(layer.weight, -0.01, 0.01)
        nn.init.zeros_(layer.bias)
    return nn.Sequential(*[module for layer in layers for module in (layer, nn.ReLU())][:-1])


class CentredLinear(nn.Linear):
    """The centring is folded into the bias, so that the rows are read only once."""

    def __init__(self, centre: Tensor, classes: int) -> None:
        super().__init__(len(centre), classes)
        self.register_buffer("centre", centre)

    def forward(self, x: Tensor) -> Tensor:
        return nn.functional.linear(x, self.weight, self.bias - self.weight @ self.centre)


def augment(
    x: Tensor, sample_indices: Tensor, movement_map: Tensor, posture_map: Tensor, offset: Tensor
) -> Tensor:
    x = x.gather(1, sample_indices.long()[..., None].expand_as(x))
    posture = x.mean(1, keepdim=True)
    return torch.baddbmm(posture @ posture_map + offset, x - posture, movement_map)


class Motion(nn.Module):
    def __init__(self, frame: int, quick: bool = False) -> None:
        super().__init__()
        self.frame, self.quick = frame, quick

    def forward(self, x: Tensor) -> Tensor:
        x = x.mT.contiguous()
        turning, acceleration = x.chunk(2, 1)
        if self.quick:
            vectors = torch.cat([x, x.diff(dim=2, prepend=x[..., :1])], 1)
        else:
            vectors = torch.cat([turning, turning.cumsum(2) / 5, acceleration], 1)
        axes = vectors.shape[1]
        centred = (vectors - vectors.mean(2, keepdim=True)).view(len(x), axes // 3, -1)
        size = (centred.square().mean(2, keepdim=True) + 1e-6).sqrt()
        frames = (centred / size).view(len(x), axes, -1, self.frame).transpose(1, 2).flatten(2)
        context = torch.cat([size.log() / 2 + 1.5, acceleration.mean(2, keepdim=True)], 1)
        return torch.cat([frames, context.mT.expand(-1, frames.shape[1], -1)], 2)


class Towers(nn.Module):
    def __init__(self, steps: int, width: int, hidden: list[int], classes: int) -> None:
        super().__init__()
        sizes = list(pairwise([steps, *hidden]))
        self.weights = nn.ParameterList(torch.randn(width, i, o) / (3 * i) ** 0.5 for i, o in sizes)
        self.biases = nn.ParameterList(torch.zeros(width, 1, o) for _, o in sizes)
        self.head = nn.Linear(width * hidden[-1], classes)

    def forward(self, x: Tensor) -> Tensor:
        x = (3 * x * (x.abs() + 0.01).rsqrt()).permute(2, 0, 1)
        for weight, bias in zip(self.weights, self.biases, strict=True):
            x = torch.baddbmm(bias, x, weight).relu()
        return self.head(x.transpose(0, 1).flatten(1))


class Recurrent(nn.Module):
    def __init__(self, width: int, classes: int, cell: str, units: int, **_: object) -> None:
        super().__init__()
        self.layer = getattr(nn, cell.upper())(width, units, batch_first=True)
        self.head = nn.Linear(units, classes)

    def forward(self, x: Tensor) -> Tensor:
        return self.head(self.layer(x)[0].amax(1))


class Attention(nn.Module):
    def __init__(self, width: int, classes: int, units: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(width, units, batch_first=True, bidirectional=True)
        self.score, self.head = nn.Linear(2 * units, 1, bias=False), nn.Linear(2 * units, classes)

    def forward(self, x: Tensor) -> Tensor:
        states = self.lstm(x)[0]
        return self.head((states * self.score(states).softmax(1)).sum(1))


class ChannelsLast(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return x[:, None].permute(0, 3, 1, 2)  # the layout that oneDNN and cuDNN prefer


def motionnet(width: int, classes: int, filters: list[int], dropout: float) -> nn.Module:
    layers: list[nn.Module] = [ChannelsLast()]
    for number, (inputs, count) in enumerate(pairwise([width, *filters])):
        shape = [(1, 4), (1, 2), (0, 1)] if number else [(1, 2)]
        layers += [nn.Conv2d(inputs, count, *shape, bias=False), nn.BatchNorm2d(count), nn.ReLU()]
    layers += [
        nn.AdaptiveAvgPool2d(1),
        nn.Flatten(),
        nn.Dropout(dropout),
        nn.Linear(filters[-1], classes),
    ]
    return nn.Sequential(*layers).to(memory_format=torch.channels_last)


class Wrap(nn.Module):
    def __init__(self, steps: int) -> None:
        super().__init__()
        self.steps = steps

    def forward(self, x: Tensor) -> Tensor:
        return torch.cat([x, x[..., : self.steps]], 3)


def member(front: Motion, width: int, filters: list[int]) -> nn.Module:
    layers: list[nn.Module] = [front, ChannelsLast()]
    for number, (inputs, count) in enumerate(pairwise([width, *filters])):
        layers += [nn.AvgPool2d((1, 2)), Wrap(2)] if number else [Wrap(1)]
        convolution = nn.Conv2d(inputs, count, (1, 3 if number else 2), bias=False)
        layers += [convolution, nn.BatchNorm2d(count), nn.ReLU()]
    layers += [nn.AdaptiveAvgPool2d(1), nn.Flatten()]
    return nn.Sequential(*layers).to(memory_format=torch.channels_last)


class Pair(nn.Module):
    """In training it gives (batch, classes, members), and otherwise their mean."""

    def __init__(self, frame: int, classes: int, filters: list[int], dropout: float) -> None:
        super().__init__()
        self.slow = member(Motion(frame), 9 * frame + 6, filters)
        self.quick = member(Motion(frame, quick=True), 12 * frame + 7, filters)
        self.head = nn.Sequential(nn.Dropout(dropout), nn.Linear(filters[-1], classes))

    def forward(self, x: Tensor) -> Tensor:
        votes = self.head(torch.stack([self.slow(x), self.quick(x)], 1)).mT
        return votes if self.training else votes.mean(2)

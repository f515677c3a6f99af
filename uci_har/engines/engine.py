"""What an engine does: run epochs of given batches, and run a graph forward."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from uci_har.engines.graph import Arrays, Graph

ADAM_BETAS = (0.9, 0.999)
ADAM_EPSILON = 1e-8


@dataclass(frozen=True)
class Optimizer:
    """One of two update rules, for a weight `w` with gradient `g`:

    sgd:   m = momentum * m - rate * (g + weight_decay * w);  w += m
    adam:  w -= rate * (correction * m / (√v + ε) + weight_decay * w),
           where m and v are running means of g and g², and `correction` undoes their zero start
    """

    rule: str
    momentum: float = 0.0
    weight_decay: float = 0.0


class Plan(NamedTuple):
    """Everything that one run does in one epoch. The first axis of each array is the step."""

    batches: np.ndarray  # (steps, batch) row numbers
    rates: np.ndarray
    corrections: np.ndarray
    noise: Arrays  # the graph's random inputs


class Trainer(Protocol):
    """Several runs of one graph on one pool of rows, with their state on the device."""

    def epochs(self, plans: Iterable[Sequence[Plan]]) -> Iterator[np.ndarray]:
        """Yield (runs, 2): mean loss and accuracy, every batch scored before its own update."""

    def weights(self, run: int) -> Arrays:
        """A run's weights after the epoch last yielded."""


class Engine(Protocol):
    name: str
    device: str

    def trainer(
        self, graph: Graph, optimizer: Optimizer, rows: Arrays, weights: Sequence[Arrays]
    ) -> Trainer:
        """`graph` has the outputs `loss` and `accuracy`; `rows` holds its `data` and `label`."""

    def forward(self, graph: Graph, weights: Arrays, data: np.ndarray) -> Arrays:
        """Every output of `graph` for one batch."""

"""What an engine does: run epochs of given batches, and run a graph forward."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from uci_har.engines.graph import Arrays, Graph

ADAM_BETAS = (0.9, 0.999)
BATCH_VALUES = 1 << 18
"""About how many input values make a batch whose activations stay in the processor's cache."""
GPU_BATCH_VALUES = 1 << 23
SMALL_BATCH, LARGEST_BATCH = 32, 4096
Predictor = Callable[..., Arrays]
"""From a graph's inputs, by name, to its outputs."""


@dataclass(frozen=True)
class Optimizer:
    """One of two update rules, for a weight `w` with gradient `g`:

    sgd:   m = momentum * m - rate * (g + weight_decay * w);  w += m
    adam:  w -= rate * (correction * m / (√v + epsilon) + weight_decay * w),
           where m and v are running means of g and g², and `correction` undoes their zero start
    """

    rule: str
    batch_size: int
    momentum: float = 0.0
    weight_decay: float = 0.0
    epsilon: float = 1e-8
    divisible: bool = False  # whether the network treats each row of a batch on its own


class EpochBatches(NamedTuple):
    """Everything that one run does in one epoch. The first axis of each array is the step."""

    rows: np.ndarray  # (steps, batch) row numbers
    rates: np.ndarray
    corrections: np.ndarray
    random_inputs: Arrays  # augmentation and dropout masks


class Trainer(Protocol):
    """Several runs of one graph on one pool of rows, with their state on the device."""

    def epochs(self, runs: Sequence[Iterable[EpochBatches]]) -> Iterator[np.ndarray]:
        """Yield (runs, 2): mean loss and accuracy, every batch scored before its own update."""

    def weights(self, run: int) -> Arrays:
        """A run's weights after the epoch last yielded."""


class Engine(Protocol):
    name: str
    device: str
    versions: dict[str, str]
    threads: int
    """How many threads can use it at once with profit."""
    max_parallel_runs: int
    """How many runs it does well to train as one program."""

    def trainer(
        self, graph: Graph, optimizer: Optimizer, rows: Arrays, weights: Sequence[Arrays]
    ) -> Trainer:
        """`graph` has the outputs `loss` and `accuracy`; `rows` holds its `data` and `label`."""

    def predictor(self, graph: Graph, weights: Arrays) -> Predictor:
        """A function from one batch to every output of `graph`."""


def forward(engine: Engine, predict: Predictor, x: np.ndarray) -> Arrays:
    """The outputs for any number of rows, in batches of a few sizes so that programs are reused."""
    values = BATCH_VALUES if engine.device == "cpu" else GPU_BATCH_VALUES
    fitting = _power_of_two_above(values // math.prod(x.shape[1:]))
    size = min(fitting, LARGEST_BATCH if len(x) > SMALL_BATCH else SMALL_BATCH)
    if engine.name == "mxnet":  # another size costs it no compiling
        size = min(size, _power_of_two_above(len(x)))

    def one_batch(start: int) -> Arrays:
        rows = x[start : start + size]
        padding = np.zeros((size - len(rows), *x.shape[1:]), x.dtype)
        outputs = predict(data=np.concatenate([rows, padding]) if len(padding) else rows)
        return {name: output[: len(rows)] for name, output in outputs.items()}

    batches, rest = [one_batch(0)], range(size, len(x), size)  # the first may compile
    with ThreadPoolExecutor(engine.threads) as pool:
        batches += pool.map(one_batch, rest) if len(rest) > 2 else map(one_batch, rest)
    return {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}


def _power_of_two_above(number: int) -> int:
    return 1 << number.bit_length()

"""What an engine does: run epochs of given batches, and run a graph forward."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from uci_har.engines.graph import Arrays, Graph

ADAM_BETAS = (0.9, 0.999)
STRETCH_ROWS = 8192
"""An epoch is drawn and run so many rows at a time, so that memory does not grow with the data."""
BATCH_VALUES = 160_000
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


class Batches(NamedTuple):
    """Everything that one run does in a stretch of steps. Each array's first axis is the step."""

    rows: np.ndarray  # (steps, batch) row numbers
    rates: np.ndarray
    corrections: np.ndarray
    random_inputs: Arrays  # augmentation and dropout masks


Epochs = Iterable[Iterable[Batches]]
"""One run's epochs, each in stretches."""


class Trainer(Protocol):
    """Several runs of one graph on one pool of rows, with their state on the device."""

    def epochs(self, runs: Sequence[Epochs]) -> Iterator[np.ndarray]:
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


def stretch_steps(batch_size: int) -> int:
    return max(1, STRETCH_ROWS // batch_size)


def forward(engine: Engine, predict: Predictor, x: np.ndarray) -> Arrays:
    """The outputs for any number of rows, in batches of a few sizes so that programs are reused."""
    size = _batch_size(engine, x)

    def one_batch(start: int) -> Arrays:
        rows = x[start : start + size]
        padding = np.zeros((size - len(rows), *x.shape[1:]), x.dtype)
        outputs = predict(data=np.concatenate([rows, padding]) if len(padding) else rows)
        return {name: output[: len(rows)] for name, output in outputs.items()}

    batches, rest = [one_batch(0)], range(size, len(x), size)  # the first may compile
    with ThreadPoolExecutor(engine.threads) as pool:
        batches += pool.map(one_batch, rest) if len(rest) > 2 else map(one_batch, rest)
    return {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}


def _batch_size(engine: Engine, x: np.ndarray) -> int:
    """XLA compiles each size, so it gets only two: one for a few rows, and one for many."""
    values = BATCH_VALUES if engine.device == "cpu" else GPU_BATCH_VALUES
    fitting = _power_of_two_above(values // math.prod(x.shape[1:]))
    fitting += fitting // 8  # arrays a power of two apart compete for the same cache sets
    size = min(fitting, LARGEST_BATCH if len(x) > SMALL_BATCH else SMALL_BATCH)
    if engine.name == "mxnet":  # it compiles nothing, so its batch can shrink to fit the rows
        return min(size, _power_of_two_above(len(x)))
    return size


def _power_of_two_above(number: int) -> int:
    return 1 << number.bit_length()

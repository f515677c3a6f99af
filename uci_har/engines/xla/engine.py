"""A graph through JAX, many steps per compiled call."""

from collections.abc import Callable, Sequence
from functools import lru_cache

import jax
import numpy as np

from uci_har.engines.engine import Optimizer, Predictor
from uci_har.engines.graph import Arrays, Graph
from uci_har.engines.xla import cores
from uci_har.engines.xla.operators import evaluate
from uci_har.engines.xla.steps import Tensors
from uci_har.engines.xla.trainer import XLATrainer

GPU_RUNS = 128
"""How many runs a card trains as one program."""


class XLAEngine:
    name = "xla"

    def __init__(self, gpu: int | None = None) -> None:
        self.versions = {"jax": jax.__version__}
        if gpu is None:
            self.device, self._device = "cpu", cores.devices(0)[0]
            self.threads, self.max_parallel_runs = cores.core_count(), 1
        else:
            self.device, self._device = f"gpu:{gpu}", jax.devices("gpu")[gpu]
            self.threads, self.max_parallel_runs = 1, GPU_RUNS

    def trainer(
        self, graph: Graph, optimizer: Optimizer, rows: Arrays, weights: Sequence[Arrays]
    ) -> XLATrainer:
        return XLATrainer(graph, optimizer, rows, weights, self._device)

    def predictor(self, graph: Graph, weights: Arrays) -> Predictor:
        placed = jax.device_put({name: weights[name] for name in graph.parameters}, self._device)
        program = _forward(graph)
        return lambda **inputs: {k: np.asarray(out) for k, out in program(placed, inputs).items()}


@lru_cache(maxsize=64)
def _forward(graph: Graph) -> Callable[[Tensors, Arrays], Tensors]:
    def forward(weights: Tensors, inputs: Tensors) -> Tensors:
        return evaluate(graph, weights | inputs, training=False)[0]

    # Batches already run side by side, so no product is split between threads.
    options = cores.WITHOUT_YNNPACK | {"xla_cpu_multi_thread_eigen": False}
    return jax.jit(forward, compiler_options=options)

"""The reference engine: MXNet's own executor and update operators."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from typing import Any

import numpy as np

from uci_har._mxnet import bind, mx, naming_failures
from uci_har.engines.engine import ADAM_BETAS, Batches, Epochs, Optimizer, Predictor
from uci_har.engines.graph import Arrays, Graph, Shape


def built_with_cuda() -> bool:
    return bool(mx.runtime.Features().is_enabled("CUDA"))


class MXNetEngine:
    name = "mxnet"
    threads = 1  # it runs its own
    max_parallel_runs = 1

    def __init__(self, gpu: int | None = None) -> None:
        self.device = "cpu" if gpu is None else f"gpu:{gpu}"
        self.versions = {"mxnet": mx.__version__}
        self._ctx = mx.cpu() if gpu is None else mx.gpu(gpu)

    def trainer(
        self, graph: Graph, optimizer: Optimizer, rows: Arrays, weights: Sequence[Arrays]
    ) -> "_Trainer":
        placed = _place(rows, self._ctx)
        return _Trainer([_Run(graph, optimizer, placed, start, self._ctx) for start in weights])

    def predictor(self, graph: Graph, weights: Arrays) -> Predictor:
        placed = _place({name: weights[name] for name in graph.parameters}, self._ctx)
        one_at_a_time = threading.Lock()  # an executor has one set of buffers

        @cache
        def executor(**shapes: Shape) -> Any:
            slots = {name: mx.nd.empty(shape, self._ctx) for name, shape in shapes.items()}
            return _bind(graph, placed | slots, self._ctx)

        def predict(**inputs: np.ndarray) -> Arrays:
            with one_at_a_time, naming_failures():
                bound = executor(**{name: array.shape for name, array in inputs.items()})
                outputs = bound.forward(is_train=False, **inputs)
                return {k: out.asnumpy() for k, out in zip(graph.outputs, outputs, strict=True)}

        return predict


class _Trainer:
    def __init__(self, runs: list["_Run"]) -> None:
        self._runs = runs

    def epochs(self, runs: Sequence[Epochs]) -> Iterator[np.ndarray]:
        for epoch in zip(*runs, strict=True):
            yield np.array([run.epoch(own) for run, own in zip(self._runs, epoch, strict=True)])

    def weights(self, run: int) -> Arrays:
        return {name: value.asnumpy() for name, value in self._runs[run].weights.items()}


class _Run:
    """The trainable weights are views of one vector, so that one call updates them all."""

    def __init__(
        self, graph: Graph, optimizer: Optimizer, rows: dict[str, Any], start: Arrays, ctx: Any
    ) -> None:
        self._graph, self._optimizer, self._rows, self._ctx = graph, optimizer, rows, ctx
        trainable = {name: start[name] for name in graph.trainable}
        self._vector = mx.nd.array(np.concatenate([w.ravel() for w in trainable.values()]), ctx)
        self._gradient, self._mean, self._square = (self._vector.zeros_like() for _ in range(3))
        # oneDNN skips a layer's bias unless the gradient of its weight is wanted too.
        layers = [n for n in graph.nodes.values() if n.op in ("FullyConnected", "Convolution")]
        frozen = {layer.inputs[1][0] for layer in layers} & (start.keys() - trainable.keys())
        self._gradients = _views(self._gradient, trainable)
        self._gradients |= _place({name: start[name] for name in frozen}, ctx)
        self._one = mx.nd.ones(1, ctx)
        self.weights = _place(start, ctx) | _views(self._vector, trainable)
        self._executor: Any = None

    @naming_failures()
    def epoch(self, stretches: Iterable[Batches]) -> np.ndarray:
        return np.vstack([self._run(batches) for batches in stretches]).mean(axis=0)

    def _run(self, batches: Batches) -> np.ndarray:
        """Each step's loss and accuracy. They are read last, so that no step is waited for."""
        indices = mx.nd.array(batches.rows, self._ctx, dtype=np.int32)
        feeds = {name: rows.take(indices) for name, rows in self._rows.items()}
        feeds |= _place(batches.random_inputs, self._ctx)
        if self._executor is None:
            inputs = {name: feed[0].copy() for name, feed in feeds.items()}
            self._executor = _bind(self._graph, self.weights | inputs, self._ctx, self._gradients)
        executor = self._executor
        slots = [(feed, executor.arg_dict[name]) for name, feed in feeds.items()]
        scores = []
        for step, rate in enumerate(batches.rates):
            for feed, slot in slots:
                feed[step].copyto(slot)
            outputs = executor.forward(is_train=True)
            executor.backward()
            self._update(float(rate), float(batches.corrections[step]))
            scores.append(mx.nd.concat(*outputs, dim=0))
        return mx.nd.stack(*scores).asnumpy()

    def _update(self, rate: float, correction: float) -> None:
        weights, optimizer = self._vector, self._optimizer
        state = (weights, self._gradient, self._mean)
        decay = optimizer.weight_decay
        if optimizer.rule == "sgd":
            mx.nd.sgd_mom_update(
                *state, lr=rate, momentum=optimizer.momentum, wd=decay, out=weights
            )
        else:
            mx.nd.contrib.adamw_update(
                *state, self._square, self._one, eta=rate, lr=correction, wd=decay,
                beta1=ADAM_BETAS[0], beta2=ADAM_BETAS[1], epsilon=optimizer.epsilon, out=weights,
            )  # fmt: skip


def _place(arrays: Arrays, ctx: Any) -> dict[str, Any]:
    return {name: mx.nd.array(array, ctx, dtype=np.float32) for name, array in arrays.items()}


def _views(vector: Any, like: Arrays) -> dict[str, Any]:
    ends = np.cumsum([array.size for array in like.values()]).tolist()
    return {
        name: vector[end - array.size : end].reshape(array.shape)
        for (name, array), end in zip(like.items(), ends, strict=True)
    }


def _bind(
    graph: Graph, values: dict[str, Any], ctx: Any, gradients: dict[str, Any] | None = None
) -> Any:
    symbol = _symbol(graph)
    if gradients:
        loss, accuracy = symbol
        symbol = mx.sym.Group([mx.sym.make_loss(loss), mx.sym.stop_gradient(accuracy)])
    requests = dict.fromkeys(gradients or (), "write")
    return bind(symbol, ctx, values, gradients, requests, aux_states=values)


@lru_cache(maxsize=16)
def _symbol(graph: Graph) -> Any:
    return mx.sym.load_json(graph.symbol_json())

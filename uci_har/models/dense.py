"""Networks of fully connected layers."""

from collections.abc import Sequence
from typing import Any

from uci_har._mxnet import gluon, mx, nn


class MLP(gluon.HybridBlock):
    """The published network: 64 and 32 ReLU units, then one per class."""

    def __init__(self, classes: int, hidden: Sequence[int] = (64, 32)) -> None:
        super().__init__(prefix="")
        self.layers = nn.HybridSequential()
        for number, units in enumerate([*hidden, classes], 1):
            activation = "relu" if number <= len(hidden) else None
            start = mx.init.Uniform(0.01)
            self.layers.add(
                nn.Dense(units, activation, weight_initializer=start, prefix=f"fc{number}_")
            )

    def hybrid_forward(self, F: Any, x: Any) -> Any:
        return self.layers(x)  # (batch, classes)

"""A small convolutional network, for the motion front end."""

from collections.abc import Sequence
from typing import Any

from uci_har._mxnet import gluon, nn


class MotionNet(gluon.HybridBlock):
    """A few convolutions over time, averaged. It takes (batch, steps, channels)."""

    def __init__(
        self, classes: int, *, filters: Sequence[int] = (32, 48, 64), dropout: float = 0.2
    ) -> None:
        super().__init__(prefix="")
        self.layers = nn.HybridSequential()
        for number, count in enumerate(filters, 1):
            # The first layer joins two neighbouring frames, and each later one halves the length.
            kernel, stride, padding = (2, 1, 0) if number == 1 else (4, 2, 1)
            # Conv1D crashes in MXNet when BatchNorm follows it.
            window = {"kernel_size": (1, kernel), "strides": (1, stride), "padding": (0, padding)}
            self.layers.add(nn.Conv2D(count, **window, use_bias=False, prefix=f"conv{number}_"))
            self.layers.add(nn.BatchNorm(prefix=f"norm{number}_"), nn.Activation("relu"))
        self.layers.add(nn.GlobalAvgPool2D(), nn.Flatten(), nn.Dropout(dropout))
        self.head = nn.Dense(classes, prefix="head_")

    def hybrid_forward(self, F: Any, x: Any) -> Any:
        x = x.swapaxes(1, 2).expand_dims(2)  # (batch, channels, 1, steps)
        return self.head(self.layers(x))

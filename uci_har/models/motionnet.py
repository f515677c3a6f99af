"""The project's most accurate network."""

from collections.abc import Sequence
from typing import Any

from uci_har._mxnet import gluon, nn


class MotionNet(gluon.HybridBlock):
    """A few convolutions over time, averaged. It takes (batch, steps, channels)."""

    def __init__(self, classes: int, filters: Sequence[int], dropout: float) -> None:
        super().__init__(prefix="")
        self.layers = nn.HybridSequential()
        for number, count in enumerate(filters, 1):
            # The first layer joins two neighbouring frames, and each later one halves the length.
            kernel, stride, padding = (2, 1, 0) if number == 1 else (4, 2, 1)
            self.layers.add(
                # Conv1D crashes in MXNet when BatchNorm follows it.
                nn.Conv2D(
                    count,
                    (1, kernel),
                    (1, stride),
                    (0, padding),
                    use_bias=False,
                    prefix=f"conv{number}_",
                ),
                nn.BatchNorm(prefix=f"norm{number}_"),
                nn.Activation("relu"),
            )
        self.layers.add(nn.GlobalAvgPool2D(), nn.Flatten(), nn.Dropout(dropout))
        self.head = nn.Dense(classes, prefix="head_")

    def hybrid_forward(self, F: Any, x: Any) -> Any:
        return self.head(
            self.layers(x.swapaxes(1, 2).expand_dims(2))
        )  # (batch, channels, 1, steps)

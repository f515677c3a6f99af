"""Two networks in one block, which learn apart and answer together.

Figures are per cent on the three folds of UCI HAR's training people.
"""

from collections.abc import Sequence
from typing import Any

from uci_har._mxnet import gluon, nn

TIME = 3
"""The members' arrays are (batch, channels, 1, steps): Conv1D crashes in MXNet before BatchNorm."""


class Member(gluon.HybridBlock):
    """Convolutions over time, averaged into (batch, 1, features).

    Where `MotionNet` strides, it averages neighbouring steps, so that its answer depends less on
    where the window starts. With a wider first layer, that scored 98.4 to striding's 98.1.
    """

    def __init__(self, name: str, filters: Sequence[int]) -> None:
        super().__init__(prefix="")
        self.layers = nn.HybridSequential()
        for number, count in enumerate(filters, 1):
            kernel = 2 if number == 1 else 3
            if number > 1:
                self.layers.add(nn.AvgPool2D((1, 2)))
            self.layers.add(
                Wrap(kernel - 1),
                nn.Conv2D(count, (1, kernel), use_bias=False, prefix=f"{name}_conv{number}_"),
                nn.BatchNorm(prefix=f"{name}_norm{number}_"),
                nn.Activation("relu"),
            )

    def hybrid_forward(self, F: Any, x: Any) -> Any:
        return self.layers(x.swapaxes(1, 2).expand_dims(2)).mean(axis=TIME).swapaxes(1, 2)


class Wrap(gluon.HybridBlock):
    """Pad the end with the start, as augmentation does, so that every step counts alike."""

    def __init__(self, steps: int) -> None:
        super().__init__(prefix="")
        self.steps = steps

    def hybrid_forward(self, F: Any, x: Any) -> Any:
        return F.concat(x, x.slice_axis(axis=TIME, begin=0, end=self.steps), dim=TIME)


class Pair(gluon.HybridBlock):
    """It takes (batch, steps, channels), and its logits are the mean of its members' `votes`.

    The loss scores each vote by itself: on one seed, three members trained through their mean
    scored 98.46, and apart 98.62. With `widths`, one member reads that many of the first channels,
    and the other that many of the last. They share one last layer, which new classes can resize.
    """

    outputs = ("logits", "votes")

    def __init__(
        self, classes: int, widths: Sequence[int] = (), *,
        filters: Sequence[int] = (48, 48, 64), dropout: float = 0.2,
    ) -> None:  # fmt: skip
        super().__init__(prefix="")
        self.widths = widths
        self.first, self.second = Member("first", filters), Member("second", filters)
        self.dropout = nn.Dropout(dropout)
        self.head = nn.Dense(classes, flatten=False, prefix="head_")

    def hybrid_forward(self, F: Any, x: Any) -> tuple[Any, Any]:
        first = second = x
        if self.widths:
            first = x.slice_axis(axis=2, begin=0, end=self.widths[0])
            second = x.slice_axis(axis=2, begin=-self.widths[1], end=None)
        features = self.dropout(F.concat(self.first(first), self.second(second), dim=1))
        return self.head(features.mean(axis=1)), self.head(features)

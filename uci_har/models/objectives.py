"""What follows a network's logits: probabilities for use, and the loss for training."""

from typing import Any

from uci_har._mxnet import gluon


class Softmax(gluon.HybridBlock):
    inputs = ("logits",)
    outputs = ("probabilities",)

    def hybrid_forward(self, F: Any, logits: Any) -> Any:
        return F.softmax(logits, axis=-1)


class CrossEntropy(gluon.HybridBlock):
    """Mean loss and accuracy of a batch."""

    inputs = ("logits", "label")
    outputs = ("loss", "accuracy")

    def __init__(self, classes: int) -> None:
        super().__init__(prefix="")
        self.classes = classes

    def hybrid_forward(self, F: Any, logits: Any, label: Any) -> tuple[Any, Any]:
        losses = F.sum(F.one_hot(label, self.classes) * F.log_softmax(logits, axis=-1), axis=-1)
        return -F.mean(losses), F.mean(F.argmax(logits, axis=-1) == label)

"""What follows a network's logits: probabilities for use, and the loss for training."""

from typing import Any

from uci_har._mxnet import gluon


class Softmax(gluon.HybridBlock):
    """The temperature is 1 until the model is calibrated."""

    inputs = ("logits",)
    outputs = ("probabilities",)

    def __init__(self, rank: int) -> None:
        super().__init__(prefix="")
        self.temperature = self.params.get(
            "temperature", grad_req="null", shape=(1,) * rank, init="ones"
        )

    def hybrid_forward(self, F: Any, logits: Any, temperature: Any) -> Any:
        return F.softmax(F.broadcast_div(logits, temperature), axis=-1)


class CrossEntropy(gluon.HybridBlock):
    """A batch's mean loss and accuracy. A label of -1 has no one-hot entry, and is ignored."""

    inputs = ("logits", "label")
    outputs = ("loss", "accuracy")

    def __init__(self, classes: int) -> None:
        super().__init__(prefix="")
        self.classes = classes
        self.smoothing = self.params.get(
            "label_smoothing", grad_req="null", shape=(1,), init="zeros"
        )

    def hybrid_forward(self, F: Any, logits: Any, label: Any, smoothing: Any) -> tuple[Any, Any]:
        hard = F.one_hot(label, self.classes)
        count = F.maximum(hard.sum(), 1)
        evened = F.broadcast_sub(hard.mean(axis=-1, keepdims=True), hard)
        target = hard + F.broadcast_mul(evened, smoothing)
        loss = -F.sum(target * F.log_softmax(logits, axis=-1))
        return loss / count, F.sum(F.argmax(logits, axis=-1) == label) / count


class VotesCrossEntropy(CrossEntropy):
    """The same for (batch, members, classes): each member has to get the label right by itself."""

    inputs = ("votes", "label")

    def hybrid_forward(self, F: Any, votes: Any, label: Any, smoothing: Any) -> tuple[Any, Any]:
        labels = F.broadcast_like(label.expand_dims(1), votes, lhs_axes=(1,), rhs_axes=(1,))
        return super().hybrid_forward(F, votes, labels, smoothing)

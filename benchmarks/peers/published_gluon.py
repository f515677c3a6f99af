"""The published run in plain Gluon: python published_gluon.py DATA"""

import sys

import numpy as np
from published_data import read, report

from uci_har._mxnet import mx, nn  # a plain import of MXNet fails on NumPy 2


def fit(x: np.ndarray, y: np.ndarray, seed: int = 0) -> nn.HybridBlock:
    mx.random.seed(seed)
    net = nn.HybridSequential()
    net.add(nn.Dense(64, "relu"), nn.Dense(32, "relu"), nn.Dense(6))
    net.initialize(mx.init.Uniform(0.01))
    loss = mx.gluon.loss.SoftmaxCrossEntropyLoss()
    for block in (net, loss):
        block.hybridize(static_alloc=True, static_shape=True)
    trainer = mx.gluon.Trainer(
        net.collect_params(), "sgd", {"learning_rate": 0.08, "momentum": 0.9}
    )
    order = np.random.default_rng(seed).permutation(len(x))
    parts = np.split(order, range(128, len(x), 128))
    batches = [(mx.nd.array(x[part]), mx.nd.array(y[part])) for part in parts]
    for epoch in range(20):
        accuracy = mx.metric.Accuracy()
        for rows, labels in batches:
            with mx.autograd.record():
                logits = net(rows)
                losses = loss(logits, labels)
            losses.backward()
            trainer.step(len(rows))
            accuracy.update(labels, logits)
        print(f"Epoch {epoch + 1}: {accuracy.get()[1]:.4f}")
    return net


if __name__ == "__main__":
    net = fit(*read(sys.argv[1], "train"))
    x, y = read(sys.argv[1], "test")
    report(y, net(mx.nd.array(x)).asnumpy().argmax(1))

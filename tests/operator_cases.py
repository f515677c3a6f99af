"""Small uses of every operator: a symbol of the variables a, b, ..., and their shapes."""

import numpy as np

X = (2, 3, 4)


def rnn(mode, size, layers=1, bidirectional=False):
    states = [(layers * (1 + bidirectional), 2, 3)] * (2 if mode == "lstm" else 1)
    options = {"num_layers": layers, "bidirectional": bidirectional, "state_outputs": True}
    return (
        lambda F, *v: F.RNN(*v, state_size=3, mode=mode, **options),
        (5, 2, 4),
        (size,),
        *states,
    )


def call(name, *shapes, **options):
    return (lambda F, *variables: getattr(F, name)(*variables, **options), *shapes)


def positive(name):
    return (lambda F, a: getattr(F, name)(a.abs() + 0.5), X)


CASES = {
    "dense": call("FullyConnected", X, (5, 12), (5,), num_hidden=5),
    "dense per step": call("FullyConnected", X, (5, 4), num_hidden=5, flatten=False, no_bias=True),
    "conv 1d": call(
        "Convolution", (2, 3, 9), (4, 3, 3), (4,), kernel=(3,), num_filter=4, dilate=(2,)
    ),
    "conv 2d": call(
        "Convolution",
        (2, 3, 4, 9),
        (4, 3, 2, 4),
        kernel=(2, 4),
        num_filter=4,
        stride=(1, 2),
        pad=(0, 1),
        no_bias=True,
    ),
    "max pool": call("Pooling", (2, 3, 9), kernel=(3,), stride=(2,), pad=(1,)),
    "mean pool": call("Pooling", (2, 3, 4, 6), kernel=(2, 2), stride=(2, 2), pool_type="avg"),
    "pool with lone numbers": call("Pooling", (2, 3, 9), kernel=2, stride=2),
    "prelu": call("LeakyReLU", X, (3,), act_type="prelu"),
    "second of a split": (lambda F, a: a.split(2, axis=2)[1], X),
    "one hot of fractions": (
        lambda F, a: F.one_hot(2 * a, 4) * a.expand_dims(3).broadcast_like(F.one_hot(a, 4)),
        X,
    ),
    "global mean": call("Pooling", X, global_pool=True, pool_type="avg"),
    "global max with ties": (
        lambda F, a: F.Pooling(F.concat(a, a * 1, dim=2), global_pool=True),
        X,
    ),
    "batch norm": (
        lambda F, a, b, c: F.BatchNorm(a, b, c, name="norm", fix_gamma=False),
        (4, 3, 1, 5),
        (3,),
        (3,),
    ),
    "rnn": rnn("rnn_tanh", 27),
    "relu rnn": rnn("rnn_relu", 27),
    "gru both ways": rnn("gru", 162, bidirectional=True),
    "lstm stacked": rnn("lstm", 204, layers=2),
    "lstm from zeros": (
        lambda F, a, b: F.RNN(
            a,
            F._internal._rnn_param_concat(b, b, dim=0),
            F.zeros((1, 0, 3)),
            F.zeros((1, 0, 3)),
            state_size=3,
            num_layers=1,
            mode="lstm",
        ),
        (5, 2, 4),
        (54,),
    ),
    "embedding": (lambda F, a, b: F.Embedding(a.argmax(axis=2), b, 4, 5), X, (4, 5)),
    "take": (lambda F, a, b: F.take(b, a.argmax(axis=2)), X, (4, 5)),
    "arange": (lambda F, a: F.contrib.arange_like(a) * a, X),
    "one hot": (lambda F, a: F.one_hot(a.argmax(axis=2) - 1, 4) * a, X),
    "equal": (lambda F, a, b: (a.argmax(axis=1) == b.argmax(axis=1)) * a.sum(axis=1), X, X),
    "greater": (lambda F, a, b: F.broadcast_mul(F.broadcast_greater(a, b), a), X, (1, 3, 1)),
    "constant range": (lambda F, a: F.broadcast_mul(a, F.arange(4) + F.arange(1, 5, 2, 2)), X),
    **{name: call(name, X) for name in ("sin", "cos")},
    "floor": (lambda F, a: F.floor(3 * a) * a, X),
    "arccos": (lambda F, a: F.arccos(a.tanh() / 2), X),
    "where": (lambda F, a, b: F.where(a.relu(), a, b), X, X),
    "max with ties": (lambda F, a: F.concat(a, a * 1, dim=2).max(axis=2), X),
    "argmax": (lambda F, a: a.argmax(axis=1) * a.sum(axis=1), X),
    "smallest": call("topk", X, k=2, ret_typ="value", is_ascend=True),
    "largest": call("topk", X, k=3, ret_typ="value"),
    "broadcast to": call("broadcast_to", (2, 1, 4), shape=(0, 3, 4)),
    "dropout": call("Dropout", X, p=0.0),
    **{
        f"{a} activation": call("Activation", X, act_type=a)
        for a in ("relu", "tanh", "sigmoid", "softrelu", "softsign")
    },
    **{a: call("LeakyReLU", X, act_type=a, slope=0.1) for a in ("leaky", "elu")},
    **{
        n: call(n, X)
        for n in ("relu", "sigmoid", "tanh", "abs", "exp", "square", "flatten", "sum", "transpose")
    },
    **{name: positive(name) for name in ("log", "log1p", "sqrt")},
    "softmax": call("softmax", X, axis=1),
    "log softmax": call("log_softmax", X),
    "sum of the rest": call("sum", X, axis=0, exclude=True),
    "mean": call("mean", X, axis=(0, -1), keepdims=True),
    "cumsum": call("cumsum", X, axis=2),
    "batch dot": call("batch_dot", X, (2, 4, 5)),
    "batch dot transposed": call("batch_dot", X, (2, 5, 3), transpose_a=True, transpose_b=True),
    **{
        f"reshape {s}": call("reshape", X, shape=s)
        for s in [(0, -1), (-3, 0), (-2, 1), (0, 0, -4, -1, 2), (-1,)]
    },
    "expand": call("expand_dims", X, axis=2),
    "swap": call("swapaxes", X, dim1=0, dim2=2),
    "permute": call("transpose", X, axes=(1, 2, 0)),
    "slice": call("slice_axis", X, axis=1, begin=-2, end=None),
    "split": call("split", X, num_outputs=3, squeeze_axis=True),
    "concat": call("concat", X, X, dim=2),
    "zeros like": (lambda F, a: F.concat(F.zeros_like(a), a), X),
    "broadcast like": (
        lambda F, a, b: F.broadcast_like(a, b, lhs_axes=(1,), rhs_axes=(2,)),
        (2, 1, 5),
        X,
    ),
    "scalars": (lambda F, a: F.maximum((a + 1) * 3 / 2 - 1, 0.1), X),
    "elementwise": (lambda F, a, b: (a + b) * (a - b) / (b.square() + 1), X, X),
    **{
        n: call(f"broadcast_{n}", X, (1, 3, 1))
        for n in ("add", "sub", "mul", "div", "maximum", "minimum")
    },
}


def build(case):
    """The case as an MXNet symbol and as a Graph, with values for its variables."""
    from uci_har._mxnet import mx
    from uci_har.engines.tracing import parse_symbol

    function, *shapes = CASES[case]
    rng, names = np.random.default_rng(0), "abcd"[: len(shapes)]
    symbol = function(mx.sym, *map(mx.sym.var, names))
    values = {n: rng.normal(size=s).astype(np.float32) for n, s in zip(names, shapes, strict=True)}
    for name in symbol.list_auxiliary_states():
        values[name] = rng.uniform(0.5, 1, 3).astype(np.float32)
    outputs = [f"output{index}" for index in range(len(symbol.list_outputs()))]
    return symbol, parse_symbol(symbol, "case", outputs), values

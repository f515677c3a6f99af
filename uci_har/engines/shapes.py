"""MXNet's conventions for shapes, axes and packed weights, for whatever runs its graphs."""

import math
from collections.abc import Sequence
from typing import Any

from uci_har.engines.graph import Shape

Axes = int | Sequence[int] | None
KEEP, INFER, KEEP_REST, JOIN, SPLIT = 0, -1, -2, -3, -4
"""The codes that Reshape takes in place of a size."""
GATES = {"rnn_tanh": 1, "rnn_relu": 1, "gru": 3, "lstm": 4}


def reshaped(shape: Shape, codes: Sequence[int]) -> Shape:
    """The shape that MXNet's Reshape gives. `INFER` is left in it, for NumPy to work out."""
    source, pending, result = list(shape), list(codes), []
    while pending:
        code = pending.pop(0)
        taken = {KEEP_REST: len(source), JOIN: 2}.get(code, 1)
        sizes, source = source[:taken], source[taken:]
        if code in (KEEP, KEEP_REST):
            result += sizes
        elif code == JOIN:
            result.append(math.prod(sizes))
        elif code == SPLIT:
            first, second, *pending = pending
            if first == INFER:
                first = sizes[0] // second
            result += [first, sizes[0] // first]
        else:
            result.append(code)
    return tuple(result)


def reduced_axes(rank: int, axis: Axes, exclude: bool) -> list[int]:
    axes = [a % rank for a in ([axis] if isinstance(axis, int) else axis or ())]
    return [a for a in range(rank) if a not in axes] if exclude or not axes else axes


def unpack_rnn(
    packed: Any, mode: str, width: int, units: int, layers: int, directions: int
) -> list[list[Any]]:
    """[input weight, hidden weight, input bias, hidden bias] for each layer and direction.

    MXNet packs every weight, then every bias. Gates are i, f, g, o in an LSTM; r, z, n in a GRU.
    """
    rows, end = GATES[mode] * units, 0

    def take(*shape: int) -> Any:
        nonlocal end
        start, end = end, end + math.prod(shape)
        return packed[start:end].reshape(shape)

    widths = [width if layer == 0 else units * directions for layer in range(layers)]
    weights = [[take(rows, n), take(rows, units)] for n in widths for _ in range(directions)]
    return [[*pair, take(rows), take(rows)] for pair in weights]

"""MXNet's conventions for shapes, axes and packed weights, for whatever runs its graphs."""

import math
from collections.abc import Sequence
from typing import Any

from uci_har.engines.graph import Shape

Axes = int | Sequence[int] | None
GATES = {"rnn_tanh": 1, "rnn_relu": 1, "gru": 3, "lstm": 4}


def reshaped(shape: Shape, codes: Sequence[int]) -> Shape:
    """Reshape's codes: 0 keeps a size, -1 infers it, -2 keeps the rest, -3 joins two, -4 splits."""
    source, pending, result = list(shape), list(codes), []
    while pending:
        code = pending.pop(0)
        taken = {-2: len(source), -3: 2}.get(code, 1)
        sizes, source = source[:taken], source[taken:]
        if code in (0, -2):
            result += sizes
        elif code == -3:
            result.append(math.prod(sizes))
        elif code == -4:
            first, second, *pending = pending
            result += [
                sizes[0] // other if n == -1 else n
                for n, other in [(first, second), (second, first)]
            ]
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

    widths = [width] * directions + [units * directions] * directions * (layers - 1)
    weights = [[take(rows, inputs), take(rows, units)] for inputs in widths]
    return [[*pair, take(rows), take(rows)] for pair in weights]

"""MXNet's fused RNN operator."""

from collections.abc import Callable
from functools import partial

import jax
import jax.numpy as jnp
from jax import Array
from jax.nn import sigmoid

from uci_har.engines.shapes import unpack_rnn

State = tuple[Array, ...]
"""The hidden state, then the cell state if there is one; each (units, batch), which is faster."""


def rnn(
    x: Array, packed: Array, *starts: Array,
    state_size: int, num_layers: int, mode: str, bidirectional: bool = False,
    state_outputs: bool = False, p: float = 0.0, use_sequence_length: bool = False,
    projection_size: None = None, lstm_state_clip_min: None = None,
    lstm_state_clip_max: None = None, lstm_state_clip_nan: bool = False,
) -> list[Array]:  # fmt: skip
    """`x` is (steps, batch, channels). Returns every step's output, then the final states."""
    if p or use_sequence_length or projection_size or lstm_state_clip_min or lstm_state_clip_max:
        raise NotImplementedError
    directions = 2 if bidirectional else 1
    weights = unpack_rnn(packed, mode, x.shape[2], state_size, num_layers, directions)
    x, finals = x.transpose(0, 2, 1), []
    for layer in range(num_layers):
        outputs = []
        for backward in range(directions):
            index = layer * directions + backward
            start = tuple(jnp.broadcast_to(s[index].T, (state_size, x.shape[2])) for s in starts)
            final, output = _scan(_CELLS[mode], weights[index], start, x, bool(backward))
            outputs.append(output)
            finals.append(final)
        x = jnp.concatenate(outputs, axis=1)
    return [a.transpose(0, 2, 1) for a in (x, *map(jnp.stack, zip(*finals, strict=True)))]


def _scan(
    cell: Callable[[Array, Array, State], State],
    weights: list[Array],
    start: State,
    x: Array,
    reverse: bool,
) -> tuple[State, Array]:
    input_weight, hidden_weight, input_bias, hidden_bias = weights

    def step(state: State, inputs: Array) -> tuple[State, Array]:
        from_input = input_weight @ inputs + input_bias[:, None]
        state = cell(from_input, hidden_weight @ state[0] + hidden_bias[:, None], state)
        return state, state[0]

    return jax.lax.scan(step, start, x, reverse=reverse)


def _plain(activation: Callable[[Array], Array], x: Array, h: Array, state: State) -> State:
    return (activation(x + h),)


def _gru(x: Array, h: Array, state: State) -> State:
    (x_reset, x_update, x_new), (h_reset, h_update, h_new) = jnp.split(x, 3), jnp.split(h, 3)
    new = jnp.tanh(x_new + sigmoid(x_reset + h_reset) * h_new)
    return (new + sigmoid(x_update + h_update) * (state[0] - new),)


def _lstm(x: Array, h: Array, state: State) -> State:
    input_gate, forget_gate, candidate, output_gate = jnp.split(x + h, 4)
    cell = sigmoid(forget_gate) * state[1] + sigmoid(input_gate) * jnp.tanh(candidate)
    return sigmoid(output_gate) * jnp.tanh(cell), cell


_CELLS: dict[str, Callable[[Array, Array, State], State]] = {
    "rnn_tanh": partial(_plain, jnp.tanh),
    "rnn_relu": partial(_plain, jax.nn.relu),
    "gru": _gru,
    "lstm": _lstm,
}

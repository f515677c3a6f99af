"""MXNet's operators with weights or windows. They compute with channels last, which is faster."""

import itertools
import math
from collections.abc import Sequence
from functools import partial

import jax
import jax.numpy as jnp
from jax import Array


def fully_connected(
    x: Array, weight: Array, bias: Array | None = None, *,
    num_hidden: int, no_bias: bool = False, flatten: bool = True,
) -> Array:  # fmt: skip
    rows = x.reshape(-1, weight.shape[1])
    product = rows @ weight.T if bias is None else rows @ weight.T + bias
    return product if flatten else product.reshape(*x.shape[:-1], num_hidden)


def convolution(
    x: Array, weight: Array, bias: Array | None = None, *,
    kernel: Sequence[int], num_filter: int, stride: Sequence[int] = (), pad: Sequence[int] = (),
    dilate: Sequence[int] = (), num_group: int = 1, no_bias: bool = False, layout: str = "NC",
) -> Array:  # fmt: skip
    """One matrix product over gathered patches: inside a loop, `lax.conv` is 40 times slower."""
    if num_group != 1 or not layout.startswith("NC"):
        raise NotImplementedError
    patches = jnp.concatenate(_taps(x, kernel, stride, pad, dilate, 0.0), axis=-1)
    matrix = jnp.moveaxis(weight, 1, -1).reshape(num_filter, -1)
    return jnp.moveaxis(
        fully_connected(patches, matrix, bias, num_hidden=num_filter, flatten=False), -1, 1
    )


def pooling(
    x: Array, *, kernel: Sequence[int] = (), pool_type: str = "max", global_pool: bool = False,
    stride: Sequence[int] = (), pad: Sequence[int] = (), pooling_convention: str = "valid",
    count_include_pad: bool = True, layout: str = "NC",
) -> Array:  # fmt: skip
    usual = global_pool or (pooling_convention == "valid" and count_include_pad)
    if not (pool_type in ("max", "avg") and usual and layout.startswith("NC")):
        raise NotImplementedError
    pool = _first_maximum if pool_type == "max" else partial(jnp.mean, axis=0)
    if global_pool:
        taps = jnp.moveaxis(x.reshape(*x.shape[:2], -1), -1, 0)
        return pool(taps).reshape(x.shape[:2] + (1,) * (x.ndim - 2))
    filler = -jnp.inf if pool_type == "max" else 0.0
    return jnp.moveaxis(pool(jnp.stack(_taps(x, kernel, stride, pad, (), filler))), -1, 1)


def batch_norm(
    x: Array, gamma: Array, beta: Array, running_mean: Array, running_variance: Array, *,
    training: bool, axis: int = 1, eps: float = 1e-3, momentum: float = 0.9,
    fix_gamma: bool = True, use_global_stats: bool = False,
) -> tuple[Array, Array, Array]:  # fmt: skip
    """The result, and the next running mean and (biased) variance."""
    last = jnp.moveaxis(x, axis, -1)
    rows, mean, variance = last.reshape(-1, last.shape[-1]), running_mean, running_variance
    if training and not use_global_stats:
        mean = rows.mean(0)
        variance = jnp.square(rows - mean).mean(0)
    scale = jax.lax.rsqrt(variance + eps) * (1 if fix_gamma else gamma)
    return (
        jnp.moveaxis(((rows - mean) * scale + beta).reshape(last.shape), -1, axis),
        mean + momentum * (running_mean - mean),
        variance + momentum * (running_variance - variance),
    )


def _taps(
    x: Array, kernel: Sequence[int], stride: Sequence[int], pad: Sequence[int],
    dilate: Sequence[int], filler: float,
) -> list[Array]:  # fmt: skip
    """For each place in the kernel, the inputs that it meets: (batch, *positions, channels)."""
    stride, dilate = (steps or [1] * len(kernel) for steps in (stride, dilate))
    margins = [(0, 0), *((p, p) for p in pad or [0] * len(kernel)), (0, 0)]
    x = jnp.pad(jnp.moveaxis(x, 1, -1), margins, constant_values=filler)
    per_axis = [
        [slice(tap * gap, size - (length - 1 - tap) * gap, step) for tap in range(length)]
        for size, length, step, gap in zip(x.shape[1:-1], kernel, stride, dilate, strict=True)
    ]
    whole = slice(None)
    return [_strided(x, (whole, *window, whole)) for window in itertools.product(*per_axis)]


def _strided(x: Array, window: Sequence[slice]) -> Array:
    """x[window], which would compile to a slow gather if it has steps."""
    starts, ends, steps = zip(
        *(s.indices(n) for s, n in zip(window, x.shape, strict=True)), strict=True
    )
    return jax.lax.slice(x, starts, ends, steps)


@jax.custom_jvp
def _first_maximum(taps: Array) -> Array:
    return taps.max(0)


@_first_maximum.defjvp
def _(primals: tuple[Array], tangents: tuple[Array]) -> tuple[Array, Array]:
    """MXNet's pooling gives the whole gradient to the first of equal maxima."""
    (taps,), (tangent,) = primals, tangents
    best, place = taps.max(0), jax.lax.broadcasted_iota(jnp.float32, taps.shape, 0)
    first = jnp.where(taps == best, place, math.inf).min(0)
    return best, jnp.where(place == first, tangent, 0).sum(0)

"""Front ends: what happens to a raw row before a network sees it."""

from typing import Any

from uci_har._mxnet import gluon, nn
from uci_har.sensors.channels import ACCELERATION_AXES

NOISE_FLOOR = 1e-3
"""Below what a phone's sensors resolve, in g or rad/s. It keeps a silent sensor finite."""
TINY = 1e-5
"""A vector much shorter than this is rounding error, and has no direction."""
HALF_BAND = {-3: -1 / 32, -1: 9 / 32, 0: 16 / 32, 1: 9 / 32, 3: -1 / 32}
"""The taps, by lag, of a low-pass at a quarter of the rate."""
ANGLE_UNIT = 5
"""The sum of this many samples of 1 rad/s is a tenth of a radian: about the size of a sway."""
TYPICAL_LOG_SIZE = -1.5
"""Half the logarithm of a middling movement, 0.05 g. Taking it off centres the sizes."""
COMPRESSED_GAIN, COMPRESSED_KNEE = 3, 0.01
"""The gain brings a typical signal near 1. Below the knee, the root would magnify noise."""


class Front(gluon.HybridBlock):
    outputs = ("data",)

    def __init__(self) -> None:
        super().__init__(prefix="")


class Standardise(Front):
    """Centre and scale each column, by constants that are fitted on the training rows."""

    def __init__(self, width: int, rank: int) -> None:
        super().__init__()
        shape = (1,) * rank + (width,)
        self.centre = self.params.get("input_centre", grad_req="null", shape=shape, init="zeros")
        self.scale = self.params.get("input_scale", grad_req="null", shape=shape, init="ones")

    def hybrid_forward(self, F: Any, x: Any, centre: Any, scale: Any) -> Any:
        return F.broadcast_div(F.broadcast_sub(x, centre), scale)


class Embed(Front):
    def __init__(self, vocabulary: int, units: int) -> None:
        super().__init__()
        self.table = nn.Embedding(vocabulary, units, prefix="embedding_")

    def hybrid_forward(self, F: Any, tokens: Any) -> Any:
        return self.table(tokens)


class Frames(Front):
    """Put each channel's step-to-step change beside it, then join steps into frames of `width`.

    The changes are scaled to one size within each row. Frames shorten the sequence, which makes
    recurrent networks both faster and more accurate.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.width = width

    def hybrid_forward(self, F: Any, x: Any) -> Any:
        change = x - F.concat(_steps(x, 0, 1), _steps(x, 0, -1), dim=1)
        size = F.sqrt(change.square().mean(axis=1, keepdims=True) + NOISE_FLOOR**2)
        return F.concat(x, F.broadcast_div(change, size), dim=2).reshape((0, -1, self.width))


class Filter(Front):
    """For raw samples: a low-pass at 12.5 Hz, and the gyroscope's bias taken off.

    Above that, sensors and their mountings differ more than activities do.
    """

    def hybrid_forward(self, F: Any, x: Any) -> Any:
        reach = max(HALF_BAND)
        padded = F.concat(*[_steps(x, 0, 1)] * reach, x, *[_steps(x, -1, None)] * reach, dim=1)
        # Each term is the window shifted by `lag`. At the largest lag the end is None, not 0.
        terms = [
            weight * _steps(padded, reach + lag, lag - reach or None)
            for lag, weight in HALF_BAND.items()
        ]
        turning, acceleration = sum(terms[1:], terms[0]).split(2, axis=2)
        turning = F.broadcast_sub(turning, turning.mean(axis=1, keepdims=True))
        return F.concat(turning, acceleration, dim=2)


class Upright(Front):
    """Turn every sensor to the body's own axes, forward, sideways and up, however it was held."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.width = width

    def hybrid_forward(self, F: Any, x: Any) -> Any:
        acceleration = x.slice_axis(axis=2, begin=ACCELERATION_AXES.start, end=None)
        up = _unit(F, acceleration.mean(axis=1, keepdims=True))  # (batch, 1, 3)
        vertical = F.broadcast_mul(acceleration, up).sum(axis=2, keepdims=True)  # (batch, steps, 1)
        horizontal = acceleration - F.broadcast_mul(vertical, up)
        # In a gait, the body surges a quarter of a step out of phase with its bounce. So forward
        # is the horizontal direction that goes with the change in vertical acceleration.
        rise = _steps(vertical, 2, None) - _steps(vertical, 0, -2)
        forward = F.broadcast_mul(_steps(horizontal, 1, -1), rise).sum(axis=1, keepdims=True)
        forward = _unit(F, forward)
        axes = F.concat(forward, _cross(F, up, forward), up, dim=1)  # (batch, 3, 3)
        turned = F.batch_dot(x.reshape((0, -1, 3)), axes, transpose_b=True)
        return turned.reshape((0, -1, self.width))


def _steps(x: Any, begin: int, end: int | None) -> Any:
    return x.slice_axis(axis=1, begin=begin, end=end)


def _unit(F: Any, vector: Any) -> Any:
    return F.broadcast_div(vector, F.sqrt(vector.square().sum(axis=2, keepdims=True) + TINY**2))


def _cross(F: Any, a: Any, b: Any) -> Any:
    (ax, ay, az), (bx, by, bz) = a.split(3, axis=2), b.split(3, axis=2)
    return F.concat(ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx, dim=2)


class Motion(Front):
    """Separate the shape of each movement from its size, and both from gravity.

    Sitting and standing differ in sways a hundred times smaller than a stride. Scaled to one size,
    they get as much of the network as walking does.

    (batch, steps, 6) becomes (batch, steps / frame, 9 * frame + 6).
    """

    def __init__(self, frame: int) -> None:
        super().__init__()
        self.frame = frame

    def hybrid_forward(self, F: Any, x: Any) -> Any:
        turning, acceleration = x.swapaxes(1, 2).split(2, axis=1)  # (batch, 3, steps)
        angle = F.cumsum(turning, axis=2) / ANGLE_UNIT  # it brings out slow sway
        return self._describe(F, [turning, angle, acceleration], acceleration)

    def _describe(self, F: Any, vectors: list[Any], acceleration: Any) -> Any:
        """Frames of the vectors' shapes, each with their sizes and gravity beside it."""
        count, axes = len(vectors), F.concat(*vectors, dim=1)
        centred = F.broadcast_sub(axes, axes.mean(axis=2, keepdims=True)).reshape((0, count, -1))
        size = F.sqrt(centred.square().mean(axis=2, keepdims=True) + NOISE_FLOOR**2)
        shapes = F.broadcast_div(centred, size).reshape((0, 3 * count, -1, self.frame))
        frames = shapes.swapaxes(1, 2).reshape((0, 0, -1))
        gravity = acceleration.mean(axis=2, keepdims=True)
        context = F.concat(size.log() / 2 - TYPICAL_LOG_SIZE, gravity, dim=1)
        repeated = F.broadcast_like(context.swapaxes(1, 2), frames, lhs_axes=(1,), rhs_axes=(1,))
        return F.concat(frames, repeated, dim=2)


class SlowAndQuickMotion(Motion):
    """`Motion`, then the same with each sensor's step-to-step change in place of the angle.

    The angle brings out slow sway, and the changes quick tremor, so networks on the two err on
    different windows. A `Pair` on them scored more than three members on `Motion` alone.

    (batch, steps, 6) becomes (batch, steps / frame, (9 * frame + 6) + (12 * frame + 7)).
    """

    def hybrid_forward(self, F: Any, x: Any) -> Any:
        change = x - F.concat(_steps(x, 0, 1), _steps(x, 0, -1), dim=1)
        turning, acceleration = x.swapaxes(1, 2).split(2, axis=1)
        vectors = [turning, acceleration, *change.swapaxes(1, 2).split(2, axis=1)]
        slow, quick = super().hybrid_forward(F, x), self._describe(F, vectors, acceleration)
        return F.concat(slow, quick, dim=2)


class Compress(Front):
    """Keep the signals apart, and take a signed square root, so that faint sways count too."""

    def hybrid_forward(self, F: Any, x: Any) -> Any:
        return COMPRESSED_GAIN * x / F.sqrt(x.abs() + COMPRESSED_KNEE)


class Augment(Front):
    """For training alone: replay a window as another person, phone and moment might have given it.

    `Augmentation` draws the four random inputs.
    """

    inputs = ("data", "sample_indices", "movement_map", "posture_map", "offset")

    def hybrid_forward(
        self, F: Any, x: Any, sample_indices: Any, movement_map: Any, posture_map: Any, offset: Any
    ) -> Any:
        samples = x.reshape((-3, 0))  # (batch * steps, channels)
        row_starts = F.contrib.arange_like(sample_indices).slice_axis(axis=1, begin=0, end=1)
        x = F.take(samples, F.broadcast_add(row_starts, sample_indices))
        posture = x.mean(axis=1, keepdims=True)
        movement = F.batch_dot(F.broadcast_sub(x, posture), movement_map)
        return F.broadcast_add(movement, F.batch_dot(posture, posture_map) + offset)

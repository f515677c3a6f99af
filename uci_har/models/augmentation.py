"""How training varies a window of motion: the settings, and the draws that `Augment` applies."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from uci_har.data.spec import InputSpec, Schema
from uci_har.engines.graph import Arrays, Shape

ANY_ORIENTATION = 180
"""From this many degrees, `rotation` means any orientation, all equally likely."""
AXES = 3


@dataclass(frozen=True)
class Augmentation:
    """As another person, with another phone, might have given the window a moment later."""

    rotation: float = 12.0  # the standard deviation of the turn about each axis, in degrees
    flip: float = 0.0  # the share of windows that get a half turn about one axis
    gain: float = 0.03  # the accelerometer's largest error, as a share
    offset: float = 0.03  # and in g
    vigour: float = 0.15  # how much the movement is scaled: 0.15 is about 15%
    tempo: float = 0.15  # how much the window is sped up or slowed, likewise
    shift: bool = True  # whether the window is replayed from a random start
    drop_gyroscope: float = 0.1  # the share of windows that lose their gyroscope

    @property
    def covers_any_orientation(self) -> bool:
        return self.rotation >= ANY_ORIENTATION

    def for_a_pocket(self) -> Self:
        """A phone in a pocket turns further than one on a belt, and goes in any of four ways."""
        is_default = (self.rotation, self.flip) == (Augmentation.rotation, Augmentation.flip)
        return replace(self, rotation=20.0, flip=0.5) if is_default else self

    def draw(self, schema: Schema, windows: Shape, rng: np.random.Generator) -> Arrays:
        """The random inputs of `fronts.Augment`, for an array of windows of that shape."""
        indices = self._sample_indices(schema, windows, rng)
        return {"sample_indices": indices, **self.sensor_maps(schema, windows, rng)}

    def on_other_phones(
        self, x: np.ndarray, spec: InputSpec, phones: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """`x` as other phones would have measured it. `phones` numbers each window's, from 0."""
        maps = self.sensor_maps(spec, (phones.max() + 1,), rng)
        return x @ maps["posture_map"][phones] + maps["offset"][phones]

    def sensor_maps(self, spec: InputSpec, windows: Shape, rng: np.random.Generator) -> Arrays:
        """For each window, a phone that is turned, miscalibrated, and maybe lacks a gyroscope."""
        # Until the end, the windows are the last axis: NumPy is slow over an axis of three.
        count, width = math.prod(windows), len(spec.columns)
        turn = self._rotations(count, rng)  # (3, 3, count)
        if self.flip:
            half_turns = 2 * np.eye(AXES)[:, rng.integers(AXES, size=count)] - 1  # their diagonals
            turn *= np.where(rng.random(count) < self.flip, half_turns, 1)
        gain = 1 + self.gain * rng.uniform(-1, 1, (count, AXES)).T
        has_gyroscope = rng.random(count) >= self.drop_gyroscope
        vigour, gyroscope_vigour = rng.lognormal(0, self.vigour, (2, count, AXES)).swapaxes(1, 2)

        posture, movement = np.zeros((2, count, width, width), np.float32)
        offset = np.zeros((count, 1, width), np.float32)
        for first in range(0, width, AXES):
            axes, sensor = slice(first, first + AXES), spec.columns[first]
            measured = turn * (has_gyroscope if "gyro" in sensor else gain)
            scale = gyroscope_vigour if "gyro" in sensor else vigour
            posture[:, axes, axes] = np.moveaxis(measured, -1, 0)
            movement[:, axes, axes] = np.moveaxis(scale[:, None] * measured, -1, 0)
            if sensor.startswith("total_acc"):
                offset[..., axes] = self.offset * rng.uniform(-1, 1, (count, 1, AXES))
        maps = {"movement_map": movement, "posture_map": posture, "offset": offset}
        return {name: array.reshape(*windows, -1, width) for name, array in maps.items()}

    def _sample_indices(
        self, schema: Schema, windows: Shape, rng: np.random.Generator
    ) -> np.ndarray:
        """Which samples to replay: from any start, faster or slower, wrapping round."""
        length = schema.window
        latest_start, tempo = length if self.shift else 0, self.tempo
        if schema.per_step:  # labelled steps must stay in place
            latest_start, tempo = 0, 0
        start = rng.uniform(0, latest_start, (*windows, 1)).astype(np.float32)
        speed = np.exp(rng.uniform(-1, 1, (*windows, 1)) * tempo).astype(np.float32)
        indices = (start + speed * np.arange(length, dtype=np.float32)).astype(np.int32)
        indices -= indices // length * length  # NumPy's % is several times slower
        return indices.astype(np.float32)

    def _rotations(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """(3, 3, count) matrices. SciPy's Rotation takes longer to import than a small fit."""
        quaternion = rng.normal(size=(count, 4)).T.copy()
        if not self.covers_any_orientation:
            axis = quaternion[1:]
            length = np.linalg.norm(axis, axis=0)
            half_angle = np.radians(self.rotation) * length / 2
            quaternion = np.vstack([np.cos(half_angle), np.sin(half_angle) * axis / length])
        w, x, y, z = quaternion / np.linalg.norm(quaternion, axis=0)
        return np.array(
            [
                [1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w)],
                [2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w)],
                [2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y)],
            ]
        )

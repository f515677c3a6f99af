"""A graph's random inputs: dropout masks, and what `fronts.Disturb` does to phone signals."""

import numpy as np

from uci_har.data.dataset import Schema
from uci_har.engines.graph import Arrays, Graph
from uci_har.models.recipes import ANY_ORIENTATION, Recipe


def draw_noise(
    recipe: Recipe, schema: Schema, graph: Graph, steps: int, rng: np.random.Generator
) -> Arrays:
    """One epoch's worth. The first axis of each array is the step."""
    noise = {}
    for name, (shape, rate) in graph.masks.items():
        sizes = [size if size > 0 else -size * recipe.batch_size for size in shape]
        noise[name] = (rng.random((steps, *sizes), np.float32) >= rate) / np.float32(1 - rate)
    if schema.kind == "motion":
        windows = (steps, recipe.batch_size)
        noise["moments"] = _moments(recipe, schema, windows, rng)
        noise |= sensor_maps(recipe, schema.columns, windows, rng)
    return noise


def sensor_maps(
    recipe: Recipe, columns: tuple[str, ...], windows: tuple[int, ...], rng: np.random.Generator
) -> Arrays:
    """For each window, a phone that is turned, miscalibrated, and maybe lacks a gyroscope."""
    turn = _rotations(recipe.rotation, windows, rng)
    if recipe.flip:  # a half turn about one axis: the other ways to slide a phone into a pocket
        signs = 2 * np.eye(3)[rng.integers(3, size=windows)] - 1
        turn = turn * np.where(rng.random((*windows, 1)) < recipe.flip, signs, 1)[..., None, :]
    gain = 1 + recipe.gain * rng.uniform(-1, 1, (*windows, 1, 3))
    has_gyroscope = rng.random((*windows, 1, 1)) >= recipe.drop_gyroscope
    vigour = rng.lognormal(0, recipe.vigour, (2, *windows, 3, 1))

    posture, movement = np.zeros((2, *windows, len(columns), len(columns)), np.float32)
    offset = np.zeros((*windows, 1, len(columns)), np.float32)
    for start in range(0, len(columns), 3):
        axes, is_gyroscope = slice(start, start + 3), "gyro" in columns[start]
        posture[..., axes, axes] = turn * (has_gyroscope if is_gyroscope else gain)
        movement[..., axes, axes] = vigour[int(is_gyroscope)] * posture[..., axes, axes]
        if columns[start].startswith("total_acc"):
            offset[..., axes] = recipe.offset * rng.uniform(-1, 1, (*windows, 1, 3))
    return {"movement_map": movement, "posture_map": posture, "offset": offset}


def _moments(
    recipe: Recipe, schema: Schema, windows: tuple[int, int], rng: np.random.Generator
) -> np.ndarray:
    """Which of a window's samples to replay: from any start, faster or slower, wrapping round."""
    length, free = schema.shape[0], not schema.per_step  # labelled steps must stay in place
    start = rng.uniform(0, length * (free and recipe.shift), (*windows, 1)).astype(np.float32)
    speed = np.exp(rng.uniform(-1, 1, (*windows, 1)) * recipe.tempo * free).astype(np.float32)
    moments = (start + speed * np.arange(length, dtype=np.float32)).astype(np.int32)
    return np.resize(np.arange(length, dtype=np.float32), moments.max() + 1).take(moments)


def _rotations(degrees: float, windows: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    """(*windows, 3, 3) matrices, for a normal rotation vector of `degrees` an axis."""
    # From quaternions by hand, because SciPy's Rotation takes longer to import than a small fit.
    quaternion = rng.normal(size=(*windows, 4))
    if degrees < ANY_ORIENTATION:
        axis = quaternion[..., 1:]
        length = np.linalg.norm(axis, axis=-1, keepdims=True)
        half = np.radians(degrees) * length / 2
        quaternion = np.concatenate([np.cos(half), np.sin(half) * axis / length], -1)
    quaternion /= np.linalg.norm(quaternion, axis=-1, keepdims=True)
    cross = np.cross(np.eye(3), quaternion[..., None, 1:])
    return np.eye(3) + 2 * (quaternion[..., :1, None] * cross + cross @ cross)

"""How far a window lies from everything that a model was trained on.

A network is confident even about input it has never seen, and its hidden layers hide the
difference. Plain physical measures of the window keep it.
"""

import numpy as np

from uci_har.models.recipes import ANY_ORIENTATION, Recipe

NEIGHBOURS = 5
STILL = 0.03
"""In g or rad/s. Smaller movements count alike: there, phones differ more than activities do."""


def describe(x: np.ndarray, recipe: Recipe) -> np.ndarray:
    """(windows, measures). A step of 1 is a factor of e in the size of some movement."""
    if x.ndim == 2:
        return x  # the 66 features are such measures already
    parts = [measure(x[start : start + 512]) for start in range(0, len(x), 512)]
    return np.concatenate(parts)[:, : -3 if recipe.rotation >= ANY_ORIENTATION else None]


def gravity(x: np.ndarray) -> np.ndarray:
    """Each window's mean acceleration, (windows, 3)."""
    return np.full(x.shape[1], 1 / x.shape[1], np.float32) @ x[..., -3:]


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-6)


def distances(measures: np.ndarray, references: np.ndarray) -> np.ndarray:
    """The mean distance from each row of `measures` to its nearest references."""
    count, lengths, result = min(NEIGHBOURS, len(references)), np.square(references).sum(1), []
    for part in np.array_split(measures, 1 + len(measures) // 128):
        nearest = np.partition(lengths - 2 * part @ references.T, count - 1, axis=1)[:, :count]
        result.append(np.sqrt(np.abs(nearest + np.square(part).sum(1, keepdims=True))).mean(1))
    return np.concatenate(result)


def measure(x: np.ndarray) -> np.ndarray:
    """For each sensor, its vertical, horizontal and jerky movement; then gravity's size and way."""
    mean = gravity(x)
    size = np.linalg.norm(mean, axis=1, keepdims=True)
    up = mean / size.clip(0.5)  # without gravity, there is no way up
    powers = []
    for sensor in np.split(np.ascontiguousarray(x[..., -6:].swapaxes(1, 2)), 2, axis=1):
        movement = sensor - sensor.mean(2, keepdims=True)
        vertical = np.square(up[:, None] @ movement).mean((1, 2))
        change = (movement[..., 3:] - movement[..., :-3]) / 2  # over 60 ms, which any rate resolves
        whole, jerk = (3 * np.square(v).mean((1, 2)) for v in (movement, change))
        powers += [vertical, np.abs(whole - vertical), jerk]
    sizes = np.log(np.column_stack(powers) + STILL**2) / 2
    return np.hstack([sizes, 3 * np.log(size.clip(0.5)), 4 * up]).astype(np.float32)

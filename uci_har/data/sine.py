"""Generated sine waves, some with a flat stretch: a task whose evidence lies in one known place."""

from dataclasses import asdict, dataclass, field
from typing import Any, Self

import numpy as np

from uci_har.data.dataset import Dataset, Samples
from uci_har.data.spec import Schema
from uci_har.errors import HarError
from uci_har.settings import checked

MIN_COUNT = 20
MAX_VALUES = 1 << 28
AMPLITUDES, CYCLES = (1, 10), (2, 10)
"""The ranges of a wave's height, and of the number of its periods."""


@dataclass(frozen=True)
class Sine:
    count: int = 10_000
    length: int = 500
    flat_share: float = 0.5
    flat_length: list[int] = field(default_factory=lambda: [20, 100])
    flat_start: list[int] = field(default_factory=lambda: [0, 500])
    """Its range is cut short wherever the stretch would not fit."""

    @classmethod
    def with_settings(cls, settings: dict[str, Any]) -> Self:
        return cls(**checked(settings, asdict(cls()), "the sine generator"))

    def __post_init__(self) -> None:
        if any(len(r) != 2 or r[0] > r[1] for r in (self.flat_length, self.flat_start)):
            raise HarError("flat_length and flat_start should each be [least, most].")
        if not 2 <= self.flat_length[1] <= self.length - self.flat_start[0]:
            raise HarError(
                "the longest flat stretch does not fit: lower flat_length or flat_start."
            )
        if not (self.count >= MIN_COUNT and 0 < self.flat_share < 1):
            raise HarError(f"count should be at least {MIN_COUNT}, and flat_share between 0 and 1.")
        if self.count * self.length > MAX_VALUES:
            raise HarError(f"count × length should be at most {MAX_VALUES:,}.")

    def generate(self, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
        """The waves, and where each is flat; both (count, length)."""
        rng = np.random.default_rng(seed)
        shape, steps = (self.count, 1), np.arange(self.length)
        amplitude, cycles = rng.uniform(*AMPLITUDES, shape), rng.uniform(*CYCLES, shape)
        phase = rng.uniform(0, 1, shape)  # in periods
        span = rng.integers(min(self.flat_length), max(self.flat_length), shape, endpoint=True)
        latest = np.minimum(self.flat_start[1], self.length - span)
        start = rng.integers(self.flat_start[0], latest, endpoint=True)
        chosen = rng.permutation(self.count)[:, None] < round(self.flat_share * self.count)
        flat = chosen & (start <= steps) & (steps < start + span)
        turns = cycles * np.where(flat, start, steps) / self.length + phase
        return (amplitude * np.sin(2 * np.pi * turns)).astype(np.float32), flat

    def dataset(self, seed: int = 0) -> Dataset:
        """Split 70/10/20 into training, validation and test series."""
        waves, flat = self.generate(seed)
        rows = Samples(waves[..., None], flat.any(axis=1).astype(np.int32))
        schema = Schema((self.length, 1), ("value",), classes=("plain", "flat stretch"))
        cut = self.count * 8 // 10
        validation = np.arange(self.count * 7 // 10, cut)
        return Dataset(
            "sine (simulated)", schema, rows[:cut], rows[cut:], "70/10/20",
            simulated=True, validation=validation,
        )  # fmt: skip

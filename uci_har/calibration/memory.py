"""What carries over from one window of a stream to the next."""

import math

import numpy as np


class Memory:
    """Named values, read from one flat state and written to the next. A fresh state is zeros.

    Values lie in the order in which they are recalled. Without a state each is zeros, and the
    next state then shows how long one must be.
    """

    def __init__(self, state: np.ndarray | None = None) -> None:
        self._state, self._end = state, 0
        self._next: dict[str, np.ndarray] = {}
        self.is_fresh = 1 - self.recall("has begun", 1)  # 1 for the first window of a stream
        self.keep("has begun", np.ones(1))

    def recall(self, name: str, *shape: int) -> np.ndarray:
        """The value that was kept under this name a window ago."""
        start, self._end = self._end, self._end + math.prod(shape)
        flat = np.zeros(self._end) if self._state is None else self._state
        self._next[name] = flat[start : self._end].reshape(shape)
        return self._next[name]

    def keep(self, name: str, value: np.ndarray) -> np.ndarray:
        """Keep a new value for a name that was recalled, and return it."""
        self._next[name] = value.reshape(self._next[name].shape)
        return value

    def moved_towards(self, name: str, value: np.ndarray, share: np.ndarray) -> np.ndarray:
        """A running mean. With a `share` of 1/n, it is the mean of n values."""
        mean = self.recall(name, *value.shape)
        return self.keep(name, mean + share * (value - mean))

    def delayed(self, name: str, value: np.ndarray, windows: int) -> np.ndarray:
        """The value, whose first axis is 1, that was given so many windows ago. At first, zeros."""
        if not windows:
            return value
        queue = np.concatenate([self.recall(name, windows, *value.shape[1:]), value])
        self.keep(name, queue[1:])
        return queue[:1]

    def next_state(self) -> np.ndarray:
        return np.concatenate([value.reshape(-1) for value in self._next.values()])

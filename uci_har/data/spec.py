"""What a row of data is."""

import logging
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from uci_har.errors import HarError
from uci_har.sensors.channels import GYROSCOPE_AXES, MOTION, SENSORS, SIGNALS
from uci_har.sensors.clock import MIN_RATE
from uci_har.sensors.features import FEATURES, RATE, WINDOW

VIEWS = {
    "mean-std": "66 motion features",
    "features": "all 561 motion features",
    "signals": "windows of nine signals",
    "motion": "windows of the two raw sensors",
}
"""The forms in which a phone's motion can be presented."""
COMPUTED_COLUMNS = {
    "mean-std": FEATURES,
    "features": FEATURES,  # the other 495 cannot be recomputed
    "signals": SIGNALS,
    "motion": MOTION,
}
"""What each view comes to when it is made from a recording."""
SHORTEST_WINDOW = 8
"""Fewer samples show no movement, and are a plain sequence."""
LONGEST_WINDOW = 2048
HIGHEST_RATE = 200

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class InputSpec:
    """A row of a table, a sequence, tokens, motion features or a window of motion signals.

    Attributes:
        shape: of one row.
        columns: the names along the last axis, if they have any. They tell motion from the rest.
        vocabulary: for tokens, one more than the largest.
        sensors: what a recording needs to give such rows; none if it cannot give them.
        filtered: whether windows come through UCI HAR's filters. If not, the graph has its own.
        origin: what is taken off each column before it becomes float32, if one such as 1e9 ± 10
            would otherwise be rounded away.
        sample_rate: of the motion that the rows are made from, in Hz.
        feature_window: for motion features, how many samples they sum up.
    """

    shape: tuple[int, ...]
    columns: tuple[str, ...] = ()
    vocabulary: int = 0
    sensors: tuple[str, ...] = ()
    filtered: bool = True
    origin: tuple[float, ...] = ()
    sample_rate: float = RATE
    feature_window: int = WINDOW

    @cached_property
    def view(self) -> str | None:
        """Which of `VIEWS` the rows are, if they are motion."""
        if len(self.shape) == 2 and self.shape[0] >= SHORTEST_WINDOW:
            return {SIGNALS: "signals", MOTION: "motion"}.get(self.columns)
        if self.columns == FEATURES:
            return "mean-std"
        return "features" if set(FEATURES) <= set(self.columns) else None

    @property
    def is_tokens(self) -> bool:
        return self.vocabulary > 0

    @property
    def is_table(self) -> bool:
        return len(self.shape) == 1 and not self.is_tokens

    @property
    def is_motion_features(self) -> bool:
        return self.view in ("mean-std", "features")

    @property
    def is_motion_signals(self) -> bool:
        return self.view in ("signals", "motion")

    @property
    def window(self) -> int:
        """How many samples of a recording make a row."""
        return self.shape[0] if self.is_motion_signals else self.feature_window

    @property
    def duration(self) -> float:
        """Of a window, in seconds."""
        return self.window / self.sample_rate

    @property
    def stride(self) -> int:
        """Windows overlap by half."""
        return self.window // 2

    @property
    def rate(self) -> float | None:
        """Steps a second, where that is known."""
        return self.sample_rate if self.is_motion_signals else None

    def check_window_and_rate(self, name: str, window: int | None, rate: float | None) -> None:
        """Refuse a `window` or `rate` that these rows do not have. `name` is the data's."""
        if not self.view and (window or rate):
            raise HarError(f"`window` and `rate` apply to recordings of motion, not to {name}.")
        if (window or self.window, rate or self.sample_rate) != (self.window, self.sample_rate):
            raise HarError(
                f"{name} is already cut into windows of {self.window} samples at "
                f"{self.sample_rate:g} Hz. Another `window` or `rate` needs the recordings."
            )

    def without_gyroscope(self, x: np.ndarray) -> np.ndarray:
        """The rows as a recording with no gyroscope would give them, if one can."""
        if self.is_motion_signals and self.sensors != ("gyroscope",):
            x = x.copy()
            x[..., GYROSCOPE_AXES] = 0
        return x

    def description(self) -> dict[str, object]:
        """The input as an export's metadata describes it."""
        about: dict[str, object] = {
            "kind": self._kind,
            "shape": ["batch", *self.shape],
            "dtype": "float32",
            "columns": self.columns,
        }
        if self.is_motion_signals:
            about["rate_hz"] = self.sample_rate
            about["units"] = "g and rad/s"
            about["sign"] = "face up reads +1 g on z"
            about["sensors"] = self.sensors
        elif self.origin:
            about["subtract_first"] = self.origin
        return about

    @property
    def _kind(self) -> str:
        if self.is_motion_signals:
            return "motion"
        if self.is_tokens:
            return "tokens"
        return "features" if self.is_table else "sequence"

    def warn_of_origin(self) -> None:
        """For an export, whose graph begins after the origin has been taken off."""
        if self.origin:
            log.warning(
                "float32 cannot hold this model's rows. Subtract %s first.", list(self.origin)
            )

    def checked(self, x: np.ndarray) -> np.ndarray:
        """`x` as the float32 rows that a graph takes. NaN is refused: MXNet would turn it to 0."""
        try:
            with np.errstate(over="ignore"):
                if self.origin and np.shape(x)[1:] == self.shape:
                    x = np.asarray(x, np.float64) - self.origin
                x = np.asarray(x, np.float32)
        except (TypeError, ValueError) as error:
            raise HarError(f"the input is not an array of numbers: {error}") from error
        if x.shape[1:] != self.shape:
            expected = ", ".join(map(str, self.shape))
            raise HarError(f"expected input of shape (rows, {expected}), but got {x.shape}.")
        valid, fault = np.isfinite(x), "NaN or infinity"
        if self.is_tokens:
            valid = (x >= 0) & (x < self.vocabulary) & (x == np.floor(x))
            fault = f"a token that is not a whole number from 0 to {self.vocabulary - 1}"
        if not valid.all():
            raise HarError(f"row {np.argwhere(~valid)[0, 0]} of the input holds {fault}.")
        return x


@dataclass(frozen=True, kw_only=True)
class Schema(InputSpec):
    """What a row is, and its classes. With `per_step`, each step has its own label."""

    classes: tuple[str, ...]
    per_step: bool = False


def motion_schema(
    view: str, classes: tuple[str, ...], sensors: tuple[str, ...] = SENSORS, per_step: bool = False,
    window: int = WINDOW, rate: float = RATE,
) -> Schema:  # fmt: skip
    """The rows that a recording gives in one view."""
    columns = COMPUTED_COLUMNS[view]
    schema = Schema(
        (window, len(columns)), columns,
        sensors=sensors, sample_rate=rate, classes=classes, per_step=per_step,
    )  # fmt: skip
    if columns == FEATURES:
        return replace(schema, shape=(len(columns),), feature_window=window)
    return schema


def usual_window(rate: float) -> int:
    """About UCI HAR's 2.56 s, in a number of samples that divides into frames and halves."""
    return SHORTEST_WINDOW * round(WINDOW / RATE * rate / SHORTEST_WINDOW)


def check_window(window: int | None, rate: float | None) -> None:
    if rate is not None and not MIN_RATE <= rate <= HIGHEST_RATE:
        raise HarError(f"rate should be from {MIN_RATE} to {HIGHEST_RATE} Hz, not {rate:g}.")
    if window is not None and window not in range(SHORTEST_WINDOW, LONGEST_WINDOW + 1):
        raise HarError(
            f"window should be from {SHORTEST_WINDOW} to {LONGEST_WINDOW:,} samples, not {window}."
        )

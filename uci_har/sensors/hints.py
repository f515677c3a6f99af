"""What a user can say about a file that does not say it itself."""

from collections.abc import Sequence
from dataclasses import dataclass

from uci_har.errors import HarError


@dataclass(frozen=True)
class Hints:
    """What a file does not say.

    Attributes:
        columns: a name for each column in order, in place of any header; "" skips one.
        units: of acceleration: g, m/s² or mg.
        gyro_units: rad/s or deg/s.
        rate: samples a second, for a file without times.
        apple_sign: acceleration is negated, as iOS reports it.
        layout: what each level of a training folder names, such as "activity/person".
    """

    columns: Sequence[str] = ()
    units: str | None = None
    gyro_units: str | None = None
    rate: float | None = None
    apple_sign: bool = False
    layout: str | None = None

    def __post_init__(self) -> None:
        if self.rate is not None and not 0 < self.rate < 1e6:
            raise HarError(
                f"the rate should be a positive number of samples a second, not {self.rate}."
            )

"""What a user can say about a file that does not say it itself."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

from uci_har.errors import HarError

TIME_UNITS = {"s": 1.0, "cs": 1e-2, "ms": 1e-3, "us": 1e-6, "µs": 1e-6, "ns": 1e-9, "min": 60.0}
MAX_RATE = 1e6


@dataclass(frozen=True)
class Hints:
    """What a file does not say.

    Attributes:
        columns: a name for each column in order, in place of any header; "" skips one.
        units: of acceleration: g, m/s² or mg; or raw counts, as in "16384/g".
        gyro_units: rad/s or deg/s; or raw counts, as in "131/dps".
        rate: samples a second, for a file without times.
        apple_sign: whether acceleration is negated, as iOS reports it. By default the app decides.
        layout: what each level of a training folder names, such as "activity/person".
        label, subject: the names of the columns that hold the activity and the person.
        time_unit: of a time column of numbers: s, cs, ms, us, ns, min, or a number of seconds.
        date_order: "dmy" or "mdy", for dates such as 01/02/2024.
    """

    columns: Sequence[str] = ()
    units: str | None = None
    gyro_units: str | None = None
    rate: float | None = None
    apple_sign: bool | None = None
    layout: str | None = None
    label: str | None = None
    subject: str | None = None
    time_unit: str | float | None = None
    date_order: str | None = None

    def __post_init__(self) -> None:
        if self.rate is not None and not 0 < self.rate < MAX_RATE:
            raise HarError(
                f"the rate should be a positive number of samples a second, not {self.rate}."
            )
        if self.tick is not None and not 0 < self.tick < math.inf:
            raise HarError(
                f"the time unit should be {', '.join(TIME_UNITS)} or a positive number of "
                f"seconds, not {self.time_unit!r}."
            )
        if self.label and self.label.casefold() == (self.subject or "").casefold():
            raise HarError("`--label` and `--subject` name the same column.")
        if self.date_order not in (None, "dmy", "mdy"):
            raise HarError(f"the date order should be dmy or mdy, not {self.date_order!r}.")

    @classmethod
    def among(cls, options: Mapping[str, Any]) -> Self:
        """From those of `options` that are hints."""
        names = {field.name for field in fields(cls)}
        return cls(**{name: value for name, value in options.items() if name in names})

    @property
    def tick(self) -> float | None:
        """`time_unit` in seconds."""
        if self.time_unit is None:
            return None
        try:
            return TIME_UNITS.get(str(self.time_unit)) or float(self.time_unit)
        except ValueError:
            return math.nan

"""What an app's export says beside its samples. The rest may identify the phone."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Self
from zoneinfo import ZoneInfo

import pandas as pd

from uci_har.errors import HarError
from uci_har.sensors.files import Bundle

Note = dict[str, list[str]]
"""Some columns of a file, by name."""


@dataclass(frozen=True)
class Metadata:
    """Sensor Logger's platform, settings and time zone; phyphox's start and pauses."""

    platform: str = ""
    standardised: bool = False
    zone: str = ""
    pauses: tuple[float, ...] = ()  # phyphox stops its clock, so a pause leaves no gap
    starts: tuple[str, ...] = ()

    @classmethod
    def of(cls, bundle: Bundle) -> Self:
        settings = _notes(
            bundle, ("metadata",), "platform", "standardisation", "recording timezone"
        )
        history = _notes(
            bundle, ("time", "metadata time"), "event", "experiment time", "system time text"
        )

        def setting(column: str) -> str:
            return next((cell.strip() for (cell,) in _cells(settings, column)), "")

        def events(kind: str, column: str) -> tuple[str, ...]:
            rows = _cells(history, "event", column)
            return tuple(cell for event, cell in rows if event.upper() == kind)

        try:
            pauses = [float(time.replace(",", ".")) for time in events("PAUSE", "experiment time")]
        except ValueError as error:
            raise HarError(f"{bundle.path}: its list of pauses is damaged ({error}).") from error
        return cls(
            platform=setting("platform").lower(),
            standardised=setting("standardisation").lower() == "true",
            zone=setting("recording timezone"),
            pauses=tuple(pauses),
            starts=events("START", "system time text"),
        )

    def negates(self, default: bool) -> bool:
        """Sensor Logger passes iOS's sign on unless it is set to standardise."""
        if not self.platform:
            return default
        return self.platform == "ios" and not self.standardised

    def start(self, stamped: datetime | None, first_stamp: float) -> datetime | None:
        """The first sample's time on the phone's own clock, where that is known."""
        with suppress(ValueError, KeyError, OSError, OverflowError):  # an unknown zone or form
            if stamped and stamped.tzinfo and self.zone:
                return stamped.astimezone(ZoneInfo(self.zone))
            if not stamped and len(self.starts) == 1:  # after a pause, every time would be early
                began = datetime.fromisoformat(self.starts[0].replace(" UTC", ""))
                return began + timedelta(seconds=first_stamp)
        return stamped


def _notes(bundle: Bundle, stems: tuple[str, ...], *columns: str) -> list[Note]:
    """Of each file with such a name, just those of `columns` that it has."""
    notes = []
    for table in (file.table(columns) for file in bundle.notes if file.stem in stems):
        header = [name.lower() for name in table.header]
        if places := {column: header.index(column) for column in columns if column in header}:
            chunks = list(table.chunks(text=places.values()))
            notes.append({name: _texts(chunks, place) for name, place in places.items()})
    return notes


def _texts(chunks: list[pd.DataFrame], column: int) -> list[str]:
    return ["" if pd.isna(cell) else cell for chunk in chunks for cell in chunk[column]]


def _cells(notes: list[Note], *columns: str) -> list[tuple[str, ...]]:
    """The rows of the first note that has all these columns."""
    for note in notes:
        if set(columns) <= set(note):
            return list(zip(*(note[column] for column in columns), strict=True))
    return []

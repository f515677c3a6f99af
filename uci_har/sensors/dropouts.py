"""Rows of zeros from a sensor that has stopped working.

Only a sensor that feels gravity shows this. A gyroscope at rest may well read exactly zero, and so
may acceleration without gravity.
"""

import numpy as np

from uci_har.errors import HarError
from uci_har.sensors.clock import sample_rate
from uci_har.sensors.columns import rows_in_words
from uci_har.sensors.features import RATE, WINDOW
from uci_har.sensors.formats import GYROSCOPE, LINEAR
from uci_har.sensors.hints import Hints
from uci_har.sensors.long_arrays import piecewise
from uci_har.sensors.streams import Stream
from uci_har.sensors.units import units_of


def without_dropouts(name: str, streams: dict[str, Stream], hints: Hints) -> dict[str, Stream]:
    """Drops the zeros of the first sensor whose other rows have gravity. Many make a gap."""
    zeros = {
        role: piecewise(_are_zeros, stream.values)
        for role, stream in streams.items()
        if role not in (LINEAR, GYROSCOPE) and len(stream.seconds) > 1
    }
    if not any(mask.any() for mask in zeros.values()):
        return streams
    working = [role for role in zeros if not _is_dead(streams[role], zeros[role])]
    if not working:
        role, mask = next(iter(zeros.items()))
        raise HarError(
            f"{name}: the {role} gave only zeros in {np.count_nonzero(mask):,} of its "
            f"{len(mask):,} rows, which leaves too little to label. Check the sensor."
        )
    for role in working:
        rest = _without(streams[role], zeros[role], role)
        if units_of({role: rest}, hints, name)[role].has_gravity:
            return streams | {role: rest}
    return streams


def _are_zeros(values: np.ndarray) -> np.ndarray:
    x, y, z = (values == 0).T
    return x & y & z


def _is_dead(stream: Stream, zeros: np.ndarray) -> bool:
    """Whether most rows are zeros, and the others would not fill a window."""
    others = int(np.count_nonzero(~zeros))
    return 2 * others < len(zeros) and others / sample_rate(stream.seconds) < WINDOW / RATE


def _without(stream: Stream, zeros: np.ndarray, role: str) -> Stream:
    """The first row always stays, because the recording's times are counted from it."""
    kept = np.append(True, ~zeros[1:])
    if kept.all():
        return stream
    count = int(np.count_nonzero(zeros))
    first = stream.seconds[zeros.argmax()] - stream.seconds[0]
    dead_seconds = count / sample_rate(stream.seconds)
    remark = (
        f"{rows_in_words(count)} dropped where the {role} gave only zeros "
        f"({dead_seconds:.2f} s, the first at {first:.2f} s)"
    )
    return stream._replace(
        seconds=stream.seconds[kept],
        values=stream.values[kept],
        remarks=(*stream.remarks, remark),
        dead_seconds=dead_seconds,
    )

"""Labels for samples as they arrive."""

from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from uci_har.data.windows import require_sensors
from uci_har.engines.engine import Engine
from uci_har.errors import HarError
from uci_har.inference.answers import needed_sensors
from uci_har.inference.feed import NAME, CompletedWindow, Feed
from uci_har.inference.model import Model
from uci_har.inference.modelfile import PRETRAINED, as_model
from uci_har.inference.recogniser import Recogniser
from uci_har.inference.timeline import Segment
from uci_har.sensors.hints import Hints

BAD_SAMPLE = "each sample needs a finite time, and three finite values for each sensor."


class Live:
    """Push samples in, and get a label every half window. Each depends on earlier samples alone.

    Attributes:
        steps: how many have been counted so far.
    """

    def __init__(
        self,
        model: Model | str | Path = PRETRAINED,
        hints: Hints | None = None,
        engine: str | Engine = "auto",
    ) -> None:
        model = as_model(model)
        self.steps = 0
        self._needed_sensors = needed_sensors(model)
        self._recogniser = Recogniser.of(model)
        self._state = self._recogniser.first_state()
        self._run = self._recogniser.runner(engine)
        self._feed = Feed(model.schema, hints or Hints())

    def push(
        self, seconds: ArrayLike, acceleration: ArrayLike, gyroscope: ArrayLike | None = None
    ) -> list[Segment]:
        """Add one sample or several, and return the windows that they complete.

        Args:
            seconds: a time, or (samples,), in s, ms, µs or ns. A sample that is earlier than the
                last is ignored.
            acceleration: (3,) or (samples, 3), with gravity, in g or m/s².
            gyroscope: the same shape, in rad/s unless the hints say otherwise.
        """
        times = np.array(seconds, float, ndmin=1)
        given = [acceleration] if gyroscope is None else [acceleration, gyroscope]
        sensors = [np.array(values, np.float32, ndmin=2) for values in given]
        if any(values.shape != (*times.shape, 3) for values in sensors):
            raise HarError(BAD_SAMPLE)
        rows = np.concatenate(sensors, axis=1)
        if not (np.isfinite(times).all() and np.isfinite(rows).all()):
            raise HarError(BAD_SAMPLE)
        samples = zip(times.tolist(), rows, strict=True)
        return [self._label(due) for time, row in samples for due in self._feed.push(time, row)]

    def _label(self, due: CompletedWindow) -> Segment:
        model = self._recogniser.model
        require_sensors(NAME, due.sensors, self._needed_sensors)
        state = self._state if due.follows_on else self._recogniser.first_state()
        answer = self._run(samples=due.samples, state=state)
        self._state = answer["next_state"]
        self.steps += int(answer["steps"][0])
        activity = model.possible_answers[int(answer["activity"][0])]
        end = due.start + model.schema.duration
        return Segment(due.start, end, activity, float(answer["probability"][0]))

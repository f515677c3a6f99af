"""The whole recogniser as one graph: a window of raw samples and a state in, an answer out.

`Live` runs it, and it is what ONNX and C hold. It sees nothing later than its window.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, reduce
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np

from uci_har.calibration.calibration import Evidence
from uci_har.calibration.memory import Memory
from uci_har.data.filters import filtered_signals, gravity_filter
from uci_har.data.spec import InputSpec
from uci_har.data.windows import feature_rows
from uci_har.engines.engine import Engine, Predictor
from uci_har.engines.graph import Arrays, Graph, Shape
from uci_har.engines.symbols import Tape
from uci_har.inference.answers import needed_sensors, per_window
from uci_har.inference.model import Model
from uci_har.inference.steps import knows_a_gait, stepping, steps_from_past
from uci_har.sensors.channels import ACCELERATION_AXES
from uci_har.sensors.resampling import Grid, low_pass
from uci_har.sensors.units import MOST_LASTING

COLUMNS = ("acc_x", "acc_y", "acc_z", "gyro_x", "gyro_y", "gyro_z")
"""Of `samples`, in g and rad/s. A device with no gyroscope gives zeros for it."""
ACCELERATION_COLUMNS, GYROSCOPE_COLUMNS = slice(0, 3), slice(3, 6)
LARGEST_SAMPLE = 1000
"""Far beyond any sensor's range, in either unit. A window with a larger value is `unknown`."""
HIDDEN_GRAVITY = 0.3
"""In g. The mean of acceleration that lacks gravity stays below this."""
FILTER_BLOCKS = 2
"""The gravity filter takes a stride in so many blocks. Its matrix grows as a block's square."""
Network = Callable[[np.ndarray], np.ndarray]
"""From one row to its probabilities, each with a first axis of 1."""


@dataclass(frozen=True, eq=False)
class Recogniser:
    """Its inputs are `samples` and `state`, and its outputs those of `recognise`.

    Each window begins `model.schema.stride` samples after the last, and the first state is zeros.
    """

    model: Model
    graph: Graph
    weights: Arrays
    inputs: dict[str, Shape]

    @classmethod
    def of(cls, model: Model) -> Self:
        needed_sensors(model)
        schema, tape = model.schema, Tape()
        steps = schema.shape[:1] if schema.per_step else ()
        answer_shape = (1, *steps, len(schema.classes))

        # A trial on arrays shows how much is remembered.
        samples = np.ones((schema.window, len(COLUMNS)))
        trial = recognise(samples, Memory(), model, lambda row: np.ones(answer_shape))
        inputs = {"samples": samples.shape, "state": trial["next_state"].shape}

        graph = model.graph.only("probabilities")
        network = partial(tape.splice, graph, model.weights, result=answer_shape)
        samples, state = (tape.input(name, shape) for name, shape in inputs.items())
        outputs = recognise(samples, Memory(state), model, network)
        return cls(model, tape.graph(outputs), tape.weights, inputs)

    def runner(self, engine: str | Engine = "auto") -> Predictor:
        """A function that runs the graph. For one window at a time, compiling would not pay."""
        return self.model.engine(engine, prefer="mxnet").predictor(self.graph, self.weights)

    def first_state(self) -> np.ndarray:
        return np.zeros(self.inputs["state"], np.float32)


class _Sensor(NamedTuple):
    values: np.ndarray  # (window, 3), with 0 for any that is no number
    is_sound: np.ndarray  # whether every value is finite and within range
    is_there: np.ndarray  # whether any value is not 0

    @classmethod
    def of(cls, samples: np.ndarray) -> Self:
        is_number = np.abs(samples) < LARGEST_SAMPLE  # which NaN is not
        values = np.where(is_number, samples, 0)
        return cls(values, is_number.all(), np.abs(values).max() > 0)


def recognise(samples: np.ndarray, memory: Memory, model: Model, network: Network) -> Arrays:
    """The answer for (window, 6) samples.

    A window that lacks a sensor which the model needs, or has a faulty value in one that it reads,
    is `unknown`, and the recogniser then starts again from nothing.
    """
    spec, unknown = model.schema, len(model.possible_answers) - 1
    acceleration = _Sensor.of(samples[:, ACCELERATION_COLUMNS])
    gyroscope = _Sensor.of(samples[:, GYROSCOPE_COLUMNS])
    lasting = np.linalg.norm(acceleration.values.mean(axis=0), axis=0)
    is_in_g = lasting < MOST_LASTING
    has: dict[str, Any] = {"acceleration": acceleration.is_there, "gyroscope": gyroscope.is_there}
    has["gravity"] = is_in_g & (lasting > HIDDEN_GRAVITY)
    is_sound = {"acceleration": acceleration.is_sound & is_in_g, "gyroscope": gyroscope.is_sound}
    conditions = [has[sensor] for sensor in needed_sensors(model)]
    conditions += [is_sound[sensor] for sensor in is_sound if sensor in spec.sensors]
    is_broken = ~reduce(np.bitwise_and, conditions)

    samples = _low_passed(np.hstack([gyroscope.values, acceleration.values]), spec)
    row = _row(samples, spec, memory)
    probabilities = per_window(network(row), model)
    evidence = Evidence(row, probabilities, np.zeros(1), has["gyroscope"])
    number, probability = model.calibration.answer_from_past(evidence, model.classes, memory)

    steps = np.zeros(1)
    if knows_a_gait(model):
        is_stepping = stepping(number, probabilities, model) & has["gravity"]
        steps = steps_from_past(samples[:, ACCELERATION_AXES], is_stepping, spec, memory)

    number = np.where(is_broken, unknown, number)
    return {
        "activity": number,
        "probability": np.where(is_broken, 0, probability),
        "unknown": number == unknown,
        "steps": np.where(is_broken, 0, steps),
        "probabilities": np.where(is_broken, 0, probabilities),
        "next_state": np.where(is_broken, 0, memory.next_state()),
    }


def _low_passed(samples: np.ndarray, spec: InputSpec) -> np.ndarray:
    """As a recording is when it is read. The window's first and last samples hold beyond it."""
    taps = low_pass(Grid.of_model(spec.sample_rate))
    reach = len(taps) // 2
    padded = np.vstack([samples[:1]] * reach + [samples] + [samples[-1:]] * reach)
    terms = (tap * padded[lag : lag + len(samples)] for lag, tap in enumerate(taps))
    return reduce(np.add, terms)  # one at a time, which spares a device's memory


def _row(samples: np.ndarray, spec: InputSpec, memory: Memory) -> np.ndarray:
    """The window as the network takes it, with a first axis of 1."""
    if spec.filtered:
        samples = filtered_signals(samples, spec, partial(_slow_part, spec, memory))
    if spec.is_motion_signals:
        return samples[None]
    return feature_rows(np.vstack([samples, samples[-1:]])[None], spec)


def _slow_part(spec: InputSpec, memory: Memory, signal: np.ndarray, sensor: str) -> np.ndarray:
    """The gravity filter over a window. It keeps its state at the start of the next one."""
    at_rest = np.eye(3, 1) * signal.mean(axis=0)  # as if the first window's mean had always held
    state = np.where(memory.is_fresh, at_rest, memory.recall(f"slow {sensor}", 3, 3))
    edges = [*np.linspace(0, spec.stride, FILTER_BLOCKS, endpoint=False, dtype=int)]
    edges += [*np.linspace(spec.stride, spec.window, FILTER_BLOCKS + 1, dtype=int)]
    parts = []
    for start, end in pairwise(edges):
        slow, state = gravity_filter(spec.sample_rate, end - start).run(signal[start:end], state)
        parts.append(slow)
        if end == spec.stride:
            memory.keep(f"slow {sensor}", state)
    return np.vstack(parts)

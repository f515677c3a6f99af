"""Steps and cadence, where a model has found walking, stairs or jogging."""

import math
import re
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from uci_har.calibration.memory import Memory
from uci_har.data.spec import InputSpec
from uci_har.inference.model import Model
from uci_har.inference.step_counter import CONTEXT_FRAMES, HOP_FRAMES, StepCounter
from uci_har.metrics import bounds
from uci_har.sensors.channels import ACCELERATION_AXES
from uci_har.sensors.features import RATE
from uci_har.sensors.long_arrays import slices
from uci_har.sensors.recording import Recording

COUNTER = StepCounter(RATE)
CHUNK = 512
"""Windows at a time, to stay in the processor's cache."""
LEAST_LIKENESS = 0.3
"""The least unsmoothed probability of a gait at which a window's steps count. Smoothing labels a
pause as the walk around it, and leaving such windows out halves the error on the training walks."""
GAIT_WORDS = re.compile(r"(walk|jog|hik)\w*|runs?|running|(up|down)?stairs?")
NEGATIONS = {"no", "non", "not"}
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")  # in snake_case, CamelCase or CAPITALS


class Steps(NamedTuple):
    """One value for each window, from its own share of the time."""

    counts: np.ndarray  # whole numbers, which sum to the total
    cadences: np.ndarray  # steps a minute while stepping; NaN where there is none


def is_gait(activity: str) -> bool:
    """Whether a class's name says that it is walking, stairs or jogging."""
    words = [word.lower() for word in _WORD.findall(activity)]
    return any(map(GAIT_WORDS.fullmatch, words)) and NEGATIONS.isdisjoint(words)


def knows_a_gait(model: Model) -> bool:
    return any(map(is_gait, model.classes))


def stepping(numbers: np.ndarray, unsmoothed: np.ndarray, model: Model) -> np.ndarray:
    """The windows whose answer is a gait, and that look somewhat like one on their own too.

    `numbers` are among the model's possible answers.
    """
    gait_answers = np.flatnonzero([is_gait(name) for name in model.possible_answers])
    gait_classes = np.array([is_gait(name) for name in model.classes])
    looks_like_one = unsmoothed[:, gait_classes].sum(axis=1) > LEAST_LIKENESS
    return (numbers[:, None] == gait_answers).any(axis=1) & looks_like_one


def count_steps(
    recording: Recording, starts: np.ndarray, stretches: np.ndarray, in_gait: np.ndarray
) -> Steps:
    """The steps of each window that is `in_gait`.

    Args:
        starts: where each window's share of the time begins, in seconds. It ends where the next
            begins; the last of a stretch also takes the samples that were too few for a window.
        stretches: which stretch of the recording each window lies in.
    """
    steps, seconds_stepping = np.zeros(len(starts)), np.zeros(len(starts))
    for first, last in bounds(stretches):
        start, samples = recording.stretches[stretches[first]]
        edges = np.append(np.rint((starts[first:last] - start) * RATE), len(samples)).astype(int)
        for part in slices(last - first, CHUNK):
            rows = slice(first + part.start, first + part.stop)
            if in_gait[rows].any():
                own_edges = edges[part.start : part.stop + 1]
                steps[rows], seconds_stepping[rows] = _between(samples, own_edges, in_gait[rows])
    # Rounding the running total carries each fraction of a step into the next window.
    counts = np.diff(np.rint(steps.cumsum()), prepend=0).astype(int)
    return Steps(counts, 60 * steps / np.where(seconds_stepping > 0, seconds_stepping, np.nan))


def _between(
    samples: np.ndarray, edges: np.ndarray, in_gait: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The steps, and the seconds of stepping, between each two `edges` of a stretch's samples."""
    # The hops lie where they would in the whole stretch, and each has its whole context.
    begin = max(0, (edges[0] - COUNTER.context) // COUNTER.hop * COUNTER.hop)
    acceleration = samples[begin : edges[-1] + COUNTER.context, ACCELERATION_AXES]
    edges, wanted = edges - begin, np.zeros(len(acceleration), bool)
    wanted[edges[0] : edges[-1]] = np.repeat(in_gait, np.diff(edges))
    per_sample = steps_per_sample(acceleration, wanted)
    steps, stepping = (np.add.reduceat(each, edges[:-1]) for each in (per_sample, per_sample > 0))
    return steps, stepping / RATE


def steps_per_sample(acceleration: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """The fraction of a step in each of (samples, 3), or 0 where it is not `wanted`."""
    hop, margin, filler = COUNTER.hop, COUNTER.margin, -len(acceleration) % COUNTER.hop
    # Mirrored, so that a walk which is cut off by the recording's end is counted up to it.
    axes = np.pad(acceleration.T.copy(), [(0, 0), (margin, filler + margin)], "reflect")
    frames = COUNTER.frames(np.vstack([axes, np.linalg.norm(axes, axis=0)]))
    contexts = sliding_window_view(frames, CONTEXT_FRAMES, axis=1)[:, ::HOP_FRAMES].swapaxes(0, 1)
    is_needed = np.append(wanted, np.zeros(filler, bool)).reshape(-1, hop).any(axis=1)

    rates, needed = np.zeros((len(contexts), HOP_FRAMES)), contexts[is_needed]
    rates[is_needed] = COUNTER.rates_of_frames(needed[:, :3], needed[:, 3])
    return np.where(wanted, (rates / RATE).repeat(COUNTER.frame)[: len(wanted)], 0)


def steps_from_past(
    acceleration: np.ndarray, is_stepping: np.ndarray, spec: InputSpec, memory: Memory
) -> np.ndarray:
    """The whole steps that the latest window of a stream adds, from its (window, 3).

    The counter looks about two seconds to each side, so these steps were taken that long ago.
    """
    counter = StepCounter(spec.sample_rate)
    hops = math.ceil(spec.stride / counter.hop)  # which it takes to cover the new samples
    spacing = spec.stride // hops
    history = _with_past(acceleration, counter.context + (hops - 1) * spacing, spec.stride, memory)
    ends = len(history) - spacing * np.arange(hops)
    contexts = [history[end - counter.context : end].swapaxes(0, 1)[None] for end in ends]
    step_rate = np.hstack([counter.step_rates(context) for context in contexts]).mean(axis=1)

    lag = counter.margin - (spec.window - spec.stride) / 2  # samples, behind the window's middle
    windows_ago = max(0, round(lag / spec.stride))
    was_stepping = memory.delayed("stepping", is_stepping, windows_ago)
    taken = np.where(was_stepping, step_rate, 0) * (spec.stride / spec.sample_rate)
    steps = memory.recall("part of a step", 1) + taken
    whole = np.floor(steps + 0.5)
    memory.keep("part of a step", steps - whole)
    return whole


def _with_past(window: np.ndarray, length: int, stride: int, memory: Memory) -> np.ndarray:
    """The window, after enough earlier samples to make `length`. At first they are its mean."""
    if (earlier := length - len(window)) <= 0:
        return window
    past = np.where(memory.is_fresh, window.mean(axis=0), memory.recall("acceleration", earlier, 3))
    history = np.vstack([past, window])
    memory.keep("acceleration", history[stride : stride + earlier])
    return history

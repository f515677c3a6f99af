"""The step counter, on simulated gaits whose steps are known."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from uci_har.inference.steps import count_steps, is_gait, steps_per_sample
from uci_har.sensors.recording import Recording, Stretch

# The size in g of the vertical movement at 1, 2, 3 and 4 times a stride, and of the swing.
PLACEMENTS = {
    "waist": ((0.02, 0.25, 0.02, 0.08), 0.05),
    "pocket": ((0.30, 0.25, 0.28, 0.15), 0.40),  # a step is only the third strongest rhythm
    "wrist": ((0.18, 0.12, 0.03, 0.04), 0.30),
}


def gait(steps, cadence, placement="waist", size=1):
    """(samples, 3). The pace wanders by 5%."""
    progress = np.linspace(0, 1, round(50 * 60 * steps / cadence), endpoint=False)
    strides = steps / 2 * (progress + 0.05 * np.sin(4 * np.pi * progress) / (4 * np.pi))
    harmonics, swing = PLACEMENTS[placement]
    bounce = sum(a * np.sin(2 * np.pi * k * strides + k) for k, a in enumerate(harmonics, 1))
    return np.column_stack([swing * np.cos(2 * np.pi * strides), 0 * bounce, 1 + size * bounce])


def rest(seconds):
    return np.random.default_rng(0).normal([0, 0, 1], 0.01, (50 * seconds, 3))


def counted(acceleration):
    everywhere = np.ones(len(acceleration), bool)
    return steps_per_sample(acceleration.astype(np.float32), everywhere).sum()


@pytest.mark.parametrize("placement", PLACEMENTS)
@pytest.mark.parametrize(("cadence", "size"), [(85, 0.6), (110, 1), (135, 1.3), (170, 3)])
def test_slow_walks_and_jogs_are_counted_wherever_the_device_is(placement, cadence, size):
    error = 6 if (cadence, placement) == (170, "wrist") else 3  # some strides pass for steps
    assert counted(gait(100, cadence, placement, size)) == pytest.approx(100, abs=error)


def test_the_way_up_changes_nothing():
    walk = gait(100, 110, "pocket")
    turned = Rotation.from_euler("xyz", [1, 2, 3]).apply(walk)
    assert counted(turned) == pytest.approx(counted(walk), abs=0.01)


def test_standing_adds_less_than_a_step_at_each_start_and_stop():
    parts = [rest(7), gait(30, 110), rest(3), gait(30, 110), rest(7)]
    assert counted(np.vstack(parts)) == pytest.approx(60, abs=3)
    assert counted(rest(600)) == 0


def test_only_gait_is_counted_and_up_to_the_last_sample():
    samples = np.pad(gait(40, 120), [(0, 0), (3, 0)]).astype(np.float32)  # 20 s
    recording = Recording("walk", [Stretch(0, samples), Stretch(100, samples)], (), "")
    starts, stretches = np.array([0, 10, 100, 110]), np.array([0, 0, 1, 1])
    steps = count_steps(recording, starts, stretches, np.array([1, 0, 0, 1], bool))
    assert steps.counts.tolist() == [20, 0, 0, 20]
    assert steps.cadences == pytest.approx([120, np.nan, np.nan, 120], abs=2, nan_ok=True)


def test_a_class_is_a_gait_by_its_name():
    gaits = ["WALKING_UPSTAIRS", "JOGGING", "slow walk", "StairsUp", "downstairs", "run2"]
    others = ["STILL", "unknown", "crunches", "not_walking", "sidewalk sweeping", "rowing"]
    assert [name for name in gaits + others if is_gait(name)] == gaits

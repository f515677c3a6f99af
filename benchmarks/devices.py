"""Exported recognisers against `Live`, and the small recipe on an emulated microcontroller.

It needs `cc`, `arm-none-eabi-gcc` and `qemu-system-arm`; and `corpus/unseen/`, `hapt_raw.zip` and
`motionsense.zip` beside UCI HAR.
"""

import tempfile
from pathlib import Path

import numpy as np

from benchmarks.measure import publish
from benchmarks.pretrained import unseen_trials
from tests import devices
from uci_har import Model, export_c, export_stream, load_model, train
from uci_har.sensors.channels import ACCELERATION_AXES, GYROSCOPE_AXES

PAGE = "docs/devices.md"
HAPT = ("exp03_user02", "exp18_user09", "exp36_user18")


def main(source: Path, ctx: str) -> None:
    recordings = [devices.hapt_samples(source.with_name("hapt_raw.zip"), name) for name in HAPT]
    recordings += _one_of_each_set(source)
    small = train("motionnet-small", source)
    models = {
        "The pretrained model": load_model("pretrained"),
        "`motionnet` on MotionSense's folders": train(
            "motionnet", source.with_name("motionsense.zip")
        ),
        "`motionnet-small` on UCI HAR": small,
    }
    with tempfile.TemporaryDirectory() as scratch:
        results = {k: _exported(model, recordings, Path(scratch)) for k, model in models.items()}
    header = ("", "Flash", "RAM", "Run by", "Windows", "Activity differs", "Steps differ")
    rows = [(name if row[0] else "", *row) for name, own in results.items() for row in own]
    publish(PAGE, "agreement", (*header, "Largest error"), rows)


def _one_of_each_set(source: Path) -> list[np.ndarray]:
    """The longest trial of movement."""
    longest = {}
    for trial in sorted(unseen_trials(source), key=lambda trial: len(trial.samples)):
        if trial.activity not in ("sitting", "standing", "lying"):
            longest[trial.data_set] = trial.samples
    return [np.hstack([x[:, ACCELERATION_AXES], x[:, GYROSCOPE_AXES]]) for x in longest.values()]


def _exported(model: Model, recordings: list[np.ndarray], folder: Path) -> list[tuple]:
    exported = export_c(model, folder / "har.c")
    export_stream(model, onnx := folder / "har.onnx")
    program = devices.compiled(exported.files[0], "-O2")
    live = [devices.live_answers(model, samples) for samples in recordings]

    def agreement(found: list[dict]) -> tuple:
        activities, errors, steps = np.transpose(list(map(devices.differences, found, live)))
        windows = sum(len(one["activity"]) for one in live)
        return f"{windows:,}", int(activities.sum()), int(steps.sum()), f"{errors.max():.0e}"

    in_c = agreement([devices.c_answers(program, model, x) for x in recordings])
    in_onnx = agreement([devices.onnx_answers(onnx, x) for x in recordings])
    rows = [
        (_size(exported.flash), _size(exported.ram), "C", *in_c),
        ("", "", "onnxruntime", *in_onnx),
    ]
    if model.recipe.name == "motionnet-small":
        image, flash = devices.firmware(exported.files[0])
        found, ram = zip(
            *(devices.emulated_answers(image, model, x) for x in recordings), strict=True
        )
        rows.append((_size(flash), _size(max(ram)), "QEMU, the whole example", *agreement(found)))
    return rows


def _size(count: int) -> str:
    return f"{count / 1024:,.0f} KB"

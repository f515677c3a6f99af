"""A model on disk: one zip of JSON and `.npz`, with no pickle. See docs/architecture.md."""

import hashlib
import io
import json
import zipfile
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from uci_har.calibration.calibration import Calibration, InverseTemperatures
from uci_har.calibration.novelty import Novelty
from uci_har.calibration.open_set import OpenSetCalibration
from uci_har.calibration.posture import Postures
from uci_har.data.spec import Schema
from uci_har.engines.graph import Arrays, Graph
from uci_har.errors import HarError
from uci_har.inference.model import Epoch, Model
from uci_har.inference.provenance import Provenance
from uci_har.models.augmentation import Augmentation
from uci_har.models.recipes import Recipe
from uci_har.privacy import public_command
from uci_har.storage import replacing

FORMAT, VERSION = "uci-har model", 2
PRETRAINED = "pretrained"
PRETRAINED_FILE = Path(__file__).with_name("pretrained.har")
MEMBERS = ("model.json", "weights.npz", "summary.npz")
MAX_BYTES = 2 << 30
_HAS_GYROSCOPE = (True, False)
"""The order in which a value for recordings with a gyroscope, and one for those without, lie."""
_PROVENANCE_ARRAYS = ("checksums", "marks")


def save_model(model: Model, path: str | Path) -> None:
    """Write the file in one step, so that a failure leaves any earlier one as it was."""
    command = public_command(model.provenance.command)
    provenance: dict[str, Any] = asdict(model.provenance) | {"command": command}
    summary = _summary(model.calibration)
    summary |= {name: provenance.pop(name) for name in _PROVENANCE_ARRAYS}
    description = {
        "format": FORMAT,
        "version": VERSION,
        "schema": asdict(model.schema),
        "recipe": asdict(model.recipe),
        "history": model.history,
        "provenance": provenance,
        "graph": model.graph.to_dict(),
    }
    parts = [json.dumps(description).encode(), _packed(model.weights), _packed(summary)]
    with replacing(path) as scratch, zipfile.ZipFile(scratch, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in zip(MEMBERS, parts, strict=True):
            archive.writestr(name, content)
        archive.writestr("sha256", _digest(parts))


def load_model(path: str | Path) -> Model:
    """A saved model. The name "pretrained" stands for the one that ships with the package."""
    file = PRETRAINED_FILE if path == PRETRAINED else Path(path).expanduser()
    if not file.is_file():
        raise HarError(f"there is no model file {path}. `uci-har train ... --out FILE` makes one.")
    try:
        with zipfile.ZipFile(file) as archive:
            _check_size(archive)
            description = json.loads(archive.read("model.json"))
            if description["format"] != FORMAT:
                raise ValueError("it is another program's file")
            if description["version"] > VERSION:
                raise HarError(
                    f"{path} has format version {description['version']}, and this release reads "
                    f"up to {VERSION}. Upgrade uci-har."
                )
            parts = [archive.read(name) for name in MEMBERS]
            if archive.read("sha256") != _digest(parts):
                raise ValueError("it was changed after it was saved")
            return _model(description, *map(_unpacked, parts[1:]))
    except HarError:
        raise
    except Exception as error:  # zip, JSON and NumPy each have many ways to say "damaged"
        raise HarError(f"{path} is not a uci-har model, or is damaged ({error}).") from error


def as_model(model: Model | str | Path) -> Model:
    return model if isinstance(model, Model) else load_model(model)


def _digest(parts: list[bytes]) -> bytes:
    return hashlib.sha256(b"".join(parts)).hexdigest().encode()


def _packed(arrays: Arrays) -> bytes:
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, **arrays)
    return buffer.getvalue()


def _unpacked(content: bytes) -> Arrays:
    with np.load(io.BytesIO(content)) as stored:
        _check_size(stored.zip)
        return dict(stored)


def _check_size(archive: zipfile.ZipFile) -> None:
    if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
        raise ValueError(f"it unpacks to more than {MAX_BYTES >> 30} GB")


def _summary(calibration: Calibration | OpenSetCalibration) -> Arrays:
    """A calibration as the arrays of summary.npz."""
    arrays = asdict(calibration.postures) if calibration.postures else {}
    if isinstance(calibration, OpenSetCalibration):
        arrays["bout_inverse_temperatures"] = _stacked(calibration.inverse_temperatures)
        arrays["posture_thresholds"] = _stacked(calibration.thresholds)
        return arrays
    if novelty := calibration.novelty:  # only a model that was never calibrated has none
        arrays["inverse_temperatures"] = _stacked(calibration.temperatures)
        arrays["references"] = novelty.references
        arrays["novelty_thresholds"] = _stacked(novelty.thresholds)
        if novelty.rests is not None:
            arrays["rests"] = novelty.rests
    return arrays


def _calibration(arrays: Arrays) -> Calibration | OpenSetCalibration:
    def pair(name: str) -> dict[bool, Any]:
        return dict(zip(_HAS_GYROSCOPE, arrays[name].tolist(), strict=True))

    postures = Postures(arrays["gaits"], arrays["tilts"]) if "tilts" in arrays else None
    if postures and "posture_thresholds" in arrays:
        return OpenSetCalibration(
            postures, pair("bout_inverse_temperatures"), pair("posture_thresholds")
        )
    novelty = Novelty(arrays["references"], pair("novelty_thresholds"), arrays.get("rests"))
    temperatures = {k: InverseTemperatures(*v) for k, v in pair("inverse_temperatures").items()}
    return Calibration(novelty, postures, temperatures)


def _stacked(pair: dict[bool, Any]) -> np.ndarray:
    return np.array([pair[has_gyroscope] for has_gyroscope in _HAS_GYROSCOPE])


def _model(description: dict[str, Any], weights: Arrays, summary: Arrays) -> Model:
    if description["version"] == 1:
        _upgrade_version_1(description, summary)
    schema: Any = {k: tuple(v) if type(v) is list else v for k, v in description["schema"].items()}
    recipe = description["recipe"]
    recipe["augmentation"] = Augmentation(**recipe["augmentation"])
    seen = {name: summary.pop(name) for name in _PROVENANCE_ARRAYS if name in summary}
    return Model(
        Graph.from_dict(description["graph"]),
        weights,
        Schema(**schema),
        Recipe(**recipe),
        tuple(Epoch(*epoch) for epoch in description["history"]),
        Provenance(**description["provenance"] | seen),
        _calibration(summary) if summary else Calibration(),
    )


def _upgrade_version_1(description: dict[str, Any], summary: Arrays) -> None:
    """Rewrite a file of version 1, in place, as version 2.

    Its recipe held the augmentation's settings among the others. It could have `rotation=180`
    without the upright layer, so only the graph shows whether it takes any orientation.
    """
    recipe, nodes = description["recipe"], description["graph"]["nodes"]
    recipe["augmentation"] = {k: recipe.pop(k, usual) for k, usual in vars(Augmentation()).items()}
    recipe["any_orientation"] = any(name.startswith("upright") for name in nodes)
    del description["schema"]["kind"]
    for old, new in [("sharpness", "inverse_temperatures"), ("limits", "novelty_thresholds")]:
        if old in summary:
            summary[new] = summary.pop(old)

"""Rebuild the pretrained model: python -m scripts.pretrain PATH...

The paths are HAPT, MotionSense, and the six other data sets as their authors publish them or as
the `.npz` files of a corpus. docs/pretrained.md lists them.
"""

import math
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from scripts.pretraining.calibration import HeldOut, calibrate
from scripts.pretraining.windows import CLASSES, CORPUS_NAMES, draw_windows
from uci_har import Dataset, Hints, Model, save_model, train
from uci_har.data import uci
from uci_har.data.corpus import Trial, read_corpus_file
from uci_har.data.dataset import OFFICIAL
from uci_har.data.labelled import MOTIONSENSE, Labelled, read_labelled
from uci_har.data.originals import read_originals
from uci_har.data.recordings import samples_of
from uci_har.data.spec import motion_schema
from uci_har.inference.modelfile import PRETRAINED_FILE
from uci_har.inference.provenance import Provenance
from uci_har.models.recipes import find_recipe
from uci_har.sensors.files import members

RECIPE = find_recipe("motionnet").with_settings(
    filters=[64, 80, 96, 128], rotation=180, drop_gyroscope=0.35, vigour=0.2, tempo=0, shift=False,
    batch_size=128, learning_rate=0.006, label_smoothing=0.05, epochs=6,
)  # fmt: skip
"""`tempo` and `shift` are off because `draw_windows` varies both, within whole trials."""
COMMAND = "python -m scripts.pretrain PATH..."
WINDOWS = 250_000
SCHEMA = replace(motion_schema("motion", CLASSES), filtered=False)
FOLDS = (
    {uci.STUDY, "wisdm"},
    {MOTIONSENSE, "dsads", "weda"},
    {"selfback", "umafall", "oxford"},
)
"""All the data sets. A new user is a new data set, so calibration holds out a fold at a time."""
PLACEMENTS = {uci.STUDY: "waist", MOTIONSENSE: "pocket"}
LAST_MOTIONSENSE_PERSON = 14


def main(paths: Sequence[Path]) -> None:
    trials, checksums = [], []
    for own_trials, own_checksums in map(read_trials, paths):
        trials += own_trials
        checksums += own_checksums
    found, wanted = {trial.data_set for trial in trials}, set.union(*FOLDS)
    if found != wanted:
        sys.exit(f"It takes just {sorted(wanted)}, and these paths hold {sorted(found)}.")

    held_out = []
    for fold in FOLDS:
        model = fitted([trial for trial in trials if trial.data_set not in fold])
        held_out.append(HeldOut(model, [trial for trial in trials if trial.data_set in fold]))
    model = calibrate(fitted(trials), trials, held_out)
    save_model(remembering(model, trials, checksums), PRETRAINED_FILE)
    print(f"Wrote {PRETRAINED_FILE}.")


def read_trials(path: Path) -> tuple[list[Trial], list[int]]:
    """The trials that may be trained on, and the checksums by which `evaluate` knows them.

    Only HAPT and MotionSense have checksums, of the windows that `--data` cuts from them.
    """
    corpus = [path] if path.suffix == ".npz" else sorted(path.glob("*.npz"))
    if corpus:
        return [trial for file in corpus for trial in read_corpus_file(file)], []
    files = members(path)
    if originals := read_originals(files):
        return originals, []
    everyone, study = read_labelled(path, Hints(), files)
    if study not in PLACEMENTS:
        sys.exit(f"{path} is none of the data sets.")
    labelled = [one for one in everyone if not is_held_out(one, study)]
    checksums = samples_of(labelled, motion_schema("motion", CLASSES)).checksums()
    return [trial for one in labelled for trial in _trials(one, study)], checksums.tolist()


def is_held_out(one: Labelled, study: str) -> bool:
    return one.person > LAST_MOTIONSENSE_PERSON if study == MOTIONSENSE else one.is_test


def _trials(one: Labelled, study: str) -> list[Trial]:
    ((_, samples),) = one.recording.stretches
    names = dict(zip(CLASSES, CORPUS_NAMES, strict=False))  # `unknown`, the last class, has none
    return [
        Trial(
            study,
            str(one.person),
            PLACEMENTS[study],
            names.get(activity, "other:change of posture"),
            samples[first : None if last == math.inf else last + 1],
            has_gyroscope=True,
        )
        for first, last, activity in one.spans
    ]


def fitted(trials: Sequence[Trial]) -> Model:
    print("Training on", ", ".join(sorted({trial.data_set for trial in trials})), flush=True)
    rows = draw_windows(trials, WINDOWS, np.random.default_rng(0))
    return train(RECIPE, Dataset("trials", SCHEMA, rows, rows[:0], OFFICIAL), calibrate=False)


def remembering(model: Model, trials: Sequence[Trial], checksums: list[int]) -> Model:
    """The model, with a provenance by which `evaluate` recognises its training data.

    Its own windows were cut at random, and match no others. So it records the people, and the
    `checksums` of the windows that `evaluate` would cut.
    """
    usual_windows = np.unique(checksums).astype(np.uint32)
    provenance = replace(model.provenance, checksums=usual_windows, marks=Provenance().marks)
    for study in sorted({trial.data_set for trial in trials}):
        people = sorted({trial.person for trial in trials if trial.data_set == study})
        provenance = provenance.with_people(people, study)
    return replace(model, provenance=replace(provenance, command=COMMAND))


if __name__ == "__main__":
    if not sys.argv[1:]:
        sys.exit(__doc__)
    main([Path(argument) for argument in sys.argv[1:]])

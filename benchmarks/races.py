"""The cases that are raced, and running one side of a race in a process of its own."""

import json
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.cases import Case
from benchmarks.measure import MALLOC, PEER_PYTHON, measure
from uci_har import load_data
from uci_har.data import uci
from uci_har.models.recipes import find_recipe

EPOCHS = {"mlp": 20, "linear": 20}
USUAL_EPOCHS = 3
WIDTHS = ("hidden", "units", "filters")
SIDES = {
    "ours": (sys.executable, "benchmarks.ours"),
    "torch": (PEER_PYTHON, "benchmarks.peers.models_torch"),
    "onnx": (sys.executable, "benchmarks.peers.models_onnx"),
}


def usual_case(name: str, source: Path, ctx: str) -> Case:
    data = load_data(source, find_recipe(name).view)
    recipe = find_recipe(name).resolved(data, {"epochs": EPOCHS.get(name, USUAL_EPOCHS)})
    return Case(recipe, data.schema, ctx, data.train.x, data.train.y, data.test.x, data.test.y)


def untuned_case(case: Case) -> Case:
    """Batches of 200, layers half as wide again, and windows of 192 steps."""
    widths = {name: size for name, size in case.recipe.architecture.items() if name in WIDTHS}
    wider = {name: (np.array(size) * 3 // 2).tolist() for name, size in widths.items()}
    case = case._replace(recipe=case.recipe.with_settings(batch_size=200, **wider))
    if not case.schema.is_motion_signals:
        return case
    x, x_test = (np.concatenate([rows, rows[:, :64]], axis=1) for rows in (case.x, case.x_test))
    schema, recipe = replace(case.schema, shape=x.shape[1:]), replace(case.recipe, window=192)
    return case._replace(recipe=recipe, schema=schema, x=x, x_test=x_test)


def race(side: str, case: Case, *arguments: object) -> dict[str, Any]:
    """What that side reports, and its peak memory as `megabytes`."""
    python, module = SIDES[side]
    with tempfile.TemporaryDirectory() as scratch:
        case.save(file := Path(scratch, "case.npz"))
        environment = {} if side == "ours" else MALLOC
        result = measure(python, "-m", module, file, *arguments, **environment)
    return json.loads(result.output) | {"megabytes": result.megabytes}


@contextmanager
def unpacked(source: Path) -> Iterator[Path]:
    """UCI HAR as a folder. The peers' scripts read plain files, so in a race everyone does."""
    with tempfile.TemporaryDirectory() as scratch:
        while source.is_file():
            folder = Path(tempfile.mkdtemp(dir=scratch))
            zipfile.ZipFile(source).extractall(folder)
            source = uci.locate(folder)
        yield source

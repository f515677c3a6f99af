"""Whole `train` commands, against a PyTorch script that parses the same files."""

import tempfile
from functools import partial
from pathlib import Path

from benchmarks.cases import Case
from benchmarks.measure import (
    MALLOC,
    OURS,
    PEER_PYTHON,
    RESULTS,
    Measurement,
    in_turn,
    measure,
    on_device,
    publish,
    ratio,
)
from benchmarks.races import unpacked, usual_case
from uci_har.models.recipes import NAMES

ROUNDS = 2
HEADER = ("Model", "First `train`", "PyTorch's script", "Ratio (1×)", "Second `train`", "Memory")


def main(source: Path, ctx: str) -> None:
    with unpacked(source) as folder:
        rows = [_row(usual_case(name, source, ctx), folder) for name in NAMES]
    publish(RESULTS, on_device("commands", ctx), HEADER, rows)


def _row(case: Case, folder: Path) -> tuple[str, ...]:
    name, epochs = case.recipe.name, case.recipe.epochs
    train = (*OURS, "train", name, "--epochs", epochs, "--data", folder, "--ctx", case.ctx)
    with tempfile.TemporaryDirectory() as scratch:
        recipe, caches = Path(scratch, "case.npz"), []
        case._replace(x=[], y=[], x_test=[], y_test=[]).save(recipe)

        def first() -> Measurement:
            caches.append(tempfile.mkdtemp(dir=scratch))
            return second()

        def second() -> Measurement:
            return measure(*train, UCI_HAR_CACHE=caches[-1])

        script = (PEER_PYTHON, "-m", "benchmarks.peers.script_torch", recipe, folder)
        jobs = {"first": first, "second": second, "script": partial(measure, *script, **MALLOC)}
        cold, warm, peer = in_turn(jobs, ROUNDS).values()
    return (
        f"`{name}`",
        f"{cold.seconds:.2f} s",
        f"{peer.seconds:.2f} s",
        ratio(peer.seconds, cold.seconds, target=1),
        f"{warm.seconds:.2f} s",
        f"{cold.megabytes:.0f} MB, against {peer.megabytes:.0f}",
    )

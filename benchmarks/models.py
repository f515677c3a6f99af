"""Every model's fit and prediction from Python, against PyTorch and onnxruntime."""

import tempfile
from pathlib import Path
from typing import Any

from benchmarks.cases import Case
from benchmarks.measure import RESULTS, hardware, on_device, publish, ratio, verdict
from benchmarks.races import race, untuned_case, usual_case
from uci_har import export_onnx, load_model
from uci_har.models.recipes import NAMES

FIT_TARGET, MLP_TARGET = 2, 4
PREDICTION_TARGETS = {"torch": 1.5, "onnx": 1}
SAME_ACCURACY = 0.03
"""Two sides that score further apart than this, after so few epochs, have not done the same job."""
FIT_HEADER = ("Model", "Ours", "PyTorch", "Its fastest way", "Ratio", "Accuracy, ours and its")
PREDICTION_HEADER = ("Model", "Ours", "PyTorch", "Ratio (1.5×)", "onnxruntime", "Ratio (1×)")


def main(source: Path, ctx: str) -> None:
    usual = [usual_case(name, source, ctx) for name in NAMES]
    for size, cases in {"usual": usual, "untuned": list(map(untuned_case, usual))}.items():
        results = [(case, _raced(case)) for case in cases]
        fits = [_fit_row(*result) for result in results]
        predictions = [_prediction_row(*result) for result in results]
        publish(RESULTS, on_device(f"fits-{size}", ctx), FIT_HEADER, fits, f"On {hardware(ctx)}.")
        publish(RESULTS, on_device(f"prediction-{size}", ctx), PREDICTION_HEADER, predictions)


def _raced(case: Case) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as scratch:
        saved, exported = Path(scratch, "model.har"), Path(scratch, "model.onnx")
        sides = {"ours": race("ours", case, saved), "torch": race("torch", case)}
        if case.ctx == "cpu":
            export_onnx(load_model(saved), exported)
            sides["onnx"] = race("onnx", case, exported)
    return sides


def _fit_row(case: Case, sides: dict[str, Any]) -> tuple[str, ...]:
    ours, theirs = sides["ours"], sides["torch"]
    target = MLP_TARGET if (case.recipe.name, case.ctx) == ("mlp", "cpu") else FIT_TARGET
    is_same_job = abs(ours["accuracy"] - theirs["accuracy"]) <= SAME_ACCURACY
    return (
        f"`{case.recipe.name}`",
        f"{ours['fit']:.3g} s",
        f"{theirs['fit']:.3g} s",
        theirs["way"],
        ratio(theirs["fit"], ours["fit"], target),
        f"{ours['accuracy']:.1%}, {theirs['accuracy']:.1%}: {verdict(is_same_job)}",
    )


def _prediction_row(case: Case, sides: dict[str, Any]) -> list[str]:
    ours = sides["ours"]["predict"]
    row = [f"`{case.recipe.name}`", f"{1000 * ours:.1f} ms"]
    for peer, target in PREDICTION_TARGETS.items():
        if peer in sides:
            theirs = sides[peer]["predict"]
            row += [f"{1000 * theirs:.1f} ms", ratio(theirs, ours, target)]
        else:
            row += ["", ""]
    return row

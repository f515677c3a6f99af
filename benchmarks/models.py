"""Every model's training and prediction, against the same network in PyTorch and plain Gluon."""

import json
import math
import sys
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.cases import Case, seconds
from benchmarks.measure import (
    MALLOC,
    OURS,
    PEER_PYTHON,
    RESULTS,
    hardware,
    measure,
    on_device,
    publish,
    verdict,
)
from uci_har import load_data
from uci_har.engines.xla.operators import node_shapes
from uci_har.models.assembly import inference_graph
from uci_har.models.recipes import find_recipe

TARGETS = {
    "mlp": 4,
    "linear": 4,
    "towers": 2,
    "rnn": 2,
    "gru": 2,
    "lstm": 1.2,
    "attention": 1.2,
    "motionnet": 1.2,
}
EPOCHS = {"mlp": 20, "linear": 20}
"""The others are timed over three epochs."""
HEADERS = {
    "training": (
        "Model",
        "Warm fit",
        "PyTorch",
        "Ratio",
        "Plain Gluon",
        "Ratio (2×)",
        "Peak memory, and PyTorch's",
        "Of peak",
    ),
    "prediction": ("Model", "First call", "Warm", "PyTorch", "Ratio (1×)", "Of peak"),
    "untuned": (
        "Model",
        "Warm fit",
        "PyTorch",
        "Ratio",
        "Plain Gluon",
        "Prediction",
        "Peak memory",
        "Of peak",
    ),
    "commands": (
        "Model",
        "`train`, cold",
        "`train`, warm",
        "PyTorch script",
        "Ratio, cold and warm",
        "`evaluate`",
        "Peak memory",
    ),
    "scaling": (
        "Model",
        "Fit",
        "Against the usual size (12×)",
        "Prediction",
        "More data",
        "More memory",
    ),
}


def main(source: Path, ctx: str) -> None:
    matrix = np.ones((2048, 2048), np.float32)
    peak = 2 * 2048**3 / seconds(lambda: matrix @ matrix, 5) if ctx == "cpu" else _gpu_peak()
    tables: dict[str, list[Any]] = {name: [] for name in HEADERS}
    for name in TARGETS:
        data = load_data(source, find_recipe(name).view)
        recipe = find_recipe(name).resolved(data, {"epochs": EPOCHS.get(name, 3)})
        with tempfile.TemporaryDirectory() as scratch:
            rows = _rows(
                Case(recipe, data.schema, data.train.x, data.train.y, ctx),
                source,
                Path(scratch),
                peak,
            )
        for table, row in rows.items():
            tables[table].append((f"`{name}`", *row))
    for name, header in HEADERS.items():
        note = (
            f"Measured on {hardware(ctx)}, whose best matrix product is {peak / 1e9:.0f} GFLOP/s."
        )
        publish(
            RESULTS, on_device(name, ctx), header, tables[name], note if name == "training" else ""
        )


def _rows(case: Case, source: Path, scratch: Path, peak: float) -> dict[str, tuple[str, ...]]:
    def timed(python: object, module: str, case: Case, *more: str) -> dict[str, Any]:
        case.save(scratch / "case.npz")
        environment = {"UCI_HAR_CACHE": scratch / "python"} | (MALLOC if "peers" in module else {})
        result = measure(
            python, "-m", f"benchmarks.{module}", scratch / "case.npz", *more, **environment
        )
        return json.loads(result.output or "{}") | {"whole": result.seconds, "MB": result.megabytes}

    ours, torch = (
        partial(timed, sys.executable, "ours"),
        partial(timed, PEER_PYTHON, "peers.models_torch"),
    )
    on_cpu, other = case.ctx == "cpu", _untuned(case)
    gluon = (
        partial(timed, sys.executable, "peers.models_gluon")
        if on_cpu
        else lambda _: {"fit": math.nan}
    )
    (mine, theirs, plain), (mine2, theirs2, plain2) = (
        [side(c) for side in (ours, torch, gluon)] for c in (case, other)
    )
    large = ours(case._replace(x=np.concatenate([case.x] * 10), y=np.tile(case.y, 10)))

    script = torch(case, "script")
    run = partial(measure, *OURS, UCI_HAR_CACHE=scratch / "cli")
    options = ("--data", source, "--ctx", case.ctx)
    train = partial(run, "train", case.recipe.name, "--epochs", case.recipe.epochs, *options)
    cold, warm = train(), train()
    train("--out", scratch / "model.har")
    scored = run("evaluate", scratch / "model.har", *options)

    def ratio(peer: float, own: float, target: float | None = None) -> str:
        return f"{peer / own:.1f}×" + (
            f" {verdict(peer / own >= target)}" if target and peer == peer else ""
        )

    def share(case: Case, passes: int, time: float) -> str:
        return f"{passes * _flops(case) / time / peak:.0%}"

    target, passes, growth = (
        TARGETS[case.recipe.name] if on_cpu else 2,
        3 * case.recipe.epochs,
        large["fit"] / mine["fit"],
    )
    s, mb = "{:.3g} s".format, "{:.0f} MB".format
    return {
        "training": (
            s(mine["fit"]), f"{s(theirs['fit'])}, {theirs['way']}",
            f"{ratio(theirs['fit'], mine['fit'], target)} ({target}×)",
            s(plain["fit"]), ratio(plain["fit"], mine["fit"], 2),
            f"{mb(mine['MB'])}, {mb(script['MB'])}", share(case, passes, mine["fit"]),
        ),
        "prediction": (
            s(mine["cold predict"]), s(mine["predict"]), s(theirs["predict"]),
            ratio(theirs["predict"], mine["predict"], 1), share(case, 1, mine["predict"]),
        ),
        "untuned": (
            s(mine2["fit"]), s(theirs2["fit"]), ratio(theirs2["fit"], mine2["fit"]),
            ratio(plain2["fit"], mine2["fit"]), ratio(theirs2["predict"], mine2["predict"]),
            mb(mine2["MB"]), share(other, passes, mine2["fit"]),
        ),
        "commands": (
            s(cold.seconds), s(warm.seconds), s(script["whole"]),
            f"{ratio(script['whole'], cold.seconds)}, {ratio(script['whole'], warm.seconds)}",
            s(scored.seconds), mb(cold.megabytes),
        ),
        "scaling": (
            s(large["fit"]), f"{growth:.1f}× {verdict(growth <= 12)}",
            f"{large['predict'] / mine['predict']:.1f}×",
            mb(9 * case.x.nbytes / 2**20), mb(large["MB"] - mine["MB"]),
        ),
    }  # fmt: skip


def _untuned(case: Case) -> Case:
    """Batches of 200, layers half as wide again, and windows of 192 steps."""
    widths = {
        k: v for k, v in case.recipe.architecture.items() if k in ("hidden", "units", "filters")
    }
    wider = {name: (np.array(value) * 3 // 2).tolist() for name, value in widths.items()}
    x = np.concatenate([case.x, case.x[:, :64]], axis=1) if case.x.ndim == 3 else case.x
    recipe = replace(case.recipe.with_settings(batch_size=200, **wider), min_steps=0)
    return case._replace(recipe=recipe, schema=replace(case.schema, shape=x.shape[1:]), x=x)


def _flops(case: Case) -> int:
    """Of the matrix products in one forward pass over the rows. Training counts as three."""
    graph = inference_graph(case.recipe, case.schema)
    shapes, products = node_shapes(graph, data=case.x.shape), 0
    for name, node in graph.nodes.items():
        if node.op in ("FullyConnected", "Convolution", "batch_dot", "RNN"):
            result, weight = shapes[name, 0], shapes[node.inputs[1]]
            terms = weight[-1] if node.op == "batch_dot" else math.prod(weight[1:])
            products += (
                math.prod(result[:2]) * weight[0] if node.op == "RNN" else math.prod(result) * terms
            )
    return 2 * products


def _gpu_peak() -> float:
    import jax

    matrix = jax.numpy.ones((8192, 8192))
    product = partial(jax.numpy.matmul, matrix, matrix, precision="float32")
    return 2 * 8192**3 / seconds(lambda: product().block_until_ready(), 5)

"""A hundred seeds of the published run, as one command."""

import json
import statistics
import tempfile
from pathlib import Path

from benchmarks.measure import MALLOC, OURS, PEERS, RESULTS, measure, on_device, publish, ratio
from benchmarks.races import race, usual_case
from benchmarks.reproduction import PEER_SCRIPTS, save_parsed

SEEDS = 100
CPU_TARGET, GPU_TARGET = 4, 20
HEADER = ("", "Whole command", "Median accuracy", "Ratio")


def main(source: Path, ctx: str) -> None:
    command = (*OURS, "compare", "mlp", "--data", source, "--ctx", ctx, "--json")
    with tempfile.TemporaryDirectory() as scratch:
        measure(*command, UCI_HAR_CACHE=scratch)  # every side starts from parsed data
        ours = measure(*command, "--seeds", SEEDS, UCI_HAR_CACHE=scratch)
        peers = (
            _on_cpu(save_parsed(source, Path(scratch))) if ctx == "cpu" else _on_gpu(source, ctx)
        )
    median = statistics.median(run["accuracy"] for run in json.loads(ours.output)["runs"])
    target = CPU_TARGET if ctx == "cpu" else GPU_TARGET
    rows = [("uci-har", f"{ours.seconds:.1f} s", f"{median:.1%}", "")]
    for name, (seconds, accuracy) in peers.items():
        outcome = f"{ratio(seconds, ours.seconds, target)} ({target}×)"
        rows.append((name, f"{seconds:.1f} s", f"{accuracy:.1%}", outcome))
    publish(RESULTS, on_device("sweeps", ctx), HEADER, rows)


def _on_cpu(parsed: Path) -> dict[str, tuple[float, float]]:
    results = {}
    for peer in ("torch", "sklearn"):
        name, python = PEER_SCRIPTS[peer]
        result = measure(python, PEERS / "published_seeds.py", peer, parsed, SEEDS, **MALLOC)
        results[name] = result.seconds, float(result.output)
    return results


def _on_gpu(source: Path, ctx: str) -> dict[str, tuple[float, float]]:
    """One card runs one of PyTorch's fits at a time, so its time is that many of its fastest."""
    peer = race("torch", usual_case("mlp", source, ctx))
    return {f"PyTorch, {peer['way']}": (SEEDS * peer["fit"], peer["accuracy"])}

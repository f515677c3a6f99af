"""Timing whole processes, and writing tables into the pages that show them."""

import os
import platform
import re
import statistics
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
PEERS = ROOT / "benchmarks" / "peers"
RESULTS = "benchmarks/README.md"
"""The page for raw tables and targets."""
PEER_PYTHON = ROOT / ".venv-peers" / "bin" / "python"
OURS = (sys.executable, ROOT / "scripts" / "uci_har.py")
# Without these, glibc hands PyTorch's buffers back to the kernel on every step.
MALLOC = {"MALLOC_MMAP_THRESHOLD_": str(1 << 30), "MALLOC_TRIM_THRESHOLD_": str(1 << 30)}
# A process inherits its parent's peak memory, so each is started by a parent that has used none.
_LAUNCHER = """
import os, sys, time
started = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
busy = usage.ru_utime + usage.ru_stime
print("", time.perf_counter() - started, usage.ru_maxrss, busy, file=sys.stderr)
sys.exit(bool(status))
"""


class Measurement(NamedTuple):
    seconds: float
    megabytes: float
    output: str
    cpu_seconds: float = 0.0


def measure(*command: object, **environment: object) -> Measurement:
    """Wall time, peak resident memory and processor time of one process."""
    variables = os.environ | {name: str(value) for name, value in environment.items()}
    launcher = [sys.executable, "-S", "-c", _LAUNCHER, *map(str, command)]
    result = subprocess.run(
        launcher, capture_output=True, text=True, env=variables, cwd=ROOT, check=False
    )
    if result.returncode:
        sys.exit(f"{command} failed:\n{result.stderr}")
    seconds, kilobytes, cpu_seconds = map(float, result.stderr.split()[-3:])
    return Measurement(seconds, kilobytes / 1024, result.stdout, cpu_seconds)


def in_turn(jobs: Mapping[str, Callable[[], Measurement]], rounds: int) -> dict[str, Measurement]:
    """Each job's median, from rounds that run every job once, so that noise falls on all alike."""
    results = [{name: job() for name, job in jobs.items()} for _ in range(rounds)]
    return {name: statistics.median_low(result[name] for result in results) for name in jobs}


def verdict(met: bool) -> str:
    return "met" if met else "**missed**"


def ratio(peer: float, ours: float, target: float) -> str:
    """The peer's time over ours, and whether that reaches the target."""
    return f"{peer / ours:.2f}× {verdict(peer / ours >= target)}"


def on_device(table: str, ctx: str) -> str:
    return table if ctx == "cpu" else f"{table}-gpu"


def hardware(ctx: str) -> str:
    if ctx != "cpu":
        return measure("nvidia-smi", "--query-gpu=name", "--format=csv,noheader").output.strip()
    named = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return f"{named[1] if named else 'CPU'}, {platform.machine()}, {os.cpu_count()} cores"


def publish(
    page: str, name: str, header: Sequence[str], rows: Sequence[Sequence[object]], note: str = ""
) -> None:
    """Print a table, and put it between the `<!-- name -->` marks of a page."""
    lines = [
        "| " + " | ".join(map(str, row)) + " |" for row in [header, ["---"] * len(header), *rows]
    ]
    table = "\n".join(lines) + (f"\n\n{note}" if note else "")
    print(f"\n{table}\n", flush=True)
    path, mark = ROOT / page, f"<!-- {name} -->"
    before, _, after = path.read_text().split(mark)
    path.write_text(f"{before}{mark}\n{table}\n{mark}{after}")

"""Run the named suites, by default those of speed, and rewrite their tables in the pages."""

import argparse
import importlib
import os
from pathlib import Path

from uci_har.data import download, uci

ON_GPU = ("reproduction", "sweeps", "models", "commands", "scaling")
SUITES = (*ON_GPU, "minirocket", "recordings", "labelled", "interfaces")
ACCURACY = ("seeds", "accuracy", "transfer", "pretrained", "devices", "comparison")

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("suites", nargs="*", metavar="SUITE", help=", ".join(SUITES + ACCURACY))
parser.add_argument("--ctx", default="cpu")
parser.add_argument("--data", type=Path, default=os.environ.get("UCI_HAR_DATA"))
options = parser.parse_args()
source = uci.locate(options.data) if options.data else download.find_or_download()
for suite in options.suites or (SUITES if options.ctx == "cpu" else ON_GPU):
    importlib.import_module(f"benchmarks.{suite}").main(source, options.ctx)

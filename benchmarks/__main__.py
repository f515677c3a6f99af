"""Run the benchmarks, all or those named, and rewrite their tables in the docs."""

import argparse
import importlib
import os
from pathlib import Path

from uci_har.data import download, uci

SUITES = ("accuracy", "reproduction")

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("suites", nargs="*", metavar="SUITE", help=", ".join(SUITES))
parser.add_argument("--data", type=Path, default=os.environ.get("UCI_HAR_DATA"))
options = parser.parse_args()
source = uci.locate(options.data) if options.data else download.find_or_download()
for suite in options.suites or SUITES:
    importlib.import_module(f"benchmarks.{suite}").main(source)

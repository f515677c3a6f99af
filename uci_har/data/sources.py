"""From what the user typed after `--data` to a Dataset."""

import os
from pathlib import Path

from uci_har.data import demo, download, uci
from uci_har.data.dataset import Dataset
from uci_har.errors import HarError


def load_data(source: str | Path | None = None, view: str = "mean-std") -> Dataset:
    """Load a path or a built-in name; by default `$UCI_HAR_DATA`, `data/`, or the download."""
    source = source or os.environ.get("UCI_HAR_DATA") or download.find_or_download()
    if source == "demo":
        return demo.load(view)
    path = Path(source).expanduser()
    if not path.exists():
        raise HarError(f"{path} does not exist. Give `--data` a path, or `demo`.")
    if found := uci.locate(path):
        return uci.load(found, view)
    raise HarError(f"{path} is not UCI HAR's folder, its parent or an intact zip of it.")

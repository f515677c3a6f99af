"""Finding UCI HAR when no path is given, and fetching it once if it is nowhere."""

import logging
import os
from pathlib import Path

from uci_har.data import uci
from uci_har.errors import HarError
from uci_har.storage import cache_folder, replacing

ADDRESSES = (
    "https://archive.ics.uci.edu/static/public/240/human+activity+recognition+using+smartphones.zip",
    "https://raw.githubusercontent.com/jbrownlee/Datasets/master/HAR_Smartphones.zip",
)
CHECKSUMS = (
    "c00b803081a5c797cd5e4b83700a9810b38d53d9d84e01917e090e1fdbc81031",  # the official archive
    "2045e435c955214b38145fb5fa00776c72814f01b203fec405152dac7d5bfeb0",  # the zip inside it
)
TIMEOUT = (3, 15)
"""Seconds to connect, and seconds of silence afterwards."""
CHECKOUT = Path(__file__).resolve().parents[2]

log = logging.getLogger(__name__)


def find_or_download() -> Path:
    """UCI HAR from `data/` or the cache.

    If it is in neither, a checkout downloads it to its `data/`, and an installation to the cache.
    """
    folders = [cache_folder()]
    if (CHECKOUT / "pyproject.toml").exists():
        folders.insert(0, CHECKOUT / "data")
    for folder in [Path("data"), *folders]:
        if found := uci.locate(folder):
            return found
    writable = (folder for folder in folders if os.access(folder, os.W_OK))
    return download(next(writable, cache_folder()) / "uci_har.zip")


def download(target: Path) -> Path:
    """Fetch the archive. `target` appears only once its checksum is right."""
    import pooch
    import requests

    addresses = [override] if (override := os.environ.get("UCI_HAR_URL")) else ADDRESSES
    checksums = [*CHECKSUMS, os.environ.get("UCI_HAR_SHA256", "").lower()]
    failures = []
    with replacing(target) as scratch:
        for address in addresses:
            log.info("Downloading UCI HAR (61 MB) from %s", address)
            fetch = pooch.HTTPDownloader(progressbar=True, chunk_size=1 << 16, timeout=TIMEOUT)
            try:
                fetch(address, str(scratch), None)
            except requests.RequestException as error:
                status = getattr(error.response, "status_code", None)
                cause = f"HTTP {status}" if status else type(error).__name__
                failures.append(f"{address}: {cause}")
                continue
            if pooch.file_hash(str(scratch)) in checksums:
                return target
            failures.append(f"{address}: wrong checksum")
        raise HarError(
            "could not download UCI HAR.\n  " + "\n  ".join(failures) + "\n"
            f"Save the archive in {target.parent}, or give its path with `--data`. "
            "`--data demo` needs no download."
        )

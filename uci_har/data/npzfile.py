"""Reading someone else's `.npz`."""

from pathlib import Path

import numpy as np

from uci_har.errors import HarError

MAX_BYTES = 8 << 30
"""Of arrays or a table, which are read into memory whole."""


def read_npz(path: Path) -> dict[str, np.ndarray]:
    """The arrays by their names in lower case."""
    try:
        with path.open("rb") as file, np.load(file) as stored:
            if sum(member.file_size for member in stored.zip.infolist()) > MAX_BYTES:
                raise ValueError(f"it unpacks to more than {MAX_BYTES >> 30} GB")
            return {name.lower(): stored[name] for name in stored}
    except Exception as error:  # NumPy and zipfile have a dozen ways to say "not such a file"
        raise HarError(f"cannot read {path} as a .npz of plain arrays: {error}.") from error

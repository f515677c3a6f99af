"""A miniature of UCI HAR in the official layout. A new process loads it faster than the demo."""

from types import SimpleNamespace

import numpy as np

from uci_har.sensors.channels import SIGNALS
from uci_har.sensors.features import FEATURES


def miniature_uci(root):
    """Write it to a new folder, and return that with the numbers that were written."""
    rng = np.random.default_rng(0)
    names = ["fBodyAcc-meanFreq()-X", *FEATURES, "angle(X,gravityMean)"]
    root.mkdir()
    (root / "features.txt").write_text("".join(f"{i} {n}\n" for i, n in enumerate(names, 1)))
    written = {}
    for split, rows in [("train", 24), ("test", 12)]:
        (root / split / "Inertial Signals").mkdir(parents=True)
        written[split] = rng.uniform(-1, 1, (rows, len(names))).round(4)
        np.savetxt(root / split / f"X_{split}.txt", written[split], "%15.7e", newline="\r\n")
        np.savetxt(root / split / f"y_{split}.txt", np.arange(rows) % 6 + 1, "%d")
        np.savetxt(root / split / f"subject_{split}.txt", np.arange(rows) // 6 + rows, "%d")
        for signal in SIGNALS:
            file = root / split / "Inertial Signals" / f"{signal}_{split}.txt"
            np.savetxt(file, rng.normal(size=(rows, 128)), "%.3f")
    return SimpleNamespace(root=root, train=written["train"][:, 1:-1].astype(np.float32))

"""Recover the unpublished scale of UCI HAR's 66 features: python -m scripts.fit_feature_scale"""

import json

import numpy as np

from uci_har import load_data
from uci_har.sensors.features import FEATURE_SCALE, FEATURES, STEP, mean_std_features


def main() -> None:
    signals, published = (load_data(view=view).train.x for view in ("signals", "mean-std"))
    # Jerk needs the sample after a window. The next row has it, if the two overlap by half.
    overlaps_next = (signals[:-1, STEP:] == signals[1:, :STEP]).all(axis=(1, 2))
    rows = np.flatnonzero(overlaps_next)
    computed = mean_std_features(np.hstack([signals[rows], signals[rows + 1, STEP, None]]))

    lines = []
    for column, name in enumerate(FEATURES):
        line = np.polyfit(computed[:, column], published[rows, column].astype(float), 1)
        slope_and_intercept = [float(f"{value:.8g}") for value in line]
        lines.append(f" {json.dumps(name)}: {slope_and_intercept}")
    FEATURE_SCALE.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()

"""Time onnxruntime on an exported network: python -m benchmarks.peers.models_onnx CASE FILE"""

import sys
from functools import partial

import numpy as np
import onnxruntime

from benchmarks.cases import PREDICTION_BATCHES, Case, best_seconds, report


def predict(session: onnxruntime.InferenceSession, x: np.ndarray, batch: int) -> np.ndarray:
    batches = np.split(x, range(batch, len(x), batch))
    return np.concatenate([session.run(["probabilities"], {"data": rows})[0] for rows in batches])


if __name__ == "__main__":
    x, session = Case.from_arguments().x, onnxruntime.InferenceSession(sys.argv[2])
    times = [best_seconds(partial(predict, session, x, batch)) for batch in PREDICTION_BATCHES]
    report({"predict": min(times)})

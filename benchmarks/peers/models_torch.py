"""Time one case in PyTorch's fastest way: python -m benchmarks.peers.models_torch CASE"""

import os
from functools import partial

import torch

from benchmarks.cases import PREDICTION_BATCHES, Case, best_seconds, report, time_fits
from benchmarks.peers.training_torch import Captured, Compiled, Eager

CORES = os.cpu_count()
ON_CPU = {"eager": (Eager, CORES), "eager, one thread": (Eager, 1), "compiled": (Compiled, CORES)}
ON_GPU = {"eager": (Eager, CORES), "compiled": (Compiled, CORES), "CUDA graph": (Captured, CORES)}


def timed(case: Case, way: type[Eager], threads: int) -> dict[str, float]:
    torch.set_num_threads(threads)
    peer = way(case)
    return time_fits(peer.fit, lambda: case.accuracy(peer.probabilities(case.x_test, 512)))


if __name__ == "__main__":
    torch.backends.cudnn.allow_tf32, torch.backends.cudnn.benchmark = False, True
    case = Case.from_arguments()
    ways = ON_CPU if case.ctx == "cpu" else ON_GPU
    fits = [timed(case, *way) | {"way": name} for name, way in ways.items()]

    torch.set_num_threads(CORES)
    predict = partial(Eager(case).probabilities, case.x)
    prediction = min(best_seconds(partial(predict, batch)) for batch in PREDICTION_BATCHES)
    report(min(fits, key=lambda result: result["fit"]) | {"predict": prediction})

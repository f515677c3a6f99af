"""Time one case through the project's Python interface: python -m benchmarks.ours CASE [MODEL]

Given a file name, it saves the last model there.
"""

import sys

from benchmarks.cases import Case, best_seconds, report, time_fits
from uci_har import Dataset, save_model, train
from uci_har.data.dataset import OFFICIAL, Samples
from uci_har.engines.devices import select_engine

if __name__ == "__main__":
    case, models = Case.from_arguments(), []
    rows, engine = Samples(case.x, case.y), select_engine("auto", case.ctx)
    data = Dataset("case", case.schema, rows, rows[:0], OFFICIAL)

    def fit(seed: int) -> None:
        models.append(train(case.recipe, data, seed=seed, calibrate=False, engine=engine))

    fits = time_fits(fit, lambda: case.accuracy(models[-1].probabilities(case.x_test, engine)))
    report(fits | {"predict": best_seconds(lambda: models[-1].probabilities(case.x, engine))})
    for file in sys.argv[2:]:
        save_model(models[-1], file)

"""Time one case through the project's Python interface: python -m benchmarks.ours CASE"""

import json

from benchmarks.cases import Case, seconds
from uci_har import Dataset, train
from uci_har.data.dataset import OFFICIAL, Samples

if __name__ == "__main__":
    case, models = Case.from_arguments(), []
    rows = Samples(case.x, case.y)
    data = Dataset("case", case.schema, rows, rows[:0], OFFICIAL)

    def fit() -> None:
        models.append(train(case.recipe, data, calibrate=False, ctx=case.ctx))

    def predict() -> None:
        models[0].probabilities(case.x, models[0].engine(ctx=case.ctx))

    cold = {"cold fit": seconds(fit), "cold predict": seconds(predict)}
    print(json.dumps(cold | {"fit": seconds(fit, 2), "predict": seconds(predict, 4)}))

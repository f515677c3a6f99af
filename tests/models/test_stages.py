import json

import pytest

from uci_har.models.assembly import default_stages
from uci_har.models.stages import SHIPPED

STAGES = {stage.key: stage for stage in default_stages()}


def test_exactly_the_default_stages_ship():
    assert set(json.loads(SHIPPED.read_text())) == set(STAGES)


@pytest.mark.mxnet
@pytest.mark.parametrize("key", STAGES)
def test_a_shipped_graph_equals_a_fresh_trace_at_the_real_sizes(key):
    stage = STAGES[key]
    assert stage.graph() == stage.trace(), "stale: run `python -m scripts.trace_graphs`"

"""Trace the built-in recipes' blocks again, after changing one: python -m scripts.trace_graphs"""

import json

from uci_har.models.assembly import default_stages
from uci_har.models.stages import SHIPPED


def lines(value: object, depth: int) -> str:
    """JSON with one node to a line, which keeps diffs readable."""
    if not isinstance(value, dict) or not value or depth == 3:
        return json.dumps(value)
    indent = "\n" + " " * (depth + 1)
    items = (f"{indent}{json.dumps(key)}: {lines(item, depth + 1)}" for key, item in value.items())
    return "{" + ",".join(items) + indent[:-1] + "}"


if __name__ == "__main__":
    stages = {stage.key: stage for stage in default_stages()}
    graphs = {key: stages[key].template().to_dict() for key in sorted(stages)}
    SHIPPED.write_text(lines(graphs, 0) + "\n")

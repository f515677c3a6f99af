"""A model as ONNX: its network alone, or the whole recogniser."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from uci_har import __version__
from uci_har.engines.graph import Arrays
from uci_har.errors import HarError
from uci_har.export import trial
from uci_har.inference.answers import needed_sensors
from uci_har.inference.model import Model
from uci_har.inference.recogniser import COLUMNS, Recogniser
from uci_har.storage import write_together

try:
    import onnx
    import onnxruntime

    from uci_har.engines.onnx_graph import BATCH, to_onnx
except ImportError as error:
    raise HarError(
        'export needs ONNX and onnxruntime. In the checkout, run `pip install ".[onnx]"`. If pip '
        "finds no onnxruntime for your Python, use Python 3.14."
    ) from error

TOLERANCE = 1e-4


def export_onnx(model: Model, path: str | Path) -> float:
    """Write the network if onnxruntime agrees with it, and return their largest difference."""
    content, difference = checked_network(model)
    write_together({path: content})
    return difference


def export_stream(model: Model, path: str | Path) -> float:
    """Write the whole recogniser likewise: raw samples and a state in, an answer out."""
    content, difference = checked_stream(model)
    write_together({path: content})
    return difference


def checked_network(model: Model) -> tuple[bytes, float]:
    others = [name for name in model.graph.outputs if name not in ("probabilities", "logits")]
    graph = model.graph.only("probabilities", *others)
    proto = to_onnx(graph, model.weights, {"data": (BATCH, *model.schema.shape)})
    content = _finished(proto, {"classes": model.classes, "input": model.schema.description()})

    run, x = _runner(content), _plausible_rows(model)
    found = [run(data=rows)["probabilities"] for rows in (x[:1], x)]
    expected = model.probabilities(np.add(x, model.schema.origin or 0))
    difference = max(float(np.abs(own - expected[: len(own)]).max()) for own in found)
    if not difference <= TOLERANCE:
        raise HarError(f"onnxruntime's answers differ by {difference:.2g}, so nothing was written.")
    model.schema.warn_of_origin()
    return content, difference


def checked_stream(model: Model) -> tuple[bytes, float]:
    recogniser, spec = Recogniser.of(model), model.schema
    whole, truth = onnx.TensorProto.INT32, onnx.TensorProto.BOOL
    types = {"activity": whole, "steps": whole, "unknown": truth}
    proto = to_onnx(recogniser.graph, recogniser.weights, recogniser.inputs, types)
    names = {"activities": model.possible_answers, "classes": model.classes}
    for output, texts in names.items():
        _add_text_output(proto, output, texts)
    about = {"columns": COLUMNS, "units": "g and rad/s", "rate_hz": spec.sample_rate}
    about |= {"window": spec.window, "stride": spec.stride, "needs": needed_sensors(model)}
    content = _finished(proto, {**names, "input": about})

    samples = trial.trial_samples(recogniser)
    found = trial.answers_of(recogniser, _runner(content), samples)
    return content, trial.check(recogniser, samples, found, "onnxruntime")


def _add_text_output(proto: Any, name: str, texts: tuple[str, ...]) -> None:
    """onnxruntime-web cannot read a file's metadata, but it can read an output."""
    kind, shape = onnx.TensorProto.STRING, [len(texts)]
    encoded: Any = [text.encode(errors="replace") for text in texts]
    proto.graph.initializer.append(onnx.helper.make_tensor(f"all_{name}", kind, shape, encoded))
    proto.graph.node.append(onnx.helper.make_node("Identity", [f"all_{name}"], [name]))
    proto.graph.output.append(onnx.helper.make_tensor_value_info(name, kind, shape))


def _finished(proto: Any, metadata: Mapping[str, Any]) -> bytes:
    proto.producer_name, proto.producer_version = "uci-har", __version__
    onnx.helper.set_model_props(proto, {k: json.dumps(v) for k, v in metadata.items()})
    onnx.checker.check_model(proto, full_check=True)
    return proto.SerializeToString()


def _runner(content: bytes) -> Callable[..., Arrays]:
    """A function from the file's inputs to its outputs, by name."""
    with _naming_failures():
        session = onnxruntime.InferenceSession(content, providers=["CPUExecutionProvider"])
    names = [output.name for output in session.get_outputs()]

    @_naming_failures()
    def run(**inputs: np.ndarray) -> Arrays:
        return dict(zip(names, session.run(names, inputs), strict=True))

    return run


@contextmanager
def _naming_failures() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # onnxruntime's errors have no other common class
        raise HarError(f"onnxruntime cannot run this network on any batch: {error}") from error


def _plausible_rows(model: Model, count: int = 31) -> np.ndarray:
    """A saved model comes without its data, so the check makes some up."""
    rng, shape = np.random.default_rng(0), (count, *model.schema.shape)
    if model.schema.is_tokens:
        return rng.integers(model.schema.vocabulary, size=shape).astype(np.float32)
    centre, scale = model.weights.get("input_centre", 0.5), model.weights.get("input_scale", 0.2)
    return (centre + scale * rng.normal(size=shape)).astype(np.float32)

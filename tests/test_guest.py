"""As a library, it leaves its host's process as it found it."""

import subprocess
import sys
from pathlib import Path

import pytest

HOST = """
import gc, os, sys, warnings
import jax, numpy, onnxruntime, pandas, sklearn.base
from jax._src import xla_bridge

def state():
    return [
        dict(os.environ), dict(jax.config.values), gc.get_threshold(), gc.get_freeze_count(),
        warnings.showwarning, "NaN" in vars(numpy), numpy.random.get_state()[1].tolist(),
    ]

before = state()
import uci_har
for engine in ("xla", "mxnet"):
    model = uci_har.train("rnn", sys.argv[2], epochs=1, calibrate=False, engine=engine)
    uci_har.evaluate(model, sys.argv[2], engine=engine)
uci_har.export_onnx(model, sys.argv[1])
assert state() == before, [(a, b) for a, b in zip(before, state()) if a != b]
assert not xla_bridge.backends_are_initialized(), "JAX has started its backends, CUDA among them"

import mxnet
assert "Parameters" in mxnet.nd.relu.__doc__ and mxnet.nd.sparse.spsp, "MXNet has been patched"
"""


@pytest.mark.mxnet
def test_it_changes_no_variable_setting_collector_or_package_and_starts_no_gpu(
    tmp_path, uci_folder
):
    command = [sys.executable, "-c", HOST, tmp_path / "a.onnx", uci_folder.root]
    root = Path(__file__).parents[1]
    result = subprocess.run(command, capture_output=True, text=True, cwd=root, check=False)
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")

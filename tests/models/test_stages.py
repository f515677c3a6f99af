"""The Gluon source is what runs, and the shipped graphs only stand in for it."""

import json
import shutil
from pathlib import Path

import pytest

from scripts.trace_graphs import shipped_text, template
from uci_har.models.stages import SHIPPED, Stage

ROOT = Path(__file__).parents[2]


@pytest.mark.mxnet
def test_the_shipped_graphs_are_those_of_the_source():
    assert SHIPPED.read_text() == shipped_text(), "stale: run `python -m scripts.trace_graphs`"


@pytest.mark.mxnet
def test_a_network_that_the_primes_would_distort_is_not_shipped():
    with pytest.raises(SystemExit, match="cannot be shipped"):
        template(Stage("dense.MLP", {"classes": 6, "hidden": [202]}, {"width": 66}))


@pytest.fixture
def edited(tmp_path):
    """A copy of the project, with one piece of one file replaced."""

    def edit(file, old, new):
        for folder in ("uci_har", "scripts"):
            shutil.copytree(ROOT / folder, tmp_path / folder)
        path = tmp_path / "uci_har" / "models" / file
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))
        return tmp_path

    return edit


@pytest.mark.mxnet
def test_an_edit_to_the_network_takes_effect_at_once(script, edited, engine, uci_folder):
    def losses(*flags, **options):
        command = ("--data", uci_folder.root, "--epochs", 2, "--engine", engine.name, "--json")
        return json.loads(script(*command, *flags, **options).stdout)["runs"][0]["train_loss"]

    after = losses(root=edited("dense.py", '"relu"', '"tanh"'))
    assert after != losses()
    assert after == losses("--set", "activation=tanh")


def test_an_edit_without_mxnet_is_a_clear_error(script, edited, uci_folder):
    root = edited("dense.py", '"relu"', '"tanh"')
    result = script("--data", uci_folder.root, root=root, without=["mxnet"])
    assert (result.returncode, result.stdout) == (2, "")
    assert "models/dense.py has been edited, so this needs MXNet" in result.stderr
    other = ("train", "rnn", "--data", uci_folder.root, "--epochs", 1)
    assert script(*other, root=root, without=["mxnet"]).returncode == 0


@pytest.mark.mxnet
@pytest.mark.parametrize(
    "edit",
    [
        ("dense.py", "(64, 32)", "(64, 33)"),
        ("dense.py", "Uniform(0.01)", "Uniform(0.02)"),
        ("objectives.py", "loss / count", "loss / count / 2"),
        ("recipes.py", "learning_rate=0.08", "learning_rate=0.07"),
    ],
    ids=lambda edit: edit[2],
)
def test_an_edited_network_or_recipe_is_not_compared(script, edited, real_data, edit):
    out = script("--data", real_data, root=edited(*edit)).stdout
    assert "Test accuracy" in out and "Published" not in out


@pytest.mark.mxnet
def test_an_edit_that_xla_cannot_run_goes_to_mxnet(script, edited, uci_folder):
    root = edited("dense.py", "self.layers(x)  #", "F.arctan(self.layers(x))  #")
    for command in (["train", "mlp"], ["--seeds", 2], ["compare", "mlp"]):
        result = script(*command, "--data", uci_folder.root, "--epochs", 1, "--json", root=root)
        assert json.loads(result.stdout)["runs"][0]["engine"] == "mxnet"

import json
import subprocess
import sys

import numpy as np
import pytest

from uci_har import Model

pytestmark = pytest.mark.optimised


def test_the_real_run_prints_epochs_a_table_and_the_comparison(cli, real_data):
    out = cli("--data", real_data).out
    lines = [
        line.split() for line in out.splitlines() if line.startswith(("WALK", "SIT", "ST", "LAY"))
    ]
    assert [sum(map(int, line[1:])) for line in lines] == [496, 471, 420, 491, 532, 537]
    assert out.count("train accuracy") == 20
    assert "87.11%" in out


def test_many_seeds_on_the_real_data_centre_near_the_published_figure(cli, real_data, challenger):
    options = ("--engine", challenger.name, "--ctx", challenger.device, "--seeds", 100, "--json")
    runs = cli("--data", real_data, *options).json()["runs"]
    assert [run["seed"] for run in runs] == list(range(100))
    assert 0.87 < np.median([run["accuracy"] for run in runs]) < 0.888


def test_seeds_are_summed_up_and_the_published_run_is_placed(cli, real_data):
    scores = sorted(
        r["accuracy"] for r in cli("--data", real_data, "--seeds", 3, "--json").json()["runs"]
    )
    out = cli("--data", real_data, "--seeds", 3).out
    assert f"over 3 seeds: median {scores[1]:.2%}" in out
    assert f"Runs below it: {sum(score < 0.871 for score in scores)} of 3" in out


@pytest.mark.parametrize("seeds", [1, 3])
def test_a_run_that_collapses_is_called_so(cli, real_data, monkeypatch, seeds):
    """Which seeds collapse depends on the processor, so these get all their rows wrong instead."""
    command = ("--data", real_data, "--seeds", seeds)
    said = "This run collapsed" if seeds == 1 else "collapsed, to under 70%: 3."
    assert said not in cli(*command).out
    right = Model.probabilities
    monkeypatch.setattr(Model, "probabilities", lambda *given: np.roll(right(*given), 1, axis=1))
    assert said in cli(*command).out


@pytest.mark.parametrize(
    "flags",
    [
        ["--epochs", 2],
        ["--learning-rate", 0.05],
        ["--batch-size", 256],
        ["--validate"],
        ["--set", "min_steps=1300"],
        pytest.param(["--set", "activation=tanh"], marks=pytest.mark.mxnet),
    ],
    ids=lambda flags: " ".join(map(str, flags)),
)
def test_a_changed_recipe_is_not_compared(cli, real_data, flags):
    out = cli("--data", real_data, *flags).out
    assert "Test accuracy" in out and "Published" not in out


def test_the_published_values_given_as_flags_are_still_compared(cli, real_data):
    assert "Published" in cli("--data", real_data, "--epochs", 20, "--learning-rate", 0.08).out


def test_other_data_in_the_same_layout_is_not_compared(cli, uci_folder):
    out = cli("--data", uci_folder.root).out
    assert "Test accuracy" in out and "87.11" not in out


def test_the_demo_is_labelled_simulated_and_not_compared(cli):
    out = cli("--data", "demo").out
    assert "Test accuracy on simulated data" in out and "87.11" not in out


def test_json_follows_the_contract(cli, engine):
    (run,) = cli("--data", "demo", "--engine", engine.name, "--json").json()["runs"]
    about = [run[key] for key in ("model", "engine", "device", "seed", "fold")]
    assert about == ["mlp", engine.name, "cpu", 0, None]
    assert len(run["train_accuracy"]) == 20 and run["fit_seconds"] > 0
    assert run["accuracy"] == pytest.approx(np.trace(run["confusion"]) / np.sum(run["confusion"]))
    assert 0.8 < run["accuracy"] < 0.99  # learnable, but not trivial


def test_two_fresh_processes_print_the_same(script, engine):
    first, second = (script("--data", "demo", "--engine", engine.name) for _ in range(2))
    assert (first.returncode, first.stderr) == (0, "")
    assert first.stdout == second.stdout


def test_without_mxnet_the_shipped_graph_runs_on_xla(script):
    result = script("--data", "demo", "--json", without=["mxnet"])
    assert json.loads(result.stdout)["runs"][0]["engine"] == "xla"
    refusal = script("--data", "demo", "--engine", "mxnet", without=["mxnet"])
    assert refusal.returncode == 2 and "--engine xla" in refusal.stderr


def test_importing_and_asking_for_help_load_nothing_heavy():
    code = "import sys, uci_har.cli.main; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"mxnet", "jax", "scipy", "sklearn", "matplotlib", "numpy"} & set(loaded)

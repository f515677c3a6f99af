"""The manual's commands and code, as written, with a small demo for data and one epoch to a fit."""

import re
import shlex
import sys
from pathlib import Path

import numpy as np
import pytest

from tests.exports import sampled, sensor_logger, wave, write
from uci_har.models.recipes import Recipe

ROOT = Path(__file__).parents[1]
COMPARING = ROOT / "docs" / "comparing.md"
PAGES = [
    ROOT / "README.md",
    ROOT / "CHANGELOG.md",
    ROOT / "benchmarks" / "README.md",
    *sorted((ROOT / "docs").glob("*.md")),
]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


def commands(page):
    lines = [
        shlex.split(line, comments=True)
        for block in blocks(page, "sh")
        for line in block.splitlines()
    ]
    return [
        words[1:]
        for words in lines
        if words[:1] == ["uci-har"] and not {"gpu", "--cluster"} & set(words)
    ]


@pytest.fixture
def desk(tmp_path, monkeypatch, small_demo):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("UCI_HAR_DATA", "demo")
    monkeypatch.setattr(Recipe, "epochs_on", lambda *_: 1)
    monkeypatch.setattr(sys, "path", sys.path[:])
    write(tmp_path / "my_models.py", blocks(COMPARING, "python")[0])
    write(tmp_path / "walk.zip", sensor_logger(sampled()))
    for number, name in enumerate(["ann/rowing", "ann/skiing", "bo/rowing", "bo/skiing"], 1):
        movement = sampled(20, 50, signal=lambda t, speed=number: wave(t * speed))
        write(tmp_path / "my_recordings" / name / "monday.zip", sensor_logger(movement))


@pytest.mark.mxnet
@pytest.mark.parametrize(
    "page", [p for p in PAGES if commands(p) and p.stem != "devices"], ids=lambda p: p.stem
)
def test_the_commands_run(page, desk, cli):
    for words in commands(page):
        result = cli(*words)
        assert result.status == 0, (words, result.err)


@pytest.mark.mxnet
def test_the_python_runs(desk, capsys):
    exec("\n".join(blocks(ROOT / "docs" / "python.md", "python")), {})
    assert capsys.readouterr().out.split()[-1] in {"SITTING", "STANDING", "LAYING"}


@pytest.mark.mxnet
def test_the_comparison_runs_from_python(desk, capsys):
    exec("\n".join(blocks(COMPARING, "python")), {})
    assert "forest" in capsys.readouterr().out and Path("table.tex").exists()


def test_a_recording_is_written_as_the_c_example_reads_it(desk):
    exec(blocks(ROOT / "docs" / "devices.md", "python")[0], {})
    acceleration = np.loadtxt("samples.csv", delimiter=",")[:, :3]
    np.testing.assert_allclose(acceleration.mean(0), sampled().acc.mean(0), atol=0.01)


def test_a_study_is_added_up_by_person_and_date(desk, cli):
    cli("predict", "my_recordings", "--summary", "study.csv")
    exec(blocks(ROOT / "docs" / "days.md", "python")[0], names := {})
    seconds = 3600 * names["days"].hours_recorded.droplevel("date")
    assert seconds.to_dict() == pytest.approx({"ann": 40, "bo": 40}, abs=2)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []

"""What reaches a shared file, and what reaches the terminal."""

import base64
import os
import re
import zipfile

import numpy as np
import pandas as pd
import pytest

from tests.exports import write
from uci_har.privacy import public_command

PEOPLE = ["Annabel", "Bosworth", "Cyprian", "Delphine"]


def table(path, labels=("sit", "walk")):
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 2)), columns=["a", "b"])
    rows = rows.assign(person=np.repeat(PEOPLE, 10), label=list(labels) * 20)
    return write(path, rows.to_csv(index=False))


def text_of(page):
    html = page.read_text(encoding="utf-8")
    plots = [base64.b64decode(svg).decode() for svg in re.findall(r'base64,([^"]+)', html)]
    return "".join([html, *plots])


def test_a_model_and_its_reports_hold_no_folder_and_no_name(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("LOGNAME", "zebedee")
    home = tmp_path / "home" / "zebedee"
    flags = ("--data", table(home / "zebedee_rows.csv"), "--epochs", 1, "--report")
    cli("train", "linear", *flags, home / "a.html", f"--out={home}/a.har")
    cli("compare", "linear", *flags, home / "b.html")
    with zipfile.ZipFile(home / "a.har") as archive:
        model = b"".join(map(archive.read, archive.namelist())).decode("latin-1")
    for shared in (model, text_of(home / "a.html"), text_of(home / "b.html")):
        assert "USER_rows.csv" in shared
        assert not [word for word in ("zebedee", tmp_path.name, *PEOPLE) if word in shared]
    cli("compare", "linear", *flags, home / "b.html", "--names")
    assert any(name in text_of(home / "b.html") for name in PEOPLE)


def test_only_paths_are_cut_from_a_command():
    command = r"uci-har train ~/m/a.har --data 'C:\Users\ann\rows' --layout person/activity"
    assert public_command(command) == "uci-har train a.har --data rows --layout person/activity"


def test_a_relative_data_path_is_cut_however_the_flag_is_written():
    assert public_command("uci-har --data clinic/ann.csv") == "uci-har --data ann.csv"
    assert public_command("uci-har --data=clinic/ann.csv") == "uci-har --data=ann.csv"


def test_control_characters_never_reach_the_terminal(cli, tmp_path):
    file = table(tmp_path / "a\x1b[2J.csv", ["\x1b[31msit", "walk\x07"])
    trained = cli("train", "linear", "--data", file, "--epochs", 1, "--out", f"{file}.har")
    assert r"\x1b[31msit" in trained.out and r"a\x1b[2J.csv.har" in trained.err
    for result in (trained, cli("evaluate", file), cli("evaluate", file, "\x1b")):
        assert (result.out + result.err).replace("\n", "").isprintable()


def test_a_name_that_the_terminal_cannot_encode_is_spelled_out(script, tmp_path):
    command = ("train", "linear", "--data", table(tmp_path / "a.csv", ["歩", "sit"]), "--epochs", 1)
    result = script(*command, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert result.returncode == 0 and r"\u6b69" in result.stdout


@pytest.mark.parametrize(
    ("flags", "limit"),
    [
        (("--seeds", 10**30), "100,000"),
        (("--folds", 10**9), "1,000"),
        (("--set", "layers=60000"), "32"),
        (("--set", "units=60000"), "4,096"),
        (("--set", f"min_steps={10**12}"), "1,000,000"),
    ],
)
def test_an_absurd_number_is_refused_with_its_limit(cli, flags, limit):
    result = cli("compare", "gru", "--data", "demo", *flags)
    assert result.status == 2 and limit in result.err

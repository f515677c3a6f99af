import base64
import os
import re
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest

from uci_har import from_arrays, train
from uci_har.report.page import model_page
from uci_har.report.windows import plot_importance

pytestmark = pytest.mark.xdist_group("page")
NASTY = ["<script>alert(1)</script>", "$x^$ & <b>", "_日本語"]


@pytest.fixture(scope="module")
def trained():
    rng, labels = np.random.default_rng(0), np.arange(300) % 3
    x = rng.normal(size=(300, 8, 2)) + labels[:, None, None] * np.array([0, 0.5])
    data = from_arrays(
        x,
        np.array(NASTY)[labels],
        np.arange(300) // 30,
        columns=["noise", "$signal"],
        name="<img src=//a.test/$$>",
    )
    return train("attention", data, epochs=10, validate=True), data


@pytest.fixture(scope="module")
def page(trained):
    return model_page(*trained).html()


def test_names_stay_text_in_the_page_and_its_plots(page):
    assert "<script>" not in page and "<img src=//" not in page and "&lt;script&gt;alert(1)" in page
    plots = [
        ElementTree.fromstring(base64.b64decode(svg)) for svg in re.findall(r'base64,([^"]+)', page)
    ]
    assert set(NASTY) <= {text for plot in plots for text in plot.itertext()}


def test_the_page_shows_what_applies(page):
    for part in (
        "Confusions",
        "Each person",
        "Calibration",
        "A sample",
        "mistakes",
        "Attention",
        "symbolic graph",
        "uci-har train attention",
    ):
        assert part in page
    assert "Published" not in page


def test_shuffling_finds_the_channel_that_matters(trained):
    axes = plot_importance(trained[0], trained[1].test).axes[0]
    assert [label.get_text() for label in axes.get_yticklabels()] == ["$signal", "noise"]


def test_a_browser_loads_every_plot_with_no_error_and_no_outside_request(page, tmp_path):
    browser = shutil.which("chromium") or shutil.which("google-chrome")
    if not browser:
        pytest.skip("Chromium is not installed")
    (tmp_path / "page.html").write_text(page, encoding="utf-8")
    drawn = "[...frames[0].document.images].filter(image => image.naturalWidth).length"
    probe = f"onload = () => document.title = {drawn}"
    (tmp_path / "frame.html").write_text(
        f'<iframe src="page.html"></iframe><script>{probe}</script>'
    )
    flags = [
        "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
        "--disable-background-networking", "--disable-component-update", "--enable-logging=stderr",
        "--host-resolver-rules=MAP * ~NOTFOUND", "--allow-file-access-from-files", "--dump-dom",
        f"--user-data-dir={tmp_path / 'profile'}", f"--log-net-log={tmp_path / 'net.json'}",
        *["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0),
    ]  # fmt: skip
    result = subprocess.run(
        [browser, *flags, (tmp_path / "frame.html").as_uri()],
        capture_output=True,
        text=True,
        timeout=120,
        check=True,
    )
    assert f"<title>{page.count('<img')}</title>" in result.stdout
    assert "CONSOLE" not in result.stderr  # a request that the page's policy blocks is logged there
    assert "a.test" not in (tmp_path / "net.json").read_text()


def test_the_published_run_is_drawn_beside_ours(cli, real_data, tmp_path):
    assert cli("--data", real_data, "--seeds", 2, "--report", tmp_path / "a.html").status == 0
    page = (tmp_path / "a.html").read_text()
    assert (
        "Beside the published run" in page
        and "Published confusions" in page
        and "--seeds 2" in page
    )
    assert "Test accuracy of each seed" in page and "Median" in page and "Collapsed" in page


def test_one_published_run_is_drawn_over_a_band_of_seeds(cli, real_data, tmp_path, monkeypatch):
    monkeypatch.setattr("uci_har.cli.report.BAND_SEEDS", 2)
    cli("--data", real_data, "--report", tmp_path / "a.html")
    page = (tmp_path / "a.html").read_text()
    assert "Beside the published run" in page and "Which inputs matter" in page


def test_a_comparison_on_the_demo_is_labelled_simulated(cli, tmp_path):
    cli("compare", "linear", "--data", "demo", "--epochs", 1, "--report", tmp_path / "a.html")
    assert "Simulated data" in (tmp_path / "a.html").read_text()


def test_the_pretrained_model_is_reported_as_it_is_evaluated(cli, tmp_path, small_demo):
    (run,) = cli("evaluate", "pretrained", "--data", "demo", "--json").json()["runs"]
    cli("report", "pretrained", "--data", "demo", "--out", tmp_path / "a.html")
    assert f"{run['smoothed_accuracy']:.2%}" in (tmp_path / "a.html").read_text()

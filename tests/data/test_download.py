import hashlib
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import numpy as np
import pytest

from uci_har.data import download
from uci_har.data.sources import load_data


@pytest.fixture
def server(uci_folder, tmp_path, monkeypatch):
    """A loopback server with the archive at /good, and a machine that has no data yet."""
    root = uci_folder.root
    archive = Path(shutil.make_archive(str(root), "zip", root.parent, root.name)).read_bytes()
    bodies = {"/good": archive, "/corrupt": archive[::-1], "/cut": archive[:1000]}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests.append(self.path)
            self.send_response(200 if self.path in bodies else 404)
            self.send_header("Content-Length", str(len(archive)))
            self.end_headers()
            self.wfile.write(bodies.get(self.path, b""))

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr(download, "CHECKOUT", tmp_path)
        monkeypatch.setenv("UCI_HAR_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("UCI_HAR_SHA256", hashlib.sha256(archive).hexdigest())
        yield server
        server.shutdown()


def test_the_archive_is_downloaded_once(server, uci_folder, monkeypatch):
    monkeypatch.setenv("UCI_HAR_URL", f"{server.url}/good")
    for _ in range(2):
        np.testing.assert_array_equal(load_data(view="mean-std").train.x, uci_folder.train)
    assert server.requests == ["/good"]


def test_a_checkout_downloads_to_its_data_folder(server, tmp_path, monkeypatch):
    (tmp_path / "pyproject.toml").touch()
    (tmp_path / "data").mkdir()
    monkeypatch.setenv("UCI_HAR_URL", f"{server.url}/good")
    assert download.find_or_download() == tmp_path / "data" / "uci_har.zip"


def test_the_mirror_serves_when_the_first_address_fails(server, monkeypatch):
    monkeypatch.delenv("UCI_HAR_URL")
    monkeypatch.setattr(download, "ADDRESSES", [f"{server.url}/corrupt", f"{server.url}/good"])
    assert len(load_data(view="mean-std").train) == 24
    assert server.requests == ["/corrupt", "/good"]


@pytest.mark.parametrize("path", ["/corrupt", "/cut", "/absent", None])
def test_a_failed_download_leaves_nothing_and_says_what_to_do(
    server, cli, tmp_path, monkeypatch, path
):
    if path:
        monkeypatch.setenv("UCI_HAR_URL", server.url + path)
    result = cli("--engine", "xla")
    assert result.status == 2
    assert str(tmp_path / "cache") in result.err and "--data demo" in result.err
    assert not [file for file in (tmp_path / "cache").rglob("*") if file.is_file()]

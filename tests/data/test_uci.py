import os
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest

from uci_har.data import uci
from uci_har.data.sources import load_data
from uci_har.storage import cache_folder


def zipped(root):
    path = Path(shutil.make_archive(str(root), "zip", root.parent, root.name))
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("__MACOSX/UCI HAR Dataset/features.txt", "junk")
        archive.writestr("__MACOSX/UCI HAR Dataset/train/._X_train.txt", "junk")
    return path


def nested(root):
    with zipfile.ZipFile(root.parent / "official.zip", "w") as archive:
        archive.write(zipped(root), "UCI HAR Dataset.zip")
    return root.parent / "official.zip"


def moved(root, rename):
    for file in list(root.rglob("*.txt")):
        target = root.with_name("copy") / rename(file.relative_to(root))
        target.parent.mkdir(parents=True, exist_ok=True)
        file.rename(target)
    return root.with_name("copy")


def read_only(root):
    for path in [root, *root.rglob("*")]:
        path.chmod(0o555)
    return root


def rewritten(change):
    def rewrite(root):
        for file in root.rglob("*.txt"):
            file.write_bytes(change(file.read_bytes()))
        return root

    return rewrite


FORMS = {
    "folder": lambda root: root,
    "parent": lambda root: root.parent,
    "zip": zipped,
    "nested zip": nested,
    "two folders deep": lambda root: moved(root, lambda name: f"project/data/UCI/{name}"),
    "flattened": lambda root: moved(root, lambda name: name.name),
    "HAPT's names": lambda root: moved(
        root, lambda name: str(name).replace("subject", "subject_id").replace("train/", "Train/")
    ),
    "UTF-16": rewritten(lambda text: text.decode().encode("utf-16")),
    "read-only": read_only,
    "accents": lambda root: root.rename(root.with_name("données d'été [1]")),
    "LF": rewritten(lambda text: text.replace(b"\r\n", b"\n")),
    "tabs": rewritten(lambda text: text.replace(b" ", b"\t")),
    "blank lines": rewritten(lambda text: text + b"\r\n \r\n\n"),
    "byte-order mark": rewritten(lambda text: b"\xef\xbb\xbf" + text),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_the_data_gives_the_written_numbers(uci_folder, form):
    source = FORMS[form](uci_folder.root)
    before = sorted(uci_folder.root.parent.rglob("*"))
    data = load_data(source, "mean-std")
    np.testing.assert_array_equal(data.train.x, uci_folder.train)
    assert data.test.y.tolist() == [0, 1, 2, 3, 4, 5] * 2
    assert sorted(uci_folder.root.parent.rglob("*")) == before


def test_the_signals_are_found_in_a_folder_of_any_name(uci_folder):
    expected = np.loadtxt(uci_folder.root / "test/Inertial Signals/total_acc_z_test.txt")
    copy = moved(uci_folder.root, lambda name: str(name).replace(" ", ""))
    np.testing.assert_allclose(load_data(copy).test.x[..., -1], expected, atol=1e-6)


def test_the_loader_keeps_the_66_columns_and_no_others(uci_folder):
    x = uci.load_features(uci_folder.root).train.x
    np.testing.assert_array_equal(x, uci_folder.train)
    assert x.shape == (24, 66) and x.flags.c_contiguous


@pytest.mark.parametrize(
    ("file", "line", "message"),
    [
        ("train/X_train.txt", "1 " * 67, "X_train.txt, line 3: found 67 values, expected 68"),
        ("train/X_train.txt", "1 " * 67 + "abc", "X_train.txt, line 3, column 68: 'abc'"),
        ("test/X_test.txt", "NaN " + "1 " * 67, "X_test.txt, line 3, column 1: 'NaN'"),
        ("test/X_test.txt", "1e99 " + "1 " * 67, "X_test.txt, line 3, column 1: '1e99'"),
        ("test/X_test.txt", "2.8\0e-3 " + "1 " * 67, "X_test.txt, line 3, column 1: '2.8"),
        ("train/y_train.txt", "7", "y_train.txt, line 3: 7 is outside 1 to 6"),
        ("train/y_train.txt", "0", "y_train.txt, line 3: 0 is outside 1 to 6"),
        ("train/y_train.txt", "2.5", "y_train.txt, line 3: 2.5 is outside 1 to 6"),
        ("test/X_test.txt", "", "X_test.txt has 11 rows, but y_test.txt has 12"),
        ("test/X_test.txt", None, "X_test.txt is missing"),
        ("features.txt", None, "features.txt is missing"),
    ],
)
@pytest.mark.parametrize("form", ["folder", "zip"])
def test_a_fault_exits_with_2_and_names_its_place(cli, uci_folder, form, file, line, message):
    path = uci_folder.root / file
    lines = path.read_text().splitlines()
    path.unlink()
    if line is not None:
        path.write_text("\n".join([*lines[:2], line, *lines[3:]]))
    result = cli("--data", FORMS[form](uci_folder.root))
    assert (result.status, result.out) == (2, "")
    assert message in result.err


def test_a_second_load_does_not_parse(uci_folder, monkeypatch):
    load_data(uci_folder.root, "mean-std")
    monkeypatch.delattr(uci, "read_numbers")
    np.testing.assert_array_equal(load_data(uci_folder.root, "mean-std").train.x, uci_folder.train)


def test_an_edit_that_keeps_size_and_date_is_noticed(uci_folder):
    load_data(uci_folder.root, "mean-std")
    labels = uci_folder.root / "test" / "y_test.txt"
    stat = labels.stat()
    labels.write_text("6\n" * 12)
    os.utime(labels, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    assert load_data(uci_folder.root, "mean-std").test.y.tolist() == [5] * 12


@pytest.mark.parametrize("damage", [lambda b: b[:99], lambda b: b[:999] + bytes(9) + b[1008:]])
def test_a_damaged_cache_is_parsed_again(uci_folder, monkeypatch, tmp_path, damage):
    monkeypatch.setenv("UCI_HAR_CACHE", str(tmp_path / "cache"))
    fingerprint = load_data(uci_folder.root, "mean-std").fingerprint()
    (entry,) = cache_folder().rglob("*.npz")
    entry.write_bytes(damage(entry.read_bytes()))
    assert load_data(uci_folder.root, "mean-std").fingerprint() == fingerprint


def test_a_cache_that_cannot_be_written_does_not_stop_the_run(uci_folder, monkeypatch):
    monkeypatch.setenv("UCI_HAR_CACHE", str(uci_folder.root / "features.txt" / "cache"))
    np.testing.assert_array_equal(load_data(uci_folder.root, "mean-std").train.x, uci_folder.train)

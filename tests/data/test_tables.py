import numpy as np
import pytest

from uci_har import HarError, load_data
from uci_har.sensors.features import FEATURES

ROWS = [
    (f"{n / 8 - 1:.4f}", str(n * n), "Walk" if n % 2 else "Sit", str(n // 4)) for n in range(16)
]
CLEAN = "speed,count,label,subject\n" + "".join(",".join(row) + "\n" for row in ROWS)

FORMS = {
    "clean": CLEAN,
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces after commas": CLEAN.replace(",", ", "),
    "a title": "My data, 2024\n\n" + CLEAN,
    "a padded title": "My data,,,\n,,,\n" + CLEAN,
    "empty rows": CLEAN.replace("1\n", "1\n\n,,,\n"),
    "letter case": CLEAN.replace("label,subject", "LABEL,Subject").replace("Walk", "WALK ", 2),
    "a closing point": CLEAN.replace("Walk", "Walk.", 1),
    "notes in some rows": CLEAN.replace("subject\n", "subject,note\n").replace("1\n", "1,ok\n"),
    "semicolons in notes": CLEAN.replace("\n", ",hip; left\n").replace("hip; left", "note", 1),
    "a title above semicolons": "My data, 2024\n" + CLEAN.replace(",", ";").replace(".", ","),
    "Windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "trailing commas": CLEAN.replace("\n", ",\n"),
    "a saved index": "".join(f"{n or ''},{line}\n" for n, line in enumerate(CLEAN.splitlines())),
    "a repeated header": CLEAN.replace("\n0.0000", "\nspeed,count,label,subject\n0.0000"),
    "a subject's id": CLEAN.replace("subject", "Subject ID"),
    "a typeset minus": CLEAN.replace("-", "−"),
}


def load(tmp_path, text, **options):
    (tmp_path / "table.csv").write_text(text, encoding="utf-8", newline="")
    return load_data(tmp_path / "table.csv", **options)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_table_gives_the_written_values(tmp_path, form):
    data = load(tmp_path, FORMS[form])
    rows = data.train + data.test
    rows = rows[np.argsort(rows.x[:, 1])]
    assert (data.schema.columns, data.schema.classes) == (("speed", "count"), ("Sit", "Walk"))
    assert rows.x.tolist() == [[n / 8 - 1, n * n] for n in range(16)]
    assert rows.y.tolist() == [0, 1] * 8
    assert data.split == "by person" and not set(data.train.subjects) & set(data.test.subjects)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace(",4,", ",,"), "line 4, column 'count' is empty"),
        ("Title\n\n" + CLEAN.replace(",4,", ",four,"), "line 6, column 'count': 'four'"),
        (CLEAN.replace(",4,", ",NaN,"), "line 4, column 'count': 'NaN'"),
        (CLEAN.replace(",4,Sit", ",4,"), "line 4, column 'label' is empty"),
        (CLEAN.replace("0.7500", "0,7500"), "line 4: more than 4 values"),
        (CLEAN.replace("label", "kind"), "Choose with `--label` from: speed, count, kind"),
        (CLEAN.replace("count", "class"), "more than one column"),
        ("a;label\n1,234;x\n2,500;y\n", "decimal mark or a thousands mark"),
        ("a;label\n900;x\n1.037;y\n", "decimal mark or a thousands mark"),
        (CLEAN.replace(",4,Sit", ",4,N/A"), "line 4, column 'label' is empty"),
        ("", "is empty"),
    ],
)
def test_a_faulty_or_ambiguous_table_names_the_cause(tmp_path, text, message):
    with pytest.raises(HarError, match=message):
        load(tmp_path, text)


def test_axes_without_times_are_refused_with_the_flag_that_makes_them_features(tmp_path):
    text = CLEAN.replace("speed,count,label,subject", "x,y,label,z")
    with pytest.raises(HarError, match=r"`--rate`.*`--keep x,y,z`"):
        load(tmp_path, text)
    assert load(tmp_path, text, keep=["x", "y", "z"]).schema.columns == ("x", "y", "z")


def test_kaggles_edition_keeps_its_split_and_gives_mlp_its_66_columns(tmp_path):
    header = ",".join(
        f'"{name}"' for name in ["angle(X,gravityMean)", *FEATURES, "subject", "Activity"]
    )
    for name, count in [("train", 4), ("test", 2)]:
        rows = [
            ",".join(["9", *["0.5"] * 65, str(-count - n), str(count), "AB"[n % 2]])
            for n in range(count)
        ]
        (tmp_path / f"{name}.csv").write_text("\n".join([header, *rows]))
    data = load_data(tmp_path, "mean-std")
    assert (data.train.x.shape, data.test.x.shape, data.train.x.max()) == ((4, 66), (2, 66), 0.5)
    assert load_data(tmp_path, "features").schema.shape == (67,)


def test_arrays_load_from_npz_with_their_own_test_set(tmp_path):
    x, y = np.arange(60).reshape(10, 6), np.arange(60).reshape(10, 6) % 3 - 1
    np.savez(tmp_path / "a.npz", X_train=x[:7], y_train=y[:7], X_test=x[7:], y_test=y[7:])
    data = load_data(tmp_path / "a.npz")
    assert (data.schema.per_step, data.schema.vocabulary) == (True, 60)
    assert data.test.y.tolist() == y[7:].tolist()
    np.savez(tmp_path / "b.npz", x=np.array([{}]), y=[1])
    with pytest.raises(HarError, match="plain arrays"):
        load_data(tmp_path / "b.npz")


def test_only_the_arrays_that_are_used_say_which_rows_are_test_rows(tmp_path):
    x, y = np.random.default_rng(0).normal(size=(10, 3)), np.arange(10) % 2
    arrays = {"x_train": x[:7], "x_test": x[7:], "y_train": y[:7], "y_test": y[7:]}
    np.savez(tmp_path / "a.npz", **arrays, counts_train=[4, 3], counts_test=[1, 2])
    assert load_data(tmp_path / "a.npz").test.y.tolist() == y[7:].tolist()


def test_rows_and_labels_that_are_split_at_different_places_are_refused(tmp_path):
    x, y = np.random.default_rng(0).normal(size=(10, 3)), np.arange(10) % 2
    np.savez(tmp_path / "a.npz", x_train=x[:7], x_test=x[7:], y_train=y[:6], y_test=y[6:])
    with pytest.raises(HarError, match="x_train has 7, y_train has 6"):
        load_data(tmp_path / "a.npz")


def test_a_json_file_sets_the_sine_generator(tmp_path):
    stretch = '"flat_length": [9, 9], "flat_start": [5, 5], "flat_share": 0.2'
    (tmp_path / "s.json").write_text('{"count": 100, "length": 60, ' + stretch + "}")
    data = load_data(tmp_path / "s.json")
    rows = data.train + data.test
    assert (rows.x.shape, rows.y.sum(), len(data.test), len(data.validation)) == (
        (100, 60, 1),
        20,
        20,
        10,
    )
    assert ((np.ptp(rows.x[:, 5:14, 0], axis=1) == 0) == rows.y).all()

"""No score is raised by a copy, an overlap, a known person, or a column that is no feature."""

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets
from sklearn.ensemble import ExtraTreesClassifier

from tests.exports import plain, sampled, wave, write
from uci_har import HarError, Hints, evaluate, from_arrays, load_data, load_model, save_model, train
from uci_har.api import load_for
from uci_har.data.splits import folds, hold_out


def save(path, frame):
    return write(path, frame.to_csv(index=False))


def noise(rng, rows, columns=3):
    return pd.DataFrame(rng.normal(size=(rows, columns)).round(4)).add_prefix("f")


def cohort(people, seed=0):
    """Ten rows a person, which are alike and have one label: all that can be learned is who."""
    who = np.repeat(people, 10)
    rows = noise(np.random.default_rng(seed), len(who), 30) / 10
    rows += np.random.default_rng(99).normal(size=(100, 30))[who]
    return rows.assign(subject=who, label=who % 2)


def rigged(rng):
    """A table whose labels carry no signal, with a random choice of ways to score all the same."""
    people, each = 80, 8
    who = np.repeat(np.arange(people), each)
    rows = noise(rng, len(who), 6)
    order = np.arange(len(who))
    labels = rng.permutation(people)[who] % 2
    if rng.random() < 0.5:  # people who can be recognised
        rows += rng.normal(size=(people, 6))[who] * rng.choice([0, 1, 5])
        codes = [who, rng.permutation(1000)[who], np.char.add("k", who.astype(str))]
        rows["zq"] = codes[rng.integers(3)]
    else:
        labels = order // rng.choice([40, 320]) % 2
    leaks = {
        "seq": order + rng.integers(1000),
        "wall": 1.7e9 + order * 2.56 + rng.uniform(0, 0.5, len(who)),
        "tick": order % 160 * 0.02,
        "kind": labels * 3 + 2,
    }
    rows = rows.assign(label=labels, **{k: v for k, v in leaks.items() if rng.random() < 0.5})
    if rng.random() < 0.5:
        rows = pd.concat([rows, rows.sample(frac=rng.uniform(0.3, 1), random_state=rng)])
        if rng.random() < 0.5:
            rows["line"] = np.arange(len(rows))
    return rows.sample(frac=1, random_state=rng) if rng.random() < 0.5 else rows


def memorised(training, test):
    """The score of a learner that makes the most of any leak."""
    forest = ExtraTreesClassifier(20, random_state=0).fit(training.x, training.y)
    return forest.score(test.x, test.y)


def test_labels_without_signal_score_at_chance_whatever_else_a_table_holds(tmp_path):
    scores = []
    for seed in range(40):
        data = load_data(save(tmp_path / "a.csv", rigged(np.random.default_rng(seed))))
        assert data.schema.columns == ("f0", "f1", "f2", "f3", "f4", "f5"), seed
        kept, held, _ = folds(data.train, 2)[0]
        scores.append(
            [memorised(data.train, data.test), memorised(data.train[kept], data.train[held])]
        )
    # Twenty test people give a standard error of 0.11, and forty tables one of 0.02.
    assert np.max(scores) < 0.83 and np.mean(scores, axis=0).max() < 0.55


@pytest.mark.parametrize("name", ["breast_cancer", "iris", "wine", "digits"])
@pytest.mark.parametrize("is_sorted", [False, True])
def test_honest_features_are_kept(tmp_path, name, is_sorted):
    table = getattr(datasets, f"load_{name}")(as_frame=True).frame
    if is_sorted:
        table = table.sort_values(table.columns[3])
    data = load_data(save(tmp_path / "a.csv", table))
    assert (data.schema.columns, data.split) == (tuple(table)[:-1], "by row, stratified")


@pytest.mark.parametrize("sorted_by", ["weight", "age", "rating", "f0"])
def test_features_that_separate_or_are_small_integers_are_kept(tmp_path, sorted_by):
    rng = np.random.default_rng(0)
    age = rng.integers(20, 60, 400)
    table = noise(rng, 400).add(age / 20, axis=0).assign(age=age, rating=rng.integers(1, 6, 400))
    table = table.assign(weight=rng.normal(size=400) + 9 * (age > 40), label=age > 40)
    data = load_data(save(tmp_path / "a.csv", table.sort_values(sorted_by)))
    assert (data.schema.columns, data.split) == (tuple(table)[:-1], "by row, stratified")


def test_the_output_names_the_columns_and_flags_override_them(cli, tmp_path):
    table = noise(np.random.default_rng(0), 40, 2).assign(time=range(40), label=[0, 1] * 20)
    file = save(tmp_path / "a.csv", table.assign(activity_id=table.label + 1))
    notices = cli("train", "linear", "--data", file, "--epochs", 1).err
    assert "Features: f0, f1." in notices
    assert "time (counts rows or tells the time), activity_id (restates the label)" in notices
    data = load_data(file, keep=["time"], drop=["F0"])
    assert data.schema.columns == ("f1", "time")
    assert np.sum(evaluate(train("linear", data, epochs=1), file).confusion) == 10


@pytest.mark.parametrize("name", ["id", "subj", "pid", "patient_id", "zq"])
def test_a_repeating_identifier_keeps_people_apart(tmp_path, name):
    file = save(tmp_path / "a.csv", cohort(range(12)).rename(columns={"subject": name}))
    data = load_data(file)
    assert (data.split, len(set(data.test.subjects)), data.schema.shape) == ("by person", 3, (30,))
    assert load_data(file, subject="none").test.subjects is None


def features_of(tmp_path, label=None, **columns):
    """Which of these columns are kept, in a table of 300 rows and by default three classes."""
    label = np.arange(300) // 100 if label is None else label
    table = noise(np.random.default_rng(0), 300).assign(label=label, **columns)
    return load_data(save(tmp_path / "a.csv", table)).schema.columns[3:]


def test_clocks_are_told_from_durations_by_their_names(tmp_path):
    clocks = ["seconds_elapsed", "elapsed_time", "seconds", "millis", "Time (min)", "window_start"]
    honest = ("reaction_time", "stride_time", "T_min", "tBodyAcc-mean()-X", "sleep_seconds")
    rng = np.random.default_rng(1)
    assert features_of(tmp_path, **{n: rng.normal(size=300) for n in (*clocks, *honest)}) == honest


def test_dates_in_any_order_are_no_feature_but_other_large_numbers_are(tmp_path):
    rng = np.random.default_rng(1)
    wall, size = 1.7e9 + rng.uniform(0, 1e6, 300), rng.uniform(1.2e9, 2e9, 300)
    assert features_of(tmp_path, wall=wall, size=size) == ("size",)


def test_a_label_with_a_slip_is_no_feature_but_a_rare_event_is(tmp_path):
    code, falls = np.arange(300) // 100, np.zeros(300)
    code[5] = falls[7] = 2
    assert features_of(tmp_path, code=code, falls=falls) == ("falls",)


def test_codes_within_classes_are_no_feature_but_a_scale_is(tmp_path):
    code, effort = np.repeat([11, 12, 21, 22, 31, 32], 50), np.arange(300) // 50
    assert features_of(tmp_path, code=code, effort=effort) == ("effort",)


@pytest.mark.parametrize("person", ["id", "zq"])
def test_trials_that_everyone_repeats_are_not_taken_for_people(tmp_path, person):
    table = cohort(range(12)).rename(columns={"subject": person}).assign(trial=[1, 2] * 60)
    data = load_data(save(tmp_path / "a.csv", table))
    assert {*data.train.subjects, *data.test.subjects} == set(range(12))


def test_crossed_identifiers_need_a_choice(tmp_path):
    table = cohort(range(12)).rename(columns={"subject": "id"}).assign(room_id=[1, 2] * 60)
    file = save(tmp_path / "a.csv", table)
    with pytest.raises(HarError, match=r"id, room_id\. Choose with `--subject`"):
        load_data(file)
    assert len(set(load_data(file, subject="id").test.subjects)) == 3
    assert load_data(file, subject="none").test.subjects is None


def test_crossed_factors_are_features_unless_they_make_a_clock(tmp_path):
    slow, fast = np.divmod(np.arange(300), 25)
    assert features_of(tmp_path, 2 * slow + fast > 23, a=slow, b=fast) == ("a", "b")
    assert "b" not in features_of(tmp_path, a=slow, b=fast)


def test_people_with_the_same_few_answers_are_not_copies(tmp_path):
    table = pd.DataFrame(np.random.default_rng(0).integers(2, size=(200, 4)), columns=[*"abcd"])
    table = table.assign(subject=np.arange(200) // 50)
    assert len(load_data(save(tmp_path / "a.csv", table), label="d").train) == 150


def test_people_who_cannot_be_held_out_are_refused():
    with pytest.raises(HarError, match="--subject none"):
        from_arrays(np.arange(40)[:, None], np.arange(40) // 20, np.arange(40) // 20)


def test_rows_that_continue_one_another_are_split_by_time(tmp_path):
    drift = noise(np.random.default_rng(0), 400).cumsum()
    data = load_data(save(tmp_path / "a.csv", drift.assign(label=np.arange(400) // 200)))
    assert data.split == "by time, with a gap"


def test_an_array_of_people_is_obeyed_or_refused(tmp_path):
    table = cohort(range(8))
    np.savez(tmp_path / "a.npz", x=table.iloc[:, :30], y=table.label, wearer=table.subject)
    assert load_data(tmp_path / "a.npz", subject="wearer").split == "by person"
    with pytest.raises(HarError, match="no array 'person'"):
        load_data(tmp_path / "a.npz", subject="person")


@pytest.mark.parametrize(
    ("test", "left"),
    [
        (pd.concat([cohort([0, 1]).assign(subject=9), cohort([4])]), 10),
        (cohort([3, 4, 5], seed=1), 20),
        (cohort([0, 1]), "every test row"),
        (cohort([0, 1], seed=1), "every test person"),
    ],
)
def test_a_given_test_set_loses_training_rows_and_training_people(tmp_path, test, left):
    save(tmp_path / "train.csv", cohort(range(4)))
    save(tmp_path / "test.csv", test)
    if isinstance(left, str):
        with pytest.raises(HarError, match=left):
            load_data(tmp_path)
    else:
        assert len(load_data(tmp_path).test) == left


def test_overlapping_windows_in_arrays_stay_on_one_side():
    rng = np.random.default_rng(0)
    starts = rng.permutation(120) * 25
    x = rng.normal(size=(3100, 2))[starts[:, None] + np.arange(64)]
    data = from_arrays(x, starts // 1500, split_seed=None)
    for kept, held, _ in [hold_out(data.test, 8), *folds(data.test, 8)]:
        assert np.abs(starts[kept, None] - starts[held]).min() > 25


def shaky(seed):
    """At an uneven 100 Hz, so that a cut changes every sample that is made from it."""
    rng = np.random.default_rng(seed)
    return sampled(30, 100, 0.2, lambda t: wave(t) + rng.normal(0, 0.02, (len(t), 6)))


def trimmed(movement):
    part = movement._make(values[333:2111] for values in movement)
    return part._replace(t=part.t - part.t[0])


def test_a_trimmed_copy_counts_once_and_is_recognised_by_a_saved_model(tmp_path):
    for seed, name in enumerate(["row/1", "row/2", "ski/1", "ski/2"]):
        write(tmp_path / "mine" / f"{name}.csv", plain(shaky(seed)))
    originals = load_data(tmp_path / "mine", "mean-std")
    write(tmp_path / "mine/row/0.csv", plain(trimmed(shaky(0))))
    write(tmp_path / "mine/row/3.zip", {"a.csv": plain(shaky(1))})
    assert load_data(tmp_path / "mine", "mean-std").fingerprint() == originals.fingerprint()

    for seed in (0, 1):  # of which one was trained on
        write(tmp_path / "cuts" / f"row/{seed}.csv", plain(trimmed(shaky(seed))))
    save_model(train("mlp", originals, epochs=1, calibrate=False), tmp_path / "a.har")
    cuts = load_data(tmp_path / "cuts", "mean-std", split_seed=None, hints=Hints(layout="activity"))
    assert np.sum(evaluate(tmp_path / "a.har", cuts).confusion) == len(cuts.test) / 2 == 12


@pytest.mark.parametrize("renamed", [False, True])
def test_people_that_a_model_has_seen_are_scored_apart(tmp_path, renamed):
    first = cohort(range(8))
    data = load_data(save(tmp_path / "a.csv", first))
    save_model(train("linear", data), tmp_path / "a.har")
    later = cohort(range(12), seed=1)
    if renamed:  # so that only their old rows show who they are
        later = pd.concat([first, later]).eval("subject = subject + 50")
    scores = evaluate(tmp_path / "a.har", save(tmp_path / "b.csv", later))
    new = {*data.test.subjects, 8, 9, 10, 11}
    assert {int(person) % 50 for person in scores.per_person} == new
    assert scores.seen_people_accuracy == 1
    going_on = load_for(load_model(tmp_path / "a.har"), tmp_path / "b.csv", {}, split_seed=0)
    assert set(going_on.test.subjects % 50) <= new


def test_the_people_of_a_published_study_are_not_a_users_own():
    demo = load_data("demo", "mean-std")
    rows = demo.test
    own = from_arrays(rows.x, rows.y, rows.subjects - 15, columns=demo.schema.columns)
    provenance = train("linear", demo, epochs=1).provenance
    unseen = np.zeros(len(own.test), bool)
    assert not provenance.knows_people(own.test, own.study, unseen).any()
    assert provenance.knows_people(own.test, demo.study, unseen).all()


def test_a_large_offset_costs_nothing_even_in_the_saved_model(tmp_path):
    values = np.random.default_rng(0).uniform(5, 10, 100) * np.tile([-1, 1], 50)
    file = save(tmp_path / "a.csv", pd.DataFrame({"f": 1e9 + values, "label": values > 0}))
    save_model(train("linear", file), tmp_path / "a.har")
    assert evaluate(tmp_path / "a.har", file).confusion == [[13, 0], [0, 13]]
    model = load_model(tmp_path / "a.har")
    assert model.predict([[1e9 - 6], [1e9 + 6]]).tolist() == ["False", "True"]


@pytest.mark.parametrize("command", [("train", "mlp"), ("reproduce",)])
@pytest.mark.parametrize(
    ("source", "flag"),
    [
        ("demo", ("--label", "kind")),
        ("demo", ("--split-seed", 1)),
        ("UCI HAR Dataset", ("--subject", "who")),
        ("UCI HAR Dataset", ("--no-apple-sign",)),
        ("a.csv", ("--layout", "activity")),
        ("a.csv", ("--rate", 50)),
        ("a.csv", ("--keep", "f99")),
        ("a.npz", ("--units", "g")),
        ("walks", ("--background", "other")),
        ("walks", ("--drop", "x")),
    ],
)
def test_a_flag_that_does_not_apply_is_refused(cli, uci_folder, tmp_path, command, source, flag):
    save(tmp_path / "a.csv", cohort(range(4)))
    np.savez(tmp_path / "a.npz", x=np.eye(8), y=np.arange(8) % 2)
    for seed, name in enumerate(["row", "ski"] if source == "walks" else []):
        write(tmp_path / "walks" / name / "a.csv", plain(shaky(seed)))
    result = cli(*command, "--data", source if source == "demo" else tmp_path / source, *flag)
    assert result.status == 2 and flag[0].replace("no-", "") in result.err


def test_an_uneven_counter_and_a_date_in_digits_are_no_features(tmp_path):
    rng = np.random.default_rng(0)
    table = noise(rng, 600, 2).assign(
        zq=np.sort(rng.choice(60_000, 600, replace=False)),
        qz=np.repeat([20240429, 20240430, 20240501, 20240503], 150),
        label=np.repeat(["a", "b", "c"], 200),
    )
    assert load_data(save(tmp_path / "a.csv", table)).schema.columns == ("f0", "f1")

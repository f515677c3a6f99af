"""Tables in a folder of recordings that are no recording."""

import pytest

from tests.exports import plain, sampled, text, write
from uci_har import HarError, Hints, predict_study, read_recording

M = sampled()
PEOPLE = "participant_id,age,height,weight\n" + "".join(f"{n},30,170,70\n" for n in range(300))
TABLES = {
    "a row for each person": PEOPLE,
    "no three columns of numbers": "day,note,mood\n" + "1,tired,3\n" * 300,
    "too few rows": "name,age,height,weight\nAda,36,170,60\nBo,41,180,80\n",
}


@pytest.mark.parametrize("columns", [(), ("time", "x", "y", "z", "", "", "")])
@pytest.mark.parametrize("reason", TABLES)
def test_a_table_of_something_else_is_left_out_with_its_reason(tmp_path, caplog, reason, columns):
    write(tmp_path, {"participants.csv": TABLES[reason], "walk.csv": plain(M)})
    assert read_recording(tmp_path, Hints(columns=columns)).name.endswith("walk.csv")
    (notice,) = caplog.messages
    assert "participants.csv is no recording" in notice and reason in notice


def test_such_a_table_is_no_error_in_a_study(cli, tmp_path):
    write(tmp_path, {"participants.csv": PEOPLE, "ann/walk.csv": plain(M)})
    result = cli("predict", tmp_path)
    assert result.status == 0 and "--columns" not in result.err


def test_a_long_study_names_it_again_at_the_end(cli, tmp_path):
    walks = {f"p{number}/walk.csv": plain(sampled(4 + number)) for number in range(5)}
    write(tmp_path, {"a.csv": PEOPLE} | walks)
    last_line = cli("predict", tmp_path).err.splitlines()[-1]
    assert last_line == f"Left out: {tmp_path / 'a.csv'} does not look like a recording."


def test_samples_under_unknown_names_still_ask_for_columns(tmp_path):
    write(tmp_path, {"a.csv": text("t,one,two,three", M.t, M.acc)})
    with pytest.raises(HarError, match="--columns"):
        read_recording(tmp_path)


def test_a_folder_of_such_tables_alone_is_an_error(tmp_path):
    write(tmp_path, {"participants.csv": PEOPLE})
    with pytest.raises(HarError, match="holds no recording"):
        read_recording(tmp_path)
    with pytest.raises(HarError, match="none of the files is a recording"):
        predict_study(tmp_path)

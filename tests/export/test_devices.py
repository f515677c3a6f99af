"""The exported recogniser: as C, on an emulated microcontroller, and as ONNX."""

import csv
import io
import json
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from tests import devices
from tests.export.test_networks import with_random_weights
from tests.test_docs import ROOT, blocks
from tests.wearers import folder_of_wearers, shaken, wearing
from uci_har import HarError, export_c, export_stream, load_model, save_model
from uci_har.cli.main import main
from uci_har.data.spec import motion_schema
from uci_har.export import arena, c_source
from uci_har.export.c_files import example_input

pytest.importorskip("emx_onnx_cgen")
pytest.importorskip("onnxruntime")
pytestmark = [
    pytest.mark.skipif(not shutil.which("cc"), reason="there is no C compiler"),
    pytest.mark.optimised,
    pytest.mark.xdist_group("devices"),
]

PAGE, WEB = ROOT / "docs" / "devices.md", Path(__file__).with_name("web")
HOSTILE = ('say "hi", */ ??/ \\', "=café\n走", "SAY_HI")
M = shaken(wearing(("WALKING", 20), ("SITTING", 15), ("STANDING", 15), seed=1), 44, 50)
SAMPLES = np.hstack([M.acc, M.gyro]).astype(np.float32)


def assert_agrees(found, live):
    other_activities, error, other_steps = devices.differences(found, live)
    assert (other_activities, other_steps) == (0, 0)
    assert error < 1e-3


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    """A folder in which the page's commands have been run, and what the last of them printed."""
    folder = tmp_path_factory.mktemp("desk")
    folder_of_wearers(folder / "my_recordings", people=4)
    (folder / "samples.csv").write_text(example_input(SAMPLES))
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        for line in blocks(PAGE, "sh")[0].splitlines():
            if line.startswith("uci-har"):
                assert main(shlex.split(line)[1:]) == 0
            else:
                printed = subprocess.check_output(line, shell=True, text=True)
    return folder, printed


@pytest.fixture(scope="module")
def own(desk):
    return load_model(desk[0] / "mine.har")


@pytest.fixture(scope="module")
def live(own):
    answers = devices.live_answers(own, SAMPLES)
    assert answers["steps"].sum() > 30
    return answers


def test_the_page_leads_from_recordings_to_a_program_that_labels_them(desk):
    rows = list(csv.reader(io.StringIO(desk[1])))
    assert [row[0] for row in rows[:2]] == ["2.56", "3.84"]
    assert [rows[i][1] for i in (8, 22, 36)] == ["WALKING", "SITTING", "unknown"]
    (desk[0] / "firmware.c").write_text(blocks(PAGE, "c")[0])
    subprocess.run(["cc", *devices.STRICT, "-c", "firmware.c"], cwd=desk[0], check=True)
    if shutil.which("c++"):
        as_cpp = ["c++", "-x", "c++", "-Wall", "-Werror", "-fsyntax-only", "firmware.c"]
        subprocess.run(as_cpp, cwd=desk[0], check=True)
    includes = re.findall(r"#include (.*)", (desk[0] / "har.c").read_text())
    assert includes == ["<math.h>", "<string.h>", '"har.h"']


def test_c_gives_lives_answers_and_survives_bad_samples_under_the_sanitizers(desk, own, live):
    program = devices.compiled(desk[0] / "har.c", *devices.SANITIZERS)
    assert_agrees(devices.c_answers(program, own, SAMPLES), live)

    bad = np.vstack([SAMPLES[:128], SAMPLES])
    bad[64:67, :3] = np.diag([np.nan, np.inf, -3e38])
    found = devices.c_answers(program, own, bad)
    assert [own.possible_answers[int(n)] for n in found["activity"][:2]] == ["unknown"] * 2
    assert_agrees({name: values[2:] for name, values in found.items()}, live)


def test_the_example_reads_a_saved_file_as_a_clean_one_or_names_the_line(desk):
    lines, example = example_input(SAMPLES), [desk[0] / "example"]
    header = "\ufeffacc_x,acc_y,acc_z,gyro_x,gyro_y,gyro_z\n\n"
    saved = (header + lines.replace(",", ", ") + ",,,,,\n").replace("\n", "\r\n")
    assert devices.run(example, saved).stdout.decode() == desk[1]
    for line in ["0,1;0,2;0,9", "0,0,0,1,0,0,0", "gyro_x,gyro_y,gyro_z", "1,,2"]:
        done = devices.run(example, f"0,0,1\n{line}\n")
        assert (done.returncode, done.stderr[:7]) == (2, b"line 2 ")


@pytest.mark.skipif(
    not (shutil.which("arm-none-eabi-gcc") and shutil.which("qemu-system-arm")),
    reason="there is no compiler or emulator for a Cortex-M4F",
)
def test_the_small_recipe_fits_a_microcontroller_and_answers_there(desk, own, live):
    image, flash = devices.firmware(desk[0] / "har.c")
    found, ram = devices.emulated_answers(image, own, SAMPLES)
    assert_agrees(found, live)
    assert flash <= 128 << 10
    assert ram < 48 << 10


def test_onnx_gives_lives_answers_and_the_network_is_beside_it(desk, live, cli):
    result = cli("export", desk[0] / "mine.har", "--out", desk[0] / "a.onnx", "--json")
    network, recogniser = result.json()["files"]
    assert (Path(network).name, Path(recogniser).name) == ("a.onnx", "a_stream.onnx")
    assert_agrees(devices.onnx_answers(recogniser, SAMPLES), live)


@pytest.mark.skipif(not (WEB / "node_modules").exists(), reason=f"run `npm install` in {WEB}")
def test_the_pages_javascript_gives_lives_answers(own, live, tmp_path):
    export_stream(own, tmp_path / "a.onnx")
    use = f"""
        const push = await recogniser({json.dumps(str(tmp_path / "a.onnx"))}), answers = [];
        for (const sample of {SAMPLES.tolist()}) answers.push(await push(sample));
        console.log(JSON.stringify(answers.filter(Boolean)));
    """
    script = blocks(PAGE, "js")[0] + use
    printed = subprocess.check_output(
        ["node", "--input-type=module"], input=script.encode(), cwd=WEB
    )
    found = {name: np.array([row[name] for row in json.loads(printed)]) for name in live}
    found["activity"] = np.array([own.possible_answers.index(name) for name in found["activity"]])
    assert_agrees(found, live)


def test_the_pretrained_model_agrees_everywhere_on_a_real_recording(beside_real_data, tmp_path):
    model = load_model("pretrained")
    samples = devices.hapt_samples(beside_real_data("hapt_raw.zip"), "exp03_user02")[6000:12000]
    live = devices.live_answers(model, samples)
    export_stream(model, tmp_path / "a.onnx")
    assert_agrees(devices.onnx_answers(tmp_path / "a.onnx", samples), live)
    program = devices.compiled(export_c(model, tmp_path / "a.c").files[0])
    assert_agrees(devices.c_answers(program, model, samples), live)


@pytest.mark.parametrize(
    ("name", "view"), [("attention", "motion"), ("gru", "signals"), ("linear", "mean-std")]
)
def test_other_networks_export_and_class_names_stay_text(name, view, tmp_path):
    model = with_random_weights(name, motion_schema(view, HOSTILE))
    exported = export_c(model, tmp_path / "my net.c")
    assert exported.difference < 1e-3
    (tmp_path / "my net_example.c").write_text(
        "#define main unused\n" + exported.files[2].read_text() + "#undef main\n"
        'int main(void) { for (int i = 0; i < 3; ++i) print_cell(har_class_names[i]), puts(""); }\n'
    )
    printed = devices.run([devices.compiled(exported.files[0])], "").stdout.decode()
    cells = [cell for (cell,) in csv.reader(io.StringIO(printed))]
    assert cells == [HOSTILE[0], f"'{HOSTILE[1]}", HOSTILE[2]]


def test_c_that_gives_other_answers_is_not_written(own, tmp_path, monkeypatch):
    monkeypatch.setattr(arena, "place", lambda temporaries: {t.name: 0 for t in temporaries})
    with pytest.raises(HarError, match="nothing was written"):
        export_c(own, tmp_path / "a.c")
    assert not list(tmp_path.iterdir())


def test_without_a_compiler_it_says_so_and_still_gives_the_sizes(desk, cli, monkeypatch):
    monkeypatch.setenv("PATH", os.devnull)
    monkeypatch.delenv("CC", raising=False)
    result = cli("export", desk[0] / "mine.har", "--out", desk[0] / "plain.c")
    assert "have not been checked" in result.err
    flash, ram = (int(size) for size in re.findall(r"(\d+) KB", result.out))
    assert 60 < flash < 100
    assert 20 < ram < 40
    header = (desk[0] / "plain.h").read_text()
    assert f"Flash: {flash} KB of constants" in header and f"RAM: {ram} KB" in header


def test_the_header_gives_the_measured_flash_and_what_the_model_needs(desk):
    header = (desk[0] / "har.h").read_text()
    assert 70 < int(re.search(r"Flash: (\d+) KB built for", header)[1]) < 128
    assert "This model needs acceleration with gravity.\n" in header


@pytest.mark.parametrize(
    ("sensors", "words"),
    [
        (("acceleration",), "acceleration"),
        (("gyroscope",), "the gyroscope"),
        (("acceleration", "gravity", "gyroscope"), "acceleration with gravity, and the gyroscope"),
    ],
)
def test_gravity_is_not_listed_as_a_sensor(sensors, words):
    assert c_source.in_words(sensors) == words


@pytest.mark.parametrize("name", ["a.tflite", "a.MLMODEL", "a.js", "a.json", "a.h"])
def test_a_format_that_cannot_be_written_is_an_error_that_names_those_there_are(
    name, cli, tmp_path
):
    result = cli("export", "pretrained", "--out", tmp_path / name)
    assert result.status == 2
    assert "NAME.onnx" in result.err
    assert "NAME.c" in result.err
    assert not list(tmp_path.iterdir())


def test_the_files_beside_the_named_one_never_replace_the_model(own, cli, tmp_path):
    save_model(own, tmp_path / "a.h")
    assert "would destroy" in cli("export", tmp_path / "a.h", "--out", tmp_path / "a.c").err


def test_names_that_would_clash_in_c_are_numbered():
    assert c_source.identifiers(("walk fast", "sit")) == ["WALK_FAST", "SIT"]
    assert c_source.identifiers(("a b", "a-b", "走")) == ["0_A_B", "1_A_B", "2"]

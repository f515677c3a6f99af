"""One recording through `Live`, onnxruntime, compiled C and an emulated microcontroller."""

import subprocess
import zipfile
from pathlib import Path

import numpy as np

from uci_har import Live
from uci_har.export.c_files import CORTEX_M4F, c_paths, example_answers, example_input

STRICT = ["-std=c99", "-Wall", "-Wextra", "-Werror", "-pedantic"]
SANITIZERS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
BOARD = Path(__file__).parent / "export" / "cortex_m4"


def hapt_samples(archive, experiment):
    """(samples, 6): acceleration, then the gyroscope."""
    with zipfile.ZipFile(archive) as files:
        names = (f"RawData/{sensor}_{experiment}.txt" for sensor in ("acc", "gyro"))
        return np.hstack([np.loadtxt(files.open(name), np.float32) for name in names])


def live_answers(model, samples):
    live, answers = Live(model), []
    has_gyroscope = samples[:, 3:].any()
    for number, sample in enumerate(samples):
        seconds, steps_before = number / model.schema.sample_rate, live.steps
        for label in live.push(seconds, sample[:3], sample[3:] if has_gyroscope else None):
            activity = model.possible_answers.index(label.activity)
            answers.append((activity, label.probability, live.steps - steps_before))
    return dict(zip(("activity", "probability", "steps"), np.transpose(answers), strict=True))


def onnx_answers(path, samples):
    import onnxruntime

    session = onnxruntime.InferenceSession(path)
    (window, _), state_shape = (one.shape for one in session.get_inputs())
    names, state, answers = ["activity", "probability", "steps"], np.zeros(state_shape, "f4"), []
    for first in range(0, len(samples) - window + 1, window // 2):
        inputs = {"samples": samples[first : first + window], "state": state}
        *answer, state = session.run([*names, "next_state"], inputs)
        answers.append(np.concatenate(answer))
    return dict(zip(names, np.transpose(answers), strict=True))


def compiled(code, *flags):
    example = c_paths(code)[2]
    program = code.with_suffix(".exe")
    subprocess.run(["cc", *STRICT, *flags, code, example, "-lm", "-o", program], check=True)
    return program


def run(command, lines):
    return subprocess.run(command, input=lines.encode(), capture_output=True, timeout=300)


def c_answers(program, model, samples):
    done = run([program, "--all"], example_input(samples))
    assert (done.returncode, done.stderr) == (0, b"")
    return example_answers(done.stdout.decode(), model)


def firmware(code):
    """The example with its C library, and its bytes of flash. It links only if it fits."""
    example = c_paths(code)[2]
    image = code.with_suffix(".elf")
    library = ["--specs=nano.specs", "--specs=rdimon.specs", "-u", "_printf_float", "-lm"]
    layout = ["-nostartfiles", "-Wl,--gc-sections", "-T", BOARD / "memory.ld", BOARD / "startup.c"]
    build = ["arm-none-eabi-gcc", *CORTEX_M4F, *STRICT, "-D_DEFAULT_SOURCE", "-Os", *layout]
    subprocess.run([*build, code, example, *library, "-o", image], check=True)
    text, data = subprocess.check_output(["arm-none-eabi-size", image]).splitlines()[1].split()[:2]
    return image, int(text) + int(data)


def emulated_answers(image, model, samples):
    """The answers under QEMU, and the most bytes of RAM that were in use."""
    quiet = ["-display", "none", "-monitor", "none", "-serial", "none", "-nic", "none"]
    board = ["-machine", "mps2-an386", "-semihosting-config", "enable=on,target=native"]
    done = run(["qemu-system-arm", *board, *quiet, "-kernel", image], example_input(samples))
    assert done.returncode == 0, done.stderr
    return example_answers(done.stdout.decode(), model), int(done.stderr.split()[-1])


def differences(found, live):
    """Windows of another activity; the largest error of a probability; windows of other steps."""
    count = len(live["activity"])
    assert len(found["activity"]) - count in (0, 1)  # `Live` waits for a few more samples
    errors = {name: np.abs(found[name][:count] - expected) for name, expected in live.items()}
    return (errors["activity"] > 0).sum(), errors["probability"].max(), (errors["steps"] > 0).sum()

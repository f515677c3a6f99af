"""Writing the recogniser as C, once a compiler has shown that it gives the model's answers."""

import csv
import io
import os
import re
import shlex
import shutil
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np

from uci_har.engines.graph import Arrays
from uci_har.errors import HarError
from uci_har.export import trial
from uci_har.export.c_source import Flash, Source, c_source
from uci_har.inference.model import Model
from uci_har.inference.recogniser import Recogniser
from uci_har.storage import write_together

CORTEX_M4F = ["-mcpu=cortex-m4", "-mthumb", "-mfloat-abi=hard", "-mfpu=fpv4-sp-d16"]


class ExportedC(NamedTuple):
    """What `export_c` wrote. Sizes are in bytes.

    Attributes:
        flash: of the constants and the code, or of the constants alone if there is no `built_for`.
        built_for: the processor for which the code was measured.
        ram: of one `har_recogniser`.
        difference: the largest error of a probability; None where there is no compiler.
    """

    files: list[Path]
    flash: int
    built_for: str | None
    ram: int
    difference: float | None


def c_paths(path: str | Path) -> list[Path]:
    """The code, its header and the example."""
    path = Path(path)
    if not re.fullmatch(r"[\w .+-]+\.c", path.name):
        raise HarError(f"{path} should end in .c, with only letters, digits and `_ .+-` before it.")
    return [path, path.with_suffix(".h"), path.with_name(f"{path.stem}_example.c")]


def export_c(model: Model, path: str | Path) -> ExportedC:
    """Write NAME.c, NAME.h and NAME_example.c, unless their answers are not the model's."""
    files, recogniser = c_paths(path), Recogniser.of(model)
    source = c_source(recogniser, files[0].stem)
    unmeasured = Flash(source.constants, None)
    with tempfile.TemporaryDirectory() as folder:
        code, _, example = drafts = [Path(folder, file.name) for file in files]
        _write(drafts, source, unmeasured)
        with ThreadPoolExecutor() as pool:  # each of the two compilers takes a core for seconds
            measuring = pool.submit(_flash, code)
            difference = _checked(recogniser, code, example)
            flash = measuring.result() or unmeasured
    _write(files, source, flash)
    return ExportedC(files, flash.size, flash.built_for, source.ram, difference)


def example_input(samples: np.ndarray) -> str:
    """(samples, 6) as the lines that the example reads."""
    return "".join(",".join(map(str, sample)) + "\n" for sample in samples)


def example_answers(output: str, model: Model) -> Arrays:
    """What the example printed with `--all`, as the recogniser's outputs."""
    rows = [row[2:] for row in csv.reader(io.StringIO(output, newline=""))]
    numbers = np.array(rows, float).reshape(-1, 3 + len(model.classes))
    probability, steps, activity = numbers.T[:3]
    answers = {"activity": activity, "probability": probability, "steps": steps}
    return answers | {"probabilities": numbers[:, 3:]}


def _write(files: list[Path], source: Source, flash: Flash) -> None:
    texts = source.code, source.header(flash), source.example
    write_together({file: text.encode() for file, text in zip(files, texts, strict=True)})


def _checked(recogniser: Recogniser, code: Path, example: Path) -> float | None:
    if not (compiler := _host_compiler()):
        return None
    program, samples = code.with_suffix(".exe"), trial.trial_samples(recogniser)
    _run([*compiler, "-std=c99", "-O1", code, example, "-lm", "-o", program])
    printed = _run([program, "--all"], example_input(samples))
    found = example_answers(printed, recogniser.model)
    return trial.check(recogniser, samples, found, "the compiled C")


def _flash(code: Path) -> Flash | None:
    """For a microcontroller if its compiler is there, or else for this computer."""
    targets = [
        ("a Cortex-M4F", ["arm-none-eabi-gcc", *CORTEX_M4F], "arm-none-eabi-size"),
        ("this computer", _host_compiler(), "size"),
    ]
    for target, compiler, size in targets:
        if compiler and shutil.which(compiler[0]) and shutil.which(size):
            _run([*compiler, "-std=c99", "-Os", "-c", code, "-o", code.with_suffix(".o")])
            text, data = _run([size, code.with_suffix(".o")]).splitlines()[1].split()[:2]
            return Flash(int(text) + int(data), target)
    return None


def _host_compiler() -> list[str]:
    """`$CC`, or else the usual names."""
    usual = next(filter(shutil.which, ("cc", "gcc", "clang")), "")
    return shlex.split(os.environ.get("CC", usual))


def _run(command: list[str | Path], given: str = "") -> str:
    try:
        done = subprocess.run(command, input=given.encode(), capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        cause = getattr(error, "stderr", b"").decode(errors="replace").strip()[-500:] or error
        raise HarError(
            "the C could not be checked, so nothing was written. Set CC to a compiler for this "
            f"computer, or to nothing for no check. {Path(command[0]).name} said: {cause}"
        ) from error
    return done.stdout.decode(errors="replace")

"""The recogniser as C99. emx-onnx-cgen writes the arithmetic, and the templates hold the rest."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import jinja2

from uci_har import __version__
from uci_har.errors import HarError
from uci_har.export.arena import share_memory
from uci_har.inference.answers import needed_sensors
from uci_har.inference.recogniser import Recogniser

TEMPLATES = Path(__file__).with_name("templates")
ARENAS = {"float": "numbers", "long long": "places", "long": "counts", "har_truth": "truths"}
BYTES = {"float": 4, "long long": 8, "long": 4, "har_truth": 1}
"""On a 32-bit processor."""
_PLAIN_TYPES = {"int64_t": "long long", "int32_t": "long", "bool": "har_truth"}


class Flash(NamedTuple):
    """Bytes of the constants and the code; or of the constants alone, if it was not built."""

    size: int
    built_for: str | None

    def __str__(self) -> str:
        what = f"built for {self.built_for}" if self.built_for else "of constants, and code"
        return f"{kilobytes(self.size)} {what}"


class Source(NamedTuple):
    """Three files' text, and what they need of a device, in bytes."""

    code: str
    header: Callable[[Flash], str]  # it states the flash, which takes a build to measure
    example: str
    constants: int
    ram: int


def c_source(recogniser: Recogniser, name: str) -> Source:
    """The texts of `name`.c, `name`.h and `name`_example.c."""
    operators, function, constants = _generated(recogniser)
    function, lengths = share_memory(function, {k: f"har->{v}" for k, v in ARENAS.items()})
    model = recogniser.model
    (state,), (window, channels) = recogniser.inputs["state"], recogniser.inputs["samples"]
    ram = sum(BYTES[kind] * length for kind, length in lengths.items())
    ram += BYTES["float"] * (window * channels + 2 * state)

    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES), trim_blocks=True, keep_trailing_newline=True
    )
    templates.filters["literal"] = string_literal
    facts = {
        "name": name,
        "version": __version__,
        "spec": model.schema,
        "needed": in_words(needed_sensors(model)),
        "ram": kilobytes(ram),
        "state": state,
        "arenas": [(kind, ARENAS[kind], length) for kind, length in lengths.items()],
        "activities": model.possible_answers,
        "identifiers": identifiers(model.possible_answers),
        "operators": operators,
        "function": function,
    }
    code, example = (templates.get_template(file).render(facts) for file in ("har.c", "example.c"))

    def header(flash: Flash) -> str:
        return templates.get_template("har.h").render(facts, flash=str(flash))

    return Source(code, header, example, constants, ram)


def kilobytes(size: int) -> str:
    return f"{size / 1024:,.0f} KB"


def in_words(sensors: tuple[str, ...]) -> str:
    """Gravity is a part of the accelerometer's reading, and no sensor of its own."""
    words = []
    if "gravity" in sensors:
        words.append("acceleration with gravity")
    elif "acceleration" in sensors:
        words.append("acceleration")
    if "gyroscope" in sensors:
        words.append("the gyroscope")
    return ", and ".join(words)


def string_literal(text: str) -> str:
    """In UTF-8, with an octal escape for each byte that could mean something else in C."""

    def escape(byte: re.Match[bytes]) -> bytes:
        return rb"\%03o" % ord(byte[0])

    return '"' + re.sub(rb"[^\w .,()+-]", escape, text.encode(errors="replace")).decode() + '"'


def identifiers(names: tuple[str, ...]) -> list[str]:
    """Capitals and underscores. If that leaves two alike, every name gets its number too."""
    words = [re.sub(r"\W+", "_", name, flags=re.ASCII).strip("_").upper() for name in names]
    if all(words) and len(set(words)) == len(words):
        return words
    return [f"{number}_{word}".rstrip("_") for number, word in enumerate(words)]


def _generated(recogniser: Recogniser) -> tuple[str, str, int]:
    """The constants and operators; the function that calls them; and the constants' bytes."""
    try:
        from emx_onnx_cgen import CodegenError, ShapeInferenceError, UnsupportedOpError
        from emx_onnx_cgen.compiler import Compiler, CompilerOptions

        from uci_har.engines.onnx_graph import to_onnx
    except ImportError as error:
        raise HarError(
            'export to C needs emx-onnx-cgen. In the checkout, run `pip install ".[c]"`.'
        ) from error
    proto = to_onnx(recogniser.graph, recogniser.weights, recogniser.inputs)
    options = CompilerOptions(
        restrict_arrays=False,
        large_temp_threshold_bytes=0,  # no heap
        large_weight_threshold=0,  # no second file
    )
    try:
        text = Compiler(options).compile(proto)
    except (CodegenError, ShapeInferenceError, UnsupportedOpError) as error:
        raise HarError(f"this network cannot be written as C: {error}") from error
    operators, _, rest = _self_contained(text).partition("_Bool model_load(")
    function = rest[rest.index("void model(") :]
    function = function.replace("void model(", "static void recognise(har_recogniser *har, ")
    weights = [one for one in proto.graph.initializer if re.search(rf"_{one.name}\b", function)]
    return operators.strip(), function.strip(), sum(len(one.raw_data) for one in weights)


def _self_contained(text: str) -> str:
    """With no header of its own, and no name that could clash with another file's."""
    text = re.sub(r"/\*.*?\*/\n?", "", text, flags=re.DOTALL)
    text = re.sub(r"^(#include|extern const) .*\n", "", text, flags=re.MULTILINE)
    text = re.sub(r"^const ", "static const ", text, flags=re.MULTILINE)
    return re.sub(r"\b(int64_t|int32_t|bool)\b", lambda found: _PLAIN_TYPES[found[0]], text)

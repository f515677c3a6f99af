"""`uci-har export`: a model for other programs, in the format that the file's name asks for."""

import logging
import re
from argparse import Namespace
from pathlib import Path
from typing import Any

from uci_har.cli.output import Output
from uci_har.errors import HarError
from uci_har.inference.model import Model
from uci_har.inference.modelfile import load_model
from uci_har.storage import check_writable, write_together

MXNET_ENDINGS = ("-symbol.json", "-0000.params")
FORMAT_SUFFIX = re.compile(r"\.(?!v\d)[a-z]\w*")
"""A suffix that looks like a file format. A version, as in net.v2 or net-1.5, does not."""

log = logging.getLogger(__name__)


def main(options: Namespace) -> None:
    model, out, path = load_model(options.model), Output(options.json), Path(options.out)
    check_writable(path, inputs=[options.model])
    suffix = path.suffix.lower()
    if suffix == ".onnx":
        result = _onnx(model, path, options.model, out)
    elif suffix == ".c":
        result = _c(model, path, options.model, out)
    elif options.out.endswith(MXNET_ENDINGS) or not FORMAT_SUFFIX.fullmatch(suffix):
        result = _mxnet(model, options.out, out)
    else:
        raise HarError(
            f"cannot write {path.suffix} files. The formats are NAME.onnx, for onnxruntime on "
            "Android, iOS and the web; NAME.c, for C; and a plain NAME, for MXNet's pair of files."
        )
    out.json({"runs": [], **result, "files": list(map(str, result["files"]))})


def _onnx(model: Model, path: Path, source: str, out: Output) -> dict[str, Any]:
    from uci_har.export.onnx_files import checked_network, checked_stream

    stream_path = path.with_stem(f"{path.stem}_stream")
    contents, differences = {}, {}
    contents[path], differences[path] = checked_network(model)
    if model.schema.sensors:  # only a model that can read a recording has a recogniser
        check_writable(stream_path, inputs=[source])
        contents[stream_path], differences[stream_path] = checked_stream(model)
    write_together(contents)
    for file, difference in differences.items():
        what = "the network alone" if file == path else "the whole recogniser"
        out.say(f"Wrote {file}, {what}. onnxruntime agrees with the model to {difference:.0e}.")
    return {"files": list(contents)}


def _c(model: Model, path: Path, source: str, out: Output) -> dict[str, Any]:
    from uci_har.export.c_files import c_paths, export_c
    from uci_har.export.c_source import Flash, kilobytes

    check_writable(*c_paths(path), inputs=[source])
    exported = export_c(model, path)
    out.say("Wrote {}, {} and {}.".format(*exported.files))
    out.say(f"Flash: {Flash(exported.flash, exported.built_for)}, without the C library.")
    out.say(f"RAM: {kilobytes(exported.ram)}, without the stack.")
    if exported.difference is None:
        log.warning("No C compiler was found or given, so the files have not been checked.")
    else:
        out.say(f"Compiled and run, it agrees with the model to {exported.difference:.0e}.")
    return exported._asdict()


def _mxnet(model: Model, prefix: str, out: Output) -> dict[str, Any]:
    from uci_har.export.mxnet_files import export_mxnet

    for ending in MXNET_ENDINGS:
        prefix = prefix.removesuffix(ending)
    files = export_mxnet(model, prefix)
    out.say("Wrote {} and {}.".format(*files))
    return {"files": files}

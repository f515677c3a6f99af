"""`uci-har export`: a model for other programs."""

from argparse import Namespace

from uci_har.cli.output import Output
from uci_har.inference.export import export_mxnet, export_onnx
from uci_har.inference.modelfile import load_model
from uci_har.storage import check_writable


def main(options: Namespace) -> None:
    model, out, path = load_model(options.model), Output(options.json), options.out
    check_writable(path, inputs=[options.model])
    if path.lower().endswith(".onnx"):
        files, difference = [path], export_onnx(model, path)
        out.say(f"Wrote {path}. onnxruntime agrees with the model to {difference:.0e}.")
    else:
        prefix = path.removesuffix("-symbol.json").removesuffix("-0000.params")
        files = [str(file) for file in export_mxnet(model, prefix)]
        out.say(f"Wrote {' and '.join(files)}.")
    out.json({"runs": [], "files": files})

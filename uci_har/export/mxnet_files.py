"""A model's network as MXNet's own pair of files."""

from pathlib import Path

from uci_har.errors import HarError
from uci_har.inference.model import Model
from uci_har.storage import replacing


def export_mxnet(model: Model, prefix: str | Path) -> tuple[Path, Path]:
    """Write the two files that `SymbolBlock.imports` loads."""
    from uci_har._mxnet import mx

    graph = model.graph.only("probabilities")
    paths = Path(f"{prefix}-symbol.json"), Path(f"{prefix}-0000.params")
    symbol = mx.sym.load_json(graph.symbol_json())
    states = set(symbol.list_auxiliary_states())
    arrays = {
        f"{'aux' if name in states else 'arg'}:{name}": mx.nd.array(model.weights[name])
        for name in graph.parameters
    }
    with replacing(paths[0]) as symbol_file, replacing(paths[1]) as weights_file:
        symbol_file.write_text(symbol.tojson())
        try:
            mx.nd.save(str(weights_file), arrays)
            mx.nd.load(str(weights_file))  # it does not notice a full disk by itself
        except mx.MXNetError as error:
            raise HarError(f"cannot write {paths[1]}. Is the disk full?") from error
    model.schema.warn_of_origin()
    return paths

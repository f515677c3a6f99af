from ._mxnet import gluon as gluon
from .api import compare as compare
from .api import evaluate as evaluate
from .api import predict as predict
from .api import predict_study as predict_study
from .api import train as train
from .classifier import ActivityClassifier as ActivityClassifier
from .data.arrays import from_arrays as from_arrays
from .data.dataset import Dataset as Dataset
from .data.sources import load_data as load_data
from .engines.devices import select_engine as select_engine
from .errors import HarError as HarError
from .experiments.comparison import Comparison as Comparison
from .export.c_files import export_c as export_c
from .export.mxnet_files import export_mxnet as export_mxnet
from .export.onnx_files import export_onnx as export_onnx
from .export.onnx_files import export_stream as export_stream
from .inference.live import Live as Live
from .inference.model import Model as Model
from .inference.modelfile import load_model as load_model
from .inference.modelfile import save_model as save_model
from .inference.study import Study as Study
from .inference.timeline import Timeline as Timeline
from .sensors.hints import Hints as Hints
from .sensors.reader import read_recording as read_recording
from .sensors.reader import read_recordings as read_recordings

__version__: str

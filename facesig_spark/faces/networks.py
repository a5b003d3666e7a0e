"""A Zoo file, rewritten so that onnxruntime takes it and runs it fast, with the same output."""

import os
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx.helper import get_node_attr_value, make_node, make_tensor_value_info
from onnx.numpy_helper import from_array, to_array

from facesig_spark.errors import InputError
from facesig_spark.video.isolation import ISOLATED

GPU = "CUDAExecutionProvider"
# TF32 keeps 10 bits of each number, and a search for the fastest convolution is made again for
# each size of batch.
GPU_OPTIONS = {"use_tf32": "0", "cudnn_conv_algo_search": "HEURISTIC"}
GPU_BATCH_SIZE = 32

onnxruntime.disable_telemetry_events()  # for a program that loaded it before it imported facesig


class Network:
    def __init__(self, file: Path) -> None:
        self._session = load_network(file)
        self._input = self._session.get_inputs()[0].name
        self.is_on_gpu = GPU in self._session.get_providers()
        # A CPU gains nothing from a batch, and loses its cache.
        self.batch_size = GPU_BATCH_SIZE if self.is_on_gpu else 1

    def run(self, pictures: Iterable[np.ndarray]) -> Iterator[tuple[np.ndarray, ...]]:
        """Each picture's outputs, flat. The pictures are of one size, with channels first."""
        waiting = iter(pictures)
        while batch := list(islice(waiting, self.batch_size)):
            stacked = np.stack(batch) if len(batch) > 1 else batch[0][np.newaxis]
            outputs = self._session.run(None, {self._input: stacked})
            yield from zip(*(output.reshape(len(batch), -1) for output in outputs), strict=True)


def load_network(file: Path) -> onnxruntime.InferenceSession:
    try:
        model = onnx.load(file)
        _rewrite(model.graph)
    except Exception as error:
        raise InputError(f"{file}: not an OpenCV Zoo model ({error})") from error
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # Spark runs one task a core
    options.log_severity_level = 3
    if ISOLATED in os.environ:  # it changes the arithmetic of everything else in the thread
        options.add_session_config_entry("session.set_denormal_as_zero", "1")
    providers: list[str | tuple[str, dict[str, str]]] = ["CPUExecutionProvider"]
    if GPU in onnxruntime.get_available_providers():
        onnxruntime.preload_dlls()  # pip puts CUDA's libraries where the loader does not look
        providers.insert(0, (GPU, GPU_OPTIONS))
    return onnxruntime.InferenceSession(model.SerializeToString(), options, providers)


def _rewrite(graph: onnx.GraphProto) -> None:
    # Weights that are also listed as inputs can't be folded, and the picture's size is fixed.
    del graph.input[1:], graph.value_info[:]
    for value in graph.output:
        value.type.tensor_type.ClearField("shape")
    # With the channels known, pooling stays in onnxruntime's blocked layout: a fifth faster.
    shape = "batch", 3, "height", "width"
    graph.input[0].CopyFrom(
        make_tensor_value_info(graph.input[0].name, onnx.TensorProto.FLOAT, shape)
    )
    weights = {tensor.name: to_array(tensor) for tensor in graph.initializer}
    nodes: list[onnx.NodeProto] = []
    for node in graph.node:
        if node.op_type == "DequantizeLinear":
            weights[node.output[0]] = _dequantised(node, weights)
        else:
            nodes += _prelu_as_convolutions(node, weights) if node.op_type == "PRelu" else [node]
    del graph.node[:], graph.initializer[:]
    graph.node.extend(nodes)
    graph.initializer.extend(from_array(values, name) for name, values in weights.items())


def _dequantised(node: onnx.NodeProto, weights: dict[str, np.ndarray]) -> np.ndarray:
    """onnxruntime refuses a tensor that is a single block."""
    values, scale, zero = (weights[name].astype(np.float32) for name in node.input)
    size, length = get_node_attr_value(node, "block_size"), values.shape[-1]
    values -= zero.repeat(size, axis=-1)[..., :length]
    values *= scale.repeat(size, axis=-1)[..., :length]
    return values


def _prelu_as_convolutions(
    node: onnx.NodeProto, weights: dict[str, np.ndarray]
) -> list[onnx.NodeProto]:
    """slope * x + (1 - slope) * relu(x).

    onnxruntime leaves its blocked memory layout for every PRelu, but not for these: SFace takes
    7 ms instead of 19.
    """
    x, y = node.input[0], node.output[0]
    slope = weights[node.input[1]].reshape(-1, 1, 1, 1)
    weights[f"{y}/slope"], weights[f"{y}/rest"] = slope, 1 - slope
    return [
        make_node("Relu", [x], [f"{y}/relu"]),
        make_node("Conv", [x, f"{y}/slope"], [f"{y}/linear"], group=len(slope)),
        make_node("Conv", [f"{y}/relu", f"{y}/rest"], [f"{y}/bent"], group=len(slope)),
        make_node("Add", [f"{y}/linear", f"{y}/bent"], [y]),
    ]

"""ONNX Runtime's ways to run a problem."""

from functools import partial
from typing import Any

import numpy as np
import onnxruntime
from layers import Layer, Way, Ways
from onnx import helper, numpy_helper

VERSION = onnxruntime.__version__
LEVELS = onnxruntime.GraphOptimizationLevel
onnxruntime.set_default_logger_severity(4)


def nodes_for(layer: Layer) -> list[Any]:
    window: dict[str, Any] = {
        "kernel_shape": layer.kernel,
        "strides": layer.stride,
        "pads": [pair[end] for end in (0, 1) for pair in layer.padding],
        "ceil_mode": int(layer.ceil_mode),
    }
    is_max = layer.op == "max_pool"
    if not is_max:
        window["count_include_pad"] = int(layer.counts_padding)
    if max(layer.dilation) > 1:
        window["dilations"] = layer.dilation
    # Its own extensions are the only channels-last pooling that it has, all for 8-bit types.
    extension = partial(helper.make_node, outputs=["y"], domain="com.microsoft")
    if layer.dtype == "u8" and not is_max:
        name = "QLinearGlobalAveragePool" if layer.is_global else "QLinearAveragePool"
        options = {"channels_last": int(layer.is_last)} | ({} if layer.is_global else window)
        return [extension(name, ["x", "one", "zero", "one", "zero"], **options)]
    nodes = []
    if layer.out == [1] * layer.rank and not layer.indices:
        name = "ReduceMax" if is_max else "ReduceMean"
        nodes.append(helper.make_node(name, ["x", "axes"], ["y"]))
    if layer.is_last:
        can = layer.dtype == "u8" and not layer.indices
        return nodes + ([extension("NhwcMaxPool", ["x"], **window)] if can else [])
    name = "MaxPool" if is_max else "AveragePool"
    if layer.is_global and not layer.indices:
        nodes.append(helper.make_node(f"Global{name}", ["x"], ["y"]))
    return [*nodes, helper.make_node(name, ["x"], ["y", "i"] if layer.indices else ["y"], **window)]


def way_of(layer: Layer, node: Any, level: Any, threads: int) -> Way:
    tensors = {"x": layer.input, "y": layer.new_output(), "i": layer.new_output(np.int64)}
    types = {name: helper.np_dtype_to_tensor_dtype(t.dtype) for name, t in tensors.items()}
    info = {n: helper.make_tensor_value_info(n, types[n], t.shape) for n, t in tensors.items()}
    axes = np.arange(layer.rank) + (1 if layer.is_last else 2)
    constants = {"one": np.array(1, np.float32), "zero": np.array(0, np.uint8), "axes": axes}
    graph = helper.make_graph(
        [node],
        "pool",
        [info["x"]],
        [info[name] for name in node.output],
        [numpy_helper.from_array(v, name) for name, v in constants.items() if name in node.input],
    )
    opsets = [helper.make_opsetid("", 22), helper.make_opsetid("com.microsoft", 1)]
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.graph_optimization_level = level
    model = helper.make_model(graph, opset_imports=opsets, ir_version=10).SerializeToString()
    session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
    binding = session.io_binding()
    for name in ["x", *node.output]:
        bind = binding.bind_input if name == "x" else binding.bind_output
        bind(name, "cpu", 0, types[name], tensors[name].shape, tensors[name].ctypes.data)
    return partial(session.run_with_iobinding, binding), lambda: tensors["y"]


def ways(layer: Layer, threads: int) -> Ways:
    if layer.adaptive or layer.indices == "window":
        return
    # Full optimisation converts to a blocked layout and back, which pays for some layers.
    for node in nodes_for(layer):
        for level in (LEVELS.ORT_ENABLE_BASIC, LEVELS.ORT_ENABLE_ALL):
            yield partial(way_of, layer, node, level, threads)

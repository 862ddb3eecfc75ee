"""OpenVINO's ways to run a problem."""

import sys
from functools import cache, partial
from typing import Any

import numpy as np
from layers import Array, Layer, Way, Ways

# Its conversion tools, which are not needed here, report their import to a telemetry service.
sys.modules["openvino.tools.ovc"] = None  # type: ignore[assignment]
import openvino  # noqa: E402
import openvino.opset14 as ops  # noqa: E402

VERSION = openvino.__version__
TYPES = {name: getattr(openvino.Type, name) for name in ("f32", "f16", "bf16", "u8")}


@cache
def core() -> Any:
    return openvino.Core()


def pooled(layer: Layer, x: Any, by_reduction: bool) -> list[Any]:
    is_max = layer.op == "max_pool"
    if by_reduction:
        reduce = ops.reduce_max if is_max else ops.reduce_mean
        return [reduce(x, np.arange(layer.rank) + 2, keep_dims=True).output(0)]
    begins, ends = ([pair[end] for pair in layer.padding] for end in (0, 1))
    rounding = "ceil" if layer.ceil_mode else "floor"
    if layer.adaptive:
        node = (ops.adaptive_max_pool if is_max else ops.adaptive_avg_pool)(x, np.array(layer.out))
    elif is_max:
        window = (layer.stride, layer.dilation, begins, ends, layer.kernel, rounding)
        node = ops.max_pool(x, *window, axis=2)
    else:
        window = (layer.stride, begins, ends, layer.kernel)  # type: ignore[assignment]
        node = ops.avg_pool(x, *window, not layer.counts_padding, rounding)
    return [node.output(i) for i in range(2 if layer.indices else 1)]


def shared(array: Array, kind: Any) -> Any:
    bits = array.view(np.float16) if kind == openvino.Type.bf16 else array
    return openvino.Tensor(bits, openvino.Shape(list(array.shape)), kind)


def way_of(layer: Layer, by_reduction: bool, threads: int) -> Way:
    kind = TYPES[layer.dtype]
    parameter = ops.parameter(list(layer.input.shape), kind)
    # Its operators are channels-first, and the CPU plugin picks their layout in memory itself.
    to_first = [0, layer.rank + 1, *range(1, layer.rank + 1)]
    x = ops.transpose(parameter, np.array(to_first)) if layer.is_last else parameter
    results = pooled(layer, x, by_reduction)
    if layer.is_last:
        results = [ops.transpose(each, np.argsort(to_first)).output(0) for each in results]
    settings = {
        "INFERENCE_NUM_THREADS": threads,
        "PERFORMANCE_HINT": "LATENCY",
        "INFERENCE_PRECISION_HINT": layer.dtype if layer.dtype != "u8" else "f32",
    }
    model = core().compile_model(openvino.Model(results, [parameter]), "CPU", settings)
    request = model.create_infer_request()
    outputs = [layer.new_output(), layer.new_output(np.int64)]
    request.set_input_tensor(shared(layer.input, kind))
    for place, output_kind in enumerate([kind, openvino.Type.i64][: len(results)]):
        request.set_output_tensor(place, shared(outputs[place], output_kind))
    # The Python wrapper would copy the results on every call.
    infer = partial(openvino._pyopenvino.InferRequest.infer, request, {}, True, False)
    return infer, lambda: outputs[0]


def ways(layer: Layer, threads: int) -> Ways:
    if layer.indices == "window":
        return
    yield partial(way_of, layer, False, threads)
    if layer.out == [1] * layer.rank and not layer.indices:
        yield partial(way_of, layer, True, threads)

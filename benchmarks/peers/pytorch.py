"""PyTorch's and torchvision's ways to run a problem, on any device."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import torch
import torchvision
from layers import Array, Case, Layer, Way, Ways
from ml_dtypes import bfloat16

VERSION = f"{torch.__version__}, torchvision {torchvision.__version__}"
functional = torch.nn.functional
Tensor = Any
# Takes the input as `as_input` gives it.
Function = Callable[[Tensor], Any]


@dataclass
class Operator:
    function: Callable[..., Any]
    arguments: list[Any]
    options: dict[str, Any] = field(default_factory=dict)
    # A form of the function that writes into tensors, and its names for them.
    in_place: Callable[..., Any] | None = None
    outputs: tuple[str, ...] = ("out",)
    takes_quantized: bool = False

    def __call__(self, x: Tensor) -> Any:
        return self.function(x, *self.arguments, **self.options)


def to_torch(array: Array) -> Tensor:
    if array.dtype == bfloat16:
        return torch.from_numpy(array.view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(array)


def as_input(layer: Layer, tensor: Tensor) -> Tensor:
    """A view of a tensor that is in the problem's own layout."""
    first = tensor.movedim(-1, 1) if layer.is_last else tensor
    # PyTorch's channels-last kernels start at two axes.
    return first.unsqueeze(2) if layer.has_windows and layer.rank == 1 else first


def values_of(layer: Layer, result: Any) -> Tensor:
    """Channels-first, without any indices."""
    result = result[0] if isinstance(result, tuple) else result
    result = result.int_repr() if result.is_quantized else result
    return result.reshape(*result.shape[:2], *layer.out) if layer.has_windows else result


def max_pool_1d(x: Tensor, *arguments: Any) -> Tensor:
    return torch.max_pool1d(x.squeeze(2), *arguments)


def window_operators(layer: Layer) -> list[Operator]:
    def per_axis(values: list[int], filler: int) -> list[int]:
        return [filler] * (layer.rank == 1) + values

    if layer.indices not in (None, "plane"):
        return []
    suffix, is_max = f"{max(layer.rank, 2)}d", layer.op == "max_pool"
    operators = []
    if layer.out == [1] * layer.rank and not layer.indices:
        reduce = torch.amax if is_max else torch.mean
        axes = list(range(2, 2 + max(layer.rank, 2)))
        operators.append(Operator(reduce, [axes], {"keepdim": True}, reduce))
    if layer.adaptive or layer.is_global:
        pool = getattr(functional, f"adaptive_{'max' if is_max else 'avg'}_pool{suffix}")
        operators.append(Operator(pool, [per_axis(layer.out, 1)], takes_quantized=True))
    if layer.adaptive:
        return operators
    # PyTorch pads both ends alike, and has ceil_mode for more at the far one.
    window = [per_axis(layer.kernel, 1), per_axis(layer.stride, 1)]
    window.append(per_axis([begin for begin, _ in layer.padding], 0))
    ceil = layer.ceil_mode or any(end > begin for begin, end in layer.padding)
    if not is_max:
        pool = getattr(functional, f"avg_pool{suffix}")
        arguments = [*window, ceil, layer.counts_padding]
        return [*operators, Operator(pool, arguments, in_place=pool, takes_quantized=True)]
    window.append(per_axis(layer.dilation, 1))
    pool = getattr(torch.ops.aten, f"max_pool{suffix}_with_indices")
    operators.append(Operator(pool.default, [*window, ceil], {}, pool.out, ("out", "indices")))
    if not layer.indices:
        pool = getattr(torch, f"max_pool{suffix}")
        operators.append(Operator(pool, [*window, ceil], takes_quantized=True))
        if layer.rank == 1:
            operators.append(Operator(max_pool_1d, [*(values[1:] for values in window), ceil]))
    return operators


def second_input_functions(layer: Layer, case: Case, device: str) -> list[Function]:
    config, places = layer.config, to_torch(case.second).to(device)
    if layer.op == "bilinear_sample":
        last = torch.tensor(layer.spatial[::-1], device=device) - 1
        grid = (places.flip(-1) / last * 2 - 1).unsqueeze(1)
        return [lambda x: functional.grid_sample(x, grid, align_corners=True).squeeze(2)]
    if layer.op == "roi_align":
        keys = ("output_size", "spatial_scale", "sampling_ratio", "aligned")
        return [Operator(torchvision.ops.roi_align, [places, *(config[key] for key in keys)])]
    mode = {"average": "mean", "sqrt": "sum"}.get(config["reduce"], config["reduce"])
    rows, starts = torch.arange(len(case.data), device=device), places[:-1]
    functions: list[Function] = [
        lambda x: functional.embedding_bag(rows, x, starts, mode=mode),
        lambda x: torch.segment_reduce(x, mode, offsets=places, unsafe=True),
    ]
    if config["reduce"] != "sqrt":
        return functions
    roots = places.diff().clamp(min=1).sqrt().unsqueeze(1)
    return [partial(lambda function, x: function(x).div_(roots), each) for each in functions]


def way_of(layer: Layer, call: Callable[[], Any]) -> Way:
    return call, lambda: layer.own_layout(values_of(layer, call()).float().numpy())


def ways(layer: Layer, threads: int) -> Ways:
    """On the CPU."""
    torch.set_num_threads(threads)
    x = as_input(layer, to_torch(layer.input))
    outputs = [as_input(layer, to_torch(layer.new_output(dtype))) for dtype in (None, np.int64)]
    for operator in window_operators(layer):
        function, options = operator.function, operator.options
        if operator.in_place:
            function = operator.in_place
            options = options | dict(zip(operator.outputs, outputs, strict=False))
        yield partial(way_of, layer, partial(function, x, *operator.arguments, **options))
        if layer.dtype == "u8" and operator.takes_quantized:
            quantized = torch._make_per_tensor_quantized_tensor(x, 1.0, 0)
            yield partial(way_of, layer, partial(operator, quantized))


def ways_for_case(layer: Layer, case: Case, threads: int) -> Ways:
    """On the CPU."""
    torch.set_num_threads(threads)
    x = as_input(layer, to_torch(case.data))
    for function in second_input_functions(layer, case, "cpu"):
        yield partial(way_of, layer, partial(function, x))

"""PyTorch's and torchvision's ways to run a problem."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
import torchvision
from layers import Array, Layer, Way, Ways
from ml_dtypes import bfloat16

VERSION = f"{torch.__version__}, torchvision {torchvision.__version__}"
aten = torch.ops.aten
functional = torch.nn.functional


def to_torch(array: Array) -> Any:
    if array.dtype == bfloat16:
        return torch.from_numpy(array.view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(array)


def way_of(layer: Layer, call: Callable[[], Any]) -> Way:
    def output() -> Array:
        result = call()
        result = result[0] if isinstance(result, tuple) else result
        result = result.int_repr() if result.is_quantized else result
        return layer.own_layout(result.float().numpy().reshape(*result.shape[:2], *layer.out))

    return call, output


def window_calls(layer: Layer) -> list[Callable[[], Any]]:
    def tensor(array: Array) -> Any:
        # PyTorch's channels-last kernels start at two axes.
        first = to_torch(layer.channels_first(array))
        return first.unsqueeze(2) if layer.rank == 1 else first

    def per_axis(values: list[int], filler: int) -> list[int]:
        return [filler] * (layer.rank == 1) + values

    x, y = tensor(layer.input), tensor(layer.new_output())
    places = tensor(layer.new_output(np.int64))
    suffix, is_max = f"{max(layer.rank, 2)}d", layer.op == "max_pool"
    calls: list[Callable[[], Any]] = []
    inputs = [x]
    if layer.dtype == "u8" and hasattr(torch, "_make_per_tensor_quantized_tensor"):
        inputs.append(torch._make_per_tensor_quantized_tensor(x, 1.0, 0))
    if layer.out == [1] * layer.rank and not layer.indices:
        reduce = torch.amax if is_max else torch.mean
        calls.append(partial(reduce, x, list(range(2, x.dim())), keepdim=True, out=y))
    if layer.adaptive or layer.is_global:
        pool = getattr(functional, f"adaptive_{'max' if is_max else 'avg'}_pool{suffix}")
        calls += [partial(pool, each, per_axis(layer.out, 1)) for each in inputs]
    if layer.adaptive:
        return calls
    # PyTorch pads both ends alike, and has ceil_mode for more at the far one.
    window = [per_axis(layer.kernel, 1), per_axis(layer.stride, 1)]
    window.append(per_axis([begin for begin, _ in layer.padding], 0))
    ceil = layer.ceil_mode or any(end > begin for begin, end in layer.padding)
    if not is_max:
        pool = getattr(functional, f"avg_pool{suffix}")
        calls.append(partial(pool, x, *window, ceil, layer.counts_padding, out=y))
        return calls + [partial(pool, q, *window, ceil, layer.counts_padding) for q in inputs[1:]]
    window.append(per_axis(layer.dilation, 1))
    pool = getattr(aten, f"max_pool{suffix}_with_indices").out
    calls.append(partial(pool, x, *window, ceil, out=y, indices=places))
    if not layer.indices:
        pool = getattr(torch, f"max_pool{suffix}")
        calls += [partial(pool, each, *window, ceil) for each in inputs]
        if layer.rank == 1:
            flat = [values[1:] for values in window]
            calls.append(partial(torch.max_pool1d, x.squeeze(2), *flat, ceil))
    return calls


def ways(layer: Layer, threads: int) -> Ways:
    torch.set_num_threads(threads)
    if layer.indices in (None, "plane"):
        yield from (partial(way_of, layer, call) for call in window_calls(layer))


def with_second_input(layer: Layer, data: Array, second: Array, threads: int) -> list[Way]:
    """The other operators, with outputs in pooltune's layout."""
    torch.set_num_threads(threads)
    config, x, places = layer.config, to_torch(layer.channels_first(data)), to_torch(second)
    calls: list[Callable[[], Any]]
    if layer.op == "sequence_pool":
        mode = {"average": "mean", "sqrt": "sum"}.get(config["reduce"], config["reduce"])
        bag = partial(functional.embedding_bag, torch.arange(len(x)), x, places[:-1], mode=mode)
        calls = [bag, partial(torch.segment_reduce, x, mode, offsets=places, unsafe=True)]
        if config["reduce"] == "sqrt":
            roots = places.diff().clamp(min=1).sqrt().unsqueeze(1)
            calls = [partial(lambda call: call().div_(roots), call) for call in calls]
    elif layer.op == "bilinear_sample":
        last = torch.tensor(layer.spatial[::-1]) - 1
        grid = (places.flip(-1) / last * 2 - 1).unsqueeze(1)
        calls = [lambda: functional.grid_sample(x, grid, align_corners=True).squeeze(2)]
    else:
        options = [config[key] for key in ("spatial_scale", "sampling_ratio", "aligned")]
        calls = [partial(torchvision.ops.roi_align, x, places, config["output_size"], *options)]
    return [(call, partial(lambda c: layer.own_layout(c().numpy()), call)) for call in calls]

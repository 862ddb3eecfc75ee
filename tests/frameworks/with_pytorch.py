"""The core operators against PyTorch and torchvision."""

from functools import partial
from random import Random
from typing import Any

import numpy as np
import torch
import torchvision
from harness import Array, Case, compare, windows_where

functional = torch.nn.functional
TYPES = {"f32": torch.float32, "f64": torch.float64, "f16": torch.float16, "bf16": torch.bfloat16}
TOLERANCES = {"f32": 1e-5, "f64": 1e-12, "f16": 2e-3, "bf16": 2e-2}


def to_numpy(tensor: Any, is_last: bool = False) -> Array:
    array = (tensor.float() if tensor.dtype == torch.bfloat16 else tensor).numpy()
    return np.ascontiguousarray(np.moveaxis(array, 1, -1) if is_last else array)


def image(draw: Random, rank: int, dtypes: list[str]) -> tuple[dict[str, Any], Any, bool]:
    dtype, is_last = draw.choice(dtypes), draw.random() < 0.5
    spatial = [draw.randint(2, 40 // rank) for _ in range(rank)]
    x = torch.randn(draw.randint(1, 2), draw.choice([1, 3, 20, 70]), *spatial).to(TYPES[dtype])
    layout = "channels_last" if is_last else "channels_first"
    return {"shape": to_numpy(x, is_last).shape, "layout": layout, "dtype": dtype}, x, is_last


def window_case(draw: Random) -> Case | None:
    rank, op = draw.randint(1, 3), draw.choice(["max", "max", "avg", "avg", "lp"])
    config, x, is_last = image(draw, rank, ["f32", "f64"] if op == "lp" else list(TYPES))
    config["op"] = f"{op}_pool"
    kernel = [draw.randint(1, 5) for _ in range(rank)]
    options: dict[str, Any] = {"stride": [draw.randint(1, 4) for _ in kernel]}
    options["ceil_mode"] = draw.random() < 0.5
    if op == "lp":
        config["p"] = draw.choice([1, 2, 2, 3, 1.5])
        # PyTorch takes no absolute value, which shows in odd powers.
        x = x if config["p"] == 2 else x.abs()
        pool = partial(getattr(functional, f"lp_pool{rank}d"), x, config["p"])
    else:
        options["padding"] = [draw.randint(0, size // 2) for size in kernel]
        pool = partial(getattr(functional, f"{op}_pool{rank}d"), x)
    if op == "max":
        options["dilation"] = [draw.choice([1, 1, 2, 3]) for _ in kernel]
        x[torch.rand(x.shape) < draw.choice([0, 0.03])] = np.nan
    if op == "avg":
        options["count_include_pad"] = draw.random() < 0.5
    extra: dict[str, Any] = {"return_indices": True} if op == "max" else {}
    if op == "avg" and rank > 1 and draw.random() < 0.2:
        config["divisor"] = extra["divisor_override"] = draw.randint(1, 9)
    try:
        if op != "lp" and draw.random() < 0.25:
            config["output_size"] = [draw.randint(1, 9) for _ in kernel]
            config.pop("divisor", extra.pop("divisor_override", None))
            adaptive = getattr(functional, f"adaptive_{op}_pool{rank}d")
            result = adaptive(x, config["output_size"], **extra)
        else:
            config |= {"kernel": kernel} | options
            result = pool(kernel[0] if op == "lp" and rank == 1 else kernel, **options, **extra)
    except RuntimeError:
        return None
    results: list[Any] = list(result) if op == "max" else [result]
    expected = {
        n: to_numpy(r, is_last) for n, r in zip(("output", "indices"), results, strict=False)
    }
    case = Case(config, {"input": to_numpy(x, is_last)}, expected, TOLERANCES[config["dtype"]])
    if op == "max":
        config["indices"] = True
        # Our values must still agree there, so only PyTorch's indices are put right.
        several = to_numpy(first_nans(x, config, results[0], results[1]), is_last)
        case.expected["indices"] = several
    if op == "lp":
        reach = partial(lambda a, o: o * options["stride"][a] + kernel[a] > x.shape[2 + a])
        overhang = windows_where(reach, results[0].shape[2:])
        case.faults["lp_pool scales a window that overhangs"] = (
            overhang[..., None] if is_last else overhang
        )
    return case


def first_nans(x: Any, config: dict[str, Any], values: Any, indices: Any) -> Any:
    """PyTorch names the last NaN of a window, and leaves the index of an empty one undefined."""
    marks, rank = x.isnan().float(), x.dim() - 2
    if "output_size" in config:
        pool = getattr(functional, f"adaptive_max_pool{rank}d")
        found, firsts = pool(marks, config["output_size"], return_indices=True)
    else:
        keys = ("kernel", "stride", "padding", "dilation", "ceil_mode")
        pool = getattr(functional, f"max_pool{rank}d")
        found, firsts = pool(marks, *(config[key] for key in keys), return_indices=True)
    return torch.where(values.isnan(), firsts, indices).masked_fill(found < 0, -1)


def sampling_case(draw: Random) -> Case:
    config, x, is_last = image(draw, 2, ["f32", "f64"])
    size = torch.tensor(x.shape[2:], dtype=x.dtype)
    inputs = {"input": to_numpy(x, is_last)}
    if draw.random() < 0.5:
        config |= {"op": "bilinear_sample", "points": draw.randint(1, 40)}
        places = torch.rand(len(x), config["points"], 2, dtype=x.dtype) * (size + 3) - 2
        grid = (places / (size - 1) * 2 - 1).flip(-1).unsqueeze(1)
        result = functional.grid_sample(x, grid, align_corners=True).squeeze(2)
        inputs["coords"] = places.numpy()
    else:
        options = {
            "output_size": [draw.randint(1, 7), draw.randint(1, 7)],
            "spatial_scale": draw.choice([1, 0.5, 0.25]),
            "sampling_ratio": draw.randint(0, 3),
            "aligned": draw.random() < 0.5,
        }
        config |= {"op": "roi_align", "rois": draw.randint(1, 6)} | options
        corners = (torch.rand(config["rois"], 2, 2, dtype=x.dtype) * 1.6 - 0.3) * size.flip(0)
        corners = corners.sort(1).values.flatten(1) / config["spatial_scale"]
        boxes = torch.cat([torch.randint(len(x), (config["rois"], 1)), corners], 1)
        result = torchvision.ops.roi_align(x, boxes, **options)
        inputs["rois"] = boxes.numpy()
    # PyTorch computes places in the data's own type.
    tolerance = 10 * TOLERANCES[config["dtype"]]
    return Case(config, inputs, {"output": to_numpy(result, is_last)}, tolerance)


def sequence_case(draw: Random) -> Case:
    reduce = draw.choice(["sum", "average", "max", "min"])
    lengths = [draw.randint(0, 30) for _ in range(draw.randint(1, 9))]
    x = torch.randn(sum(lengths), draw.choice([1, 3, 20, 70]))
    mode = "mean" if reduce == "average" else reduce
    result = torch.segment_reduce(x, mode, lengths=torch.tensor(lengths))
    empty = {"sum": 0, "average": "nan", "max": "-inf", "min": "inf"}[reduce]
    config = {"op": "sequence_pool", "reduce": reduce, "width": x.shape[1], "lengths": lengths}
    return Case(config | {"pad_value": empty}, {"input": x.numpy()}, {"output": result.numpy()})


if __name__ == "__main__":
    torch.manual_seed(0)
    torch.set_num_threads(1)
    kinds = [window_case] * 7 + [sampling_case] * 2 + [sequence_case]
    compare(f"PyTorch {torch.__version__}", lambda draw: draw.choice(kinds)(draw))

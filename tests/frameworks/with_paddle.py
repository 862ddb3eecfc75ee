"""The Paddle dialects against PaddlePaddle's CPU kernels."""

from random import Random
from typing import Any

import numpy as np
import paddle
from harness import Array, Case, compare, windows_where


def window_keys(draw: Random, rank: int) -> dict[str, Any]:
    kernel = [draw.randint(1, 4) for _ in range(rank)]
    kind = draw.random()
    return {
        "kernel_size": kernel,
        "strides": [draw.randint(1, 4) for _ in kernel],
        "paddings": [draw.randint(0, size - 1) for size in kernel],
        "global_pooling": kind < 0.08,
        "adaptive": kind > 0.85,
    }


def pool_case(draw: Random, x: Array, keys: dict[str, Any]) -> Case:
    rank = x.ndim - 2
    spatial = x.shape[2:]
    is_last = draw.random() < 0.5
    if draw.random() < 0.4:
        keys["paddings"] = [draw.randint(0, k - 1) for k in keys["kernel_size"] for _ in range(2)]
    keys |= {
        "ceil_mode": draw.random() < 0.5,
        "exclusive": draw.random() < 0.5,
        "data_format": ["NCHW", "NHWC", "NCDHW", "NDHWC"][2 * (rank - 2) + is_last],
        "pooling_type": draw.choice(["max", "avg"]),
        "padding_algorithm": draw.choice(["EXPLICIT", "EXPLICIT", "SAME", "VALID"]),
    }
    x = np.ascontiguousarray(np.moveaxis(x, 1, -1)) if is_last else x
    order = "kernel_size strides paddings ceil_mode exclusive data_format pooling_type"
    order += " global_pooling adaptive padding_algorithm"
    pool = getattr(paddle._C_ops, f"pool{rank}d")
    output = pool(paddle.to_tensor(x), *(keys[key] for key in order.split())).numpy()
    if keys["adaptive"] and keys["pooling_type"] == "max":
        # The operator sizes its output adaptively, but then slides plain windows. Paddle's own
        # layers go round it, so they are what users mean.
        first = paddle.to_tensor(np.moveaxis(x, -1, 1).copy() if is_last else x)
        layer = getattr(paddle.nn.functional, f"adaptive_max_pool{rank}d")
        output = layer(first, keys["kernel_size"]).numpy()
        output = np.moveaxis(output, 1, -1) if is_last else output
    config = {"op": f"paddle.pool{rank}d", "shape": x.shape} | keys
    case = Case(config, {"input": x}, {"output": output})
    if keys["ceil_mode"] and not keys["global_pooling"] and not keys["adaptive"]:
        out = output.shape[1:-1] if is_last else output.shape[2:]

        def starts_outside(axis: int, windows: Array) -> Array:
            size, stride = spatial[axis], keys["strides"][axis]
            begin = keys["paddings"][axis * len(keys["paddings"]) // rank]
            if keys["padding_algorithm"] != "EXPLICIT":
                spare = (-(-size // stride) - 1) * stride + keys["kernel_size"][axis] - size
                begin = max(spare, 0) // 2 if keys["padding_algorithm"] == "SAME" else 0
            return windows * stride - begin >= size

        empty = windows_where(starts_outside, out)
        case.faults["a window has no tap in the input"] = empty[..., None] if is_last else empty
    return case


def index_case(x: Array, keys: dict[str, Any]) -> Case:
    rank = x.ndim - 2
    pool = getattr(paddle._C_ops, f"max_pool{rank}d_with_index")
    window = [keys[key] for key in ("kernel_size", "strides", "paddings")]
    modes = [keys["global_pooling"], keys["adaptive"], False]
    output, indices = pool(paddle.to_tensor(x), *window, *modes)
    config = {"op": f"paddle.max_pool{rank}d_with_index", "shape": x.shape} | keys
    return Case(config, {"input": x}, {"output": output.numpy(), "indices": indices.numpy()})


def draw_case(draw: Random) -> Case:
    rank = draw.choice([2, 2, 3])
    shape = [draw.randint(1, 2), draw.choice([1, 3, 20])]
    shape += [draw.randint(4, 30 // rank) for _ in range(rank)]
    # Rounded, so that windows have equal maxima.
    x = np.random.randn(*shape).round(1).astype(np.float32)
    keys = window_keys(draw, rank)
    return index_case(x, keys) if draw.random() < 0.3 else pool_case(draw, x, keys)


if __name__ == "__main__":
    compare(f"PaddlePaddle {paddle.__version__}", draw_case)

"""A problem as the peers need it: its shapes, its data and what its result should be."""

import mmap
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import ml_dtypes
import numpy as np

Array = Any
# One way in which a peer can run a layer: a call, and a function that gives its output afterwards.
Way = tuple[Callable[[], object], Callable[[], Array]]
Ways = Iterator[Callable[[], Way]]
# Times a peer afresh, in microseconds. It is told the floor, below which no credit takes a peer.
Timer = Callable[[float], float]

DTYPES = {"f32": np.float32, "f16": np.float16, "bf16": ml_dtypes.bfloat16, "u8": np.uint8}
HUGE_PAGE = 2 << 20


def allocate(shape: tuple[int, ...], dtype: Any) -> Array:
    """On huge pages, as pooltune's own buffers are."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    memory = mmap.mmap(-1, size + 2 * HUGE_PAGE, flags=mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS)
    memory.madvise(mmap.MADV_HUGEPAGE)
    raw = np.frombuffer(memory, np.uint8)
    start = -raw.ctypes.data % HUGE_PAGE
    return raw[start : start + size].view(dtype).reshape(shape)


def random_tensor(shape: tuple[int, ...], dtype: str) -> Array:
    random = np.random.default_rng(0)
    pool = random.integers(0, 256, 65521) if dtype == "u8" else random.uniform(-1, 1, 65521)
    tensor = allocate(shape, DTYPES[dtype])
    tensor.reshape(-1)[:] = np.resize(pool.astype(DTYPES[dtype]), tensor.size)
    return tensor


@dataclass
class Layer:
    """`config` is the "problem" of one of pooltune's rows."""

    config: dict[str, Any]

    def __post_init__(self) -> None:
        self.op: str = self.config["op"]
        self.dtype: str = self.config["dtype"]
        self.has_windows = self.op in ("max_pool", "avg_pool")
        self.is_last = self.config.get("layout") == "channels_last"
        shape = self.config.get("shape", [])
        self.spatial: list[int] = shape[1:-1] if self.is_last else shape[2:]
        self.rank = len(self.spatial)
        self.is_global: bool = self.config.get("global", False)
        self.kernel: list[int] = self.config.get("kernel", self.spatial)
        self.stride: list[int] = self.config.get("stride", [1] * self.rank)
        self.dilation: list[int] = self.config.get("dilation", [1] * self.rank)
        self.padding: list[list[int]] = self.config.get("padding", [[0, 0]] * self.rank)
        self.ceil_mode = bool(self.config.get("ceil_mode"))
        self.counts_padding = bool(self.config.get("count_include_pad"))
        self.adaptive: list[int] | None = self.config.get("output_size")
        self.indices: str | None = self.config.get("indices")
        if "kernel" in self.config:
            # A lone window's stride is free, and some peers are slower for a long one.
            self.stride = [
                1 if len(self.windows(axis)) == 1 and span >= self.spatial[axis] else stride
                for axis, (stride, span) in enumerate(zip(self.stride, self.kernel, strict=True))
            ]

    @cached_property
    def input(self) -> Array:
        """In the problem's own layout."""
        return random_tensor(tuple(self.config["shape"]), self.dtype)

    def channels_first(self, tensor: Array) -> Array:
        return np.moveaxis(tensor, -1, 1) if self.is_last else tensor

    def own_layout(self, tensor: Array) -> Array:
        return np.moveaxis(tensor, 1, -1) if self.is_last else tensor

    def windows(self, axis: int) -> list[range]:
        """The taps of each window, padding included."""
        size = self.spatial[axis]
        if self.adaptive:
            out = self.adaptive[axis]
            return [range(o * size // out, -(-(o + 1) * size // out)) for o in range(out)]
        (begin, end), stride = self.padding[axis], self.stride[axis]
        span = (self.kernel[axis] - 1) * self.dilation[axis] + 1
        last = size + end - span + (stride - 1 if self.ceil_mode else 0)
        starts = range(-begin, min(last, size - 1) + 1, stride)
        return [range(start, start + span, self.dilation[axis]) for start in starts]

    def new_output(self, dtype: Any = None) -> Array:
        """In the problem's own layout."""
        batch, channels = self.config["shape"][0], self.config["shape"][-1 if self.is_last else 1]
        shape = (batch, *self.out, channels) if self.is_last else (batch, channels, *self.out)
        return allocate(shape, dtype or DTYPES[self.dtype])

    @cached_property
    def out(self) -> list[int]:
        return [len(self.windows(axis)) for axis in range(self.rank)]

    @cached_property
    def expected(self) -> Array:
        """The first and the last channel's result, channels-first."""
        return self.pooled(self.channels_first(self.input)[:, [0, -1]])

    def pooled(self, planes: Array) -> Array:
        """The reference's result for any channels-first part of the input."""
        values = planes.astype(np.float64)
        for axis, size in enumerate(self.spatial):
            windows = self.windows(axis)
            longest = max(map(len, windows))
            taps = np.array([[*w, *[1 << 40] * (longest - len(w))] for w in windows])
            inside = (taps >= 0) & (taps < size)
            gathered = np.moveaxis(values, 2 + axis, -1)[..., np.where(inside, taps, 0)]
            if self.op == "max_pool":
                reduced = np.where(inside, gathered, -np.inf).max(-1)
            else:
                counted = taps < size + self.padding[axis][1] if self.counts_padding else inside
                reduced = np.where(inside, gathered, 0).sum(-1) / counted.sum(-1)
            values = np.moveaxis(reduced, -1, 2 + axis)
        return values

    def is_right(self, output: Array) -> bool:
        """`output` is in the problem's own layout."""
        return self.agrees(self.channels_first(np.asarray(output))[:, [0, -1]], self.expected)

    def agrees(self, found: Array, expected: Array) -> bool:
        """Peers round as they like."""
        tolerance = {"f32": 1e-5, "f16": 2e-3, "bf16": 2e-2, "u8": 1}[self.dtype]
        return found.shape == expected.shape and bool(
            np.allclose(found.astype(np.float64), expected, rtol=0, atol=tolerance)
        )


@dataclass
class Case:
    """Inputs for an operator that has two, and pooltune's output for them."""

    data: Array
    second: Array
    output: Array

    def is_right(self, output: Array) -> bool:
        # An empty sequence's result is a matter of convention.
        return bool(np.allclose(np.nan_to_num(output, neginf=0), self.output, atol=2e-3))


def second_input(layer: Layer) -> Array:
    """Drawn as pooltune draws those that it times on."""
    random, config = np.random.default_rng(0), layer.config
    if layer.op == "sequence_pool":
        spec = config["lengths"]
        bits = np.arange(1, spec["count"] + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
        bits += np.uint64(spec["seed"])
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
            bits = (bits ^ (bits >> np.uint64(shift))) * np.uint64(factor)
        lengths = spec["min"] + bits % np.uint64(spec["max"] - spec["min"] + 1)
        return np.concatenate([[0], lengths.astype(np.int64).cumsum()])
    extents = np.array(layer.spatial, np.float64)
    if layer.op == "bilinear_sample":
        shape = (config["shape"][0], config["points"], 2)
        return random.uniform(-0.75, extents - 0.25, shape).astype(np.float32)
    count, extents = config["rois"], extents[::-1]
    sides = 2 * (extents / 4) ** random.random((count, 1)) * random.uniform(0.7, 1.4, (count, 2))
    starts = random.uniform(0, extents - sides)
    images = random.integers(0, config["shape"][0], (count, 1))
    corners = np.hstack([starts, starts + sides]) / config["spatial_scale"]
    return np.hstack([images, corners]).astype(np.float32)

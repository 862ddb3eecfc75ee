"""The sets of problems that are compared, and the target for each."""

import json
import math
import random
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

CONFIGS = Path(__file__).parents[2] / "configs"
LAYOUTS = ["channels_first", "channels_last"]
Config = dict[str, Any]


@dataclass
class Suite:
    problems: list[Config]
    # The speed-up that is aimed at, channels-first and channels-last.
    targets: tuple[float, float] = (2, 2)
    # A problem within so many times the floor has met it, however near a peer is too.
    near_floor: float = 1.1
    is_cold: bool = False
    flags: list[str] = field(default_factory=list)
    environment: dict[str, str] = field(default_factory=dict)
    # Without, only the floor and the baselines are measured, which pooltune does itself.
    has_python_peers: bool = True


def workload(name: str, **changes: Any) -> list[Config]:
    config = json.loads((CONFIGS / f"{name}.json").read_text())
    return [config.get("defaults", {}) | problem | changes for problem in config["problems"]]


def fresh_problem(draw: random.Random) -> Config:
    """Unlike the workloads on purpose: odd sizes, few channels, large or dilated windows."""
    rank = draw.choice([1, 2, 2, 2, 2, 3])
    largest = {1: 100_000, 2: 2048, 3: 48}[rank]
    side = math.exp(draw.uniform(math.log(2), math.log(largest)))
    spatial = [max(2, round(side * draw.uniform(0.7, 1))) for _ in range(rank)]
    cells = math.prod(spatial)
    channels = draw.choice([c for c in (1, 3, 24, 37, 64, 200) if c * cells < 6e6])
    batch = max(1, 50_000 // (channels * cells))
    problem: Config = {
        "op": draw.choice(["max_pool", "avg_pool"]),
        "shape": {"n": batch, "c": channels} | dict(zip("dhw"[-rank:], spatial, strict=True)),
        "layout": draw.choice(LAYOUTS),
    }
    kind = draw.random()
    if kind < 0.08:
        return problem | {"global": True}
    if kind < 0.22:
        return problem | {"output_size": [draw.randint(1, min(size, 13)) for size in spatial]}
    dilation = draw.choice([1, 1, 1, 1, 2, 3])
    sizes = [1, 2, 2, 3, 3, 3, 4, 5, 7, 9, 13, 31][: 8 if rank == 3 else None]
    kernel = draw.choice([k for k in sizes if (k - 1) * dilation < min(spatial)])
    stride = draw.choice([1, 2, 2, 3, kernel])
    # The slower peers would take seconds for each call.
    if batch * channels * cells * (kernel / stride) ** rank > 4e7:
        return fresh_problem(draw)
    padding = draw.choice([0, kernel // 2])
    return problem | {"kernel": kernel, "stride": stride, "dilation": dilation, "padding": padding}


def named(problem: Config) -> Config:
    shape = "x".join(map(str, problem["shape"].values()))
    window = [f"{k}={v}" for k, v in problem.items() if k not in ("op", "shape", "layout")]
    return problem | {"name": " ".join([problem["op"], shape, *window])}


def tenfold(problem: Config) -> Config:
    """Ten times as long along the outermost spatial axis."""
    axis = list(problem["shape"])[2]
    return problem | {"shape": problem["shape"] | {axis: 10 * problem["shape"][axis]}}


def at_batch(batch: int, layers: list[Config]) -> list[Config]:
    return [layer | {"shape": layer["shape"] | {"n": batch}} for layer in layers]


def cpu_suites(seed: int) -> dict[str, Suite]:
    layers = workload("pooling")
    plain = [layer for layer in layers if "indices" not in layer]
    maxima = [layer for layer in layers if layer["op"] == "max_pool"]
    draw = random.Random(seed)
    fresh = [fresh_problem(draw) for _ in range(60)]
    return {
        "f32": Suite(layers, targets=(3, 1.6)),
        **{t: Suite([layer | {"dtype": t} for layer in plain]) for t in ("bf16", "f16", "u8")},
        "indices-i64": Suite([layer | {"indices": "plane"} for layer in maxima]),
        "indices-u8": Suite(
            [m | {"indices": "window", "index_dtype": "u8"} for m in maxima if "kernel" in m],
            has_python_peers=False,
        ),
        "sampling": Suite(workload("sampling"), targets=(3, 3)),
        "sequence": Suite(workload("sequence")),
        "fresh": Suite([named(problem) for problem in fresh], targets=(3, 1.6)),
        "fresh-tenfold": Suite(
            [named(tenfold(problem)) for problem in fresh], targets=(3, 1.6), has_python_peers=False
        ),
        "batch32": Suite(at_batch(32, layers), has_python_peers=False),
        "cold": Suite(layers, is_cold=True, has_python_peers=False),
        "avx2": Suite(
            layers,
            flags=["--simd", "avx2"],
            environment={"ONEDNN_MAX_CPU_ISA": "AVX2"},
            has_python_peers=False,
        ),
    }


def gpu_suites() -> dict[str, Suite]:
    suite = partial(Suite, near_floor=1 / 0.85)
    return {
        "kernelbench": suite(workload("kernelbench")),
        **{
            f"batch64-{dtype}": suite(at_batch(64, workload("pooling", dtype=dtype)), is_cold=True)
            for dtype in ("f32", "f16")
        },
        "f32": suite(workload("pooling"), targets=(1.5, 1.5)),
        **{name: suite(workload(name), targets=(1.5, 1.5)) for name in ("sequence", "sampling")},
    }


def suites_of(backend: str, seed: int) -> dict[str, Suite]:
    return cpu_suites(seed) if backend == "cpu" else gpu_suites()

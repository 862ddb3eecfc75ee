"""Times the CPU's peers that run in Python. pooltune times oneDNN itself."""

import statistics
import time
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import onnx_runtime
import open_vino
import pytorch
from layers import Array, Case, Layer, Timer, Way, Ways
from suites import Suite

PEERS: dict[str, Any] = {"pytorch": pytorch, "onnxruntime": onnx_runtime, "openvino": open_vino}
VERSIONS = {peer: module.VERSION for peer, module in PEERS.items()}
ENVIRONMENT: dict[str, str] = {}
SAMPLE_SECONDS = 0.004


def sample(way: Way, seconds: float = SAMPLE_SECONDS) -> float:
    """The median microseconds per call. Only a slow call goes without a warm-up."""
    # The way as a whole keeps the call's buffers alive.
    call = way[0]
    times: list[float] = []
    while sum(times[1:]) < seconds and sum(times[:1]) < 10 * SAMPLE_SECONDS:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return 1e6 * statistics.median(times[1:] or times)


@cache
def call_overhead(peer: str, threads: int) -> float:
    """What Python and the peer's dispatch cost, which its times are credited with."""
    tiny = Layer({"op": "avg_pool", "shape": [1, 1, 2, 4], "dtype": "f32", "kernel": [2, 2]})
    return min(sample(make(), 0.02) for make in PEERS[peer].ways(tiny, threads))


def best_way(ways: Ways, is_right: Callable[[Array], bool]) -> Callable[[], Way] | None:
    """Ways are made afresh for each use, so that no idle thread pool spins beside another's."""
    best: tuple[float, Callable[[], Way]] | None = None
    for make in ways:
        try:
            way = make()
            time_us = sample(way, SAMPLE_SECONDS / 2)
            if (best is None or time_us < best[0]) and is_right(way[1]()):
                best = time_us, make
            del way
        except Exception:  # Each peer has its own ways to say that it lacks a kernel.
            continue
    return best[1] if best else None


def net_time(peer: str, make: Callable[[], Way], threads: int, floor_us: float) -> float:
    gross = sample(make())
    return max(gross - call_overhead(peer, threads), min(gross, floor_us))


def timers(layer: Layer, case: Case | None, suite: Suite, threads: int) -> dict[str, Timer]:
    if case:
        best = {"pytorch": best_way(pytorch.ways_for_case(layer, case, threads), case.is_right)}
    else:
        best = {p: best_way(PEERS[p].ways(layer, threads), layer.is_right) for p in PEERS}
    return {peer: partial(net_time, peer, make, threads) for peer, make in best.items() if make}

"""Times pooltune and its peers in turn on each problem of some suites."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import onnx_runtime
import open_vino
import pytorch
from layers import Array, Layer, Way, random_tensor
from suites import Suite, suites
from summary import summarise

PEERS: dict[str, Any] = {"pytorch": pytorch, "onnxruntime": onnx_runtime, "openvino": open_vino}
SAMPLE_SECONDS = 0.004
Row = dict[str, Any]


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


def best_way(peer: str, layer: Layer, threads: int) -> Callable[[], Way] | None:
    """Ways are made afresh for each use, so that no idle thread pool spins beside another's."""
    best: tuple[float, Callable[[], Way]] | None = None
    for make in PEERS[peer].ways(layer, threads):
        try:
            way = make()
            time_us = sample(way, SAMPLE_SECONDS / 2)
            if (best is None or time_us < best[0]) and layer.is_right(way[1]()):
                best = time_us, make
            del way
        except Exception:  # Each peer has its own ways to say that it lacks a kernel.
            continue
    return best[1] if best else None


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


class Comparison:
    def __init__(self, pooltune: Path, folder: Path, suite: Suite, threads: int) -> None:
        self.pooltune, self.folder, self.suite, self.threads = pooltune, folder, suite, threads

    def command(self, name: str, config: object, *flags: object) -> dict[str, Any]:
        shared = ["--backend", "cpu", "--threads", self.threads, "--db", self.folder / "tuned.db"]
        done = subprocess.run(
            list(
                map(str, [self.pooltune, name, "-", "--json", *shared, *self.suite.flags, *flags])
            ),
            input=json.dumps(config),
            capture_output=True,
            text=True,
            env=os.environ | self.suite.environment,
        )
        if done.returncode != 0:
            sys.exit(done.stderr)
        document: dict[str, Any] = json.loads(done.stdout)
        return document

    def other_operator(self, layer: Layer) -> Callable[[], Way] | None:
        """PyTorch's fastest way that agrees with pooltune on the same data."""
        second = second_input(layer)
        shape = layer.config.get("shape") or [int(second[-1]), layer.config["width"]]
        data = random_tensor(tuple(shape), layer.dtype)
        x, extra, y = (self.folder / f"{name}.npy" for name in ("x", "second", "y"))
        np.save(x, data)
        np.save(extra, second)
        flag = {"sequence_pool": "--lod", "bilinear_sample": "--coords"}.get(layer.op, "--rois")
        self.command("run", layer.config, "--input", x, flag, extra, "--output", y)
        ways = pytorch.with_second_input(layer, data, second, self.threads)
        ours = np.load(y)
        # An empty sequence's result is a matter of convention.
        right = [w for w in ways if np.allclose(np.nan_to_num(w[1](), neginf=0), ours, atol=2e-3)]
        best = min(right, key=sample, default=None)
        return partial(lambda way: way, best) if best else None

    def measure(self, tuned: Row, rounds: int) -> Row:
        layer = Layer(tuned["problem"])
        if layer.op in ("max_pool", "avg_pool"):
            ways = {peer: best_way(peer, layer, self.threads) for peer in PEERS}
        else:
            ways = {"pytorch": self.other_operator(layer)}
        times: dict[str, list[float]] = {}
        for _ in range(rounds):
            ours = self.command("bench", layer.config, "--benchmark_min_time=0.008")["results"][0]
            found = {"pooltune": ours["time_us"], "floor": ours["floor_us"]} | ours["baselines"]
            for peer, make in ways.items():
                if make:
                    gross = sample(make())
                    net = gross - call_overhead(peer, self.threads)
                    found[peer] = max(net, min(gross, ours["floor_us"]))
            for name, time_us in found.items():
                times.setdefault(name, []).append(time_us)
        return {name: statistics.median(values) for name, values in times.items()}

    def rows(self, rounds: int) -> list[Row]:
        rows = []
        for tuned in self.command("tune", self.suite.problems)["results"]:
            # `tune` ends by timing the winner, the floor and oneDNN afresh and in turn.
            times = {"pooltune": tuned["time_us"], "floor": tuned["floor_us"]} | tuned["baselines"]
            if self.suite.has_python_peers:
                times = self.measure(tuned, rounds)
            # oneDNN's only indices are 1-byte window numbers.
            if tuned["problem"].get("indices", "window") != "window":
                times.pop("onednn", None)
            row = {key: tuned[key] for key in ("name", "layout", "threads", "device", "schedule")}
            row["default_ratio"] = round(tuned["default_us"] / tuned["time_us"], 3)
            rows.append(row | {"us": {name: float(f"{t:.4g}") for name, t in times.items()}})
        return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", help=f"of {', '.join(suites(0))}; by default all")
    parser.add_argument("--pooltune", type=Path, default=Path("build/bin/pooltune"))
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seed", type=int, default=int(time.time()), help="of the fresh suite")
    parser.add_argument("--output", type=Path, default=Path("results/peers"), help="a folder")
    args = parser.parse_args()
    args.output.mkdir(parents=True, exist_ok=True)
    known = suites(args.seed)
    for name in args.suites or known:
        rows = []
        for threads in args.threads:
            print(f"{name}, {threads} threads", file=sys.stderr)
            with tempfile.TemporaryDirectory() as folder:
                comparison = Comparison(args.pooltune, Path(folder), known[name], threads)
                rows += comparison.rows(args.rounds)
                ours = comparison.command("bench", [])["context"]
        versions = {peer: module.VERSION for peer, module in PEERS.items()}
        context = {"pooltune": ours, "peers": versions, "rounds": args.rounds, "seed": args.seed}
        lines = ",\n".join(map(json.dumps, rows))
        text = f'{{"context": {json.dumps(context)},\n"rows": [\n{lines}\n]}}\n'
        (args.output / f"{name}.json").write_text(text)
    print(summarise(args.output))


if __name__ == "__main__":
    main()

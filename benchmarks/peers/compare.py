"""Times pooltune and its peers in turn on each problem of some suites."""

import argparse
import importlib
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from layers import Case, Layer, random_tensor, second_input
from suites import Suite, suites_of
from summary import summarise

Row = dict[str, Any]


class Comparison:
    def __init__(self, args: argparse.Namespace, folder: Path, suite: Suite, threads: int) -> None:
        self.args, self.folder, self.suite, self.threads = args, folder, suite, threads
        # Each needs peers that a machine for the other may lack.
        self.peers = importlib.import_module("on_cpu" if args.backend == "cpu" else "on_gpu")

    def command(self, name: str, config: object, *flags: object) -> dict[str, Any]:
        shared = ["--backend", self.args.backend, "--db", self.folder / "tuned.db"]
        shared += ["--threads", self.threads] * (self.args.backend == "cpu")
        shared += ["--cache", "cold"] * self.suite.is_cold + self.suite.flags
        done = subprocess.run(
            list(map(str, [self.args.pooltune, name, "-", "--json", *shared, *flags])),
            input=json.dumps(config),
            capture_output=True,
            text=True,
            env=os.environ | self.peers.ENVIRONMENT | self.suite.environment,
        )
        if done.returncode != 0:
            sys.exit(done.stderr)
        document: dict[str, Any] = json.loads(done.stdout)
        return document

    def case_for(self, layer: Layer) -> Case:
        second = second_input(layer)
        shape = layer.config.get("shape") or [int(second[-1]), layer.config["width"]]
        data = random_tensor(tuple(shape), layer.dtype)
        x, extra, y = (self.folder / f"{name}.npy" for name in ("x", "second", "y"))
        np.save(x, data)
        np.save(extra, second)
        flag = {"sequence_pool": "--lod", "bilinear_sample": "--coords"}.get(layer.op, "--rois")
        self.command("run", layer.config, "--input", x, flag, extra, "--output", y)
        return Case(data, second, np.load(y))

    def measure(self, tuned: Row) -> Row:
        layer = Layer(tuned["problem"])
        case = None if layer.has_windows else self.case_for(layer)
        timers = self.peers.timers(layer, case, self.suite, self.threads)
        times: dict[str, list[float]] = {}
        for _ in range(self.args.rounds):
            ours = self.command("bench", layer.config, "--benchmark_min_time=0.008")["results"][0]
            found = times_of(ours) | {peer: each(ours["floor_us"]) for peer, each in timers.items()}
            for name, time_us in found.items():
                times.setdefault(name, []).append(time_us)
        return {name: statistics.median(values) for name, values in times.items()}

    def rows(self) -> Iterator[Row]:
        problems = [p for p in self.suite.problems if re.search(self.args.filter, p["name"])]
        for tuned in self.command("tune", problems)["results"]:
            # `tune` ends by timing the winner, the floor and the baselines afresh and in turn.
            times = self.measure(tuned) if self.suite.has_python_peers else times_of(tuned)
            # oneDNN's only indices are 1-byte window numbers, and cuDNN has none.
            if tuned["problem"].get("indices", "window") != "window":
                times.pop("onednn", None)
                times.pop("cudnn", None)
            row = {key: tuned[key] for key in ("name", "layout", "threads", "device", "schedule")}
            row["default_ratio"] = round(tuned["default_us"] / tuned["time_us"], 3)
            yield row | {"us": {name: float(f"{t:.4g}") for name, t in times.items()}}


def times_of(row: Row) -> dict[str, float]:
    """TVM's schedules, as pooltune writes them out, are no peers."""
    peers = {name: us for name, us in row["baselines"].items() if not name.startswith("tvm")}
    return {"pooltune": row["time_us"], "floor": row["floor_us"]} | peers


def run_suite(args: argparse.Namespace, suite: Suite, path: Path) -> None:
    """Saves each row as it comes. With --filter, the suite's other rows stay."""
    earlier = json.loads(path.read_text())["rows"] if args.filter and path.exists() else []
    rows = [row for row in earlier if not re.search(args.filter, row["name"])]
    for threads in args.threads if args.backend == "cpu" else [1]:
        print(f"{path.stem}, {threads} threads", file=sys.stderr)
        with tempfile.TemporaryDirectory() as folder:
            comparison = Comparison(args, Path(folder), suite, threads)
            context = {
                "pooltune": comparison.command("bench", [])["context"],
                "peers": comparison.peers.VERSIONS,
                "rounds": args.rounds,
                "seed": args.seed,
            }
            for row in comparison.rows():
                rows.append(row)
                lines = ",\n".join(map(json.dumps, rows))
                path.write_text(f'{{"context": {json.dumps(context)},\n"rows": [\n{lines}\n]}}\n')


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    known = {backend: ", ".join(suites_of(backend, 0)) for backend in ("cpu", "cuda")}
    parser.add_argument("suites", nargs="*", help=f"by default all: {known}")
    parser.add_argument("--backend", choices=known, default="cpu")
    parser.add_argument("--pooltune", type=Path, default=Path("build/bin/pooltune"))
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2], help="on the CPU")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--filter", default="", metavar="REGEX", help="of the problems' names")
    parser.add_argument("--seed", type=int, default=int(time.time()), help="of the fresh suite")
    parser.add_argument("--output", type=Path, help="a folder; results/peers, or peers-cuda")
    args = parser.parse_args()
    suites = suites_of(args.backend, args.seed)
    if unknown := set(args.suites) - set(suites):
        parser.error(f"there is no suite {min(unknown)}; {args.backend} has {known[args.backend]}")
    folder = args.output or Path("results/peers" + "-cuda" * (args.backend == "cuda"))
    folder.mkdir(parents=True, exist_ok=True)
    for name in args.suites or suites:
        run_suite(args, suites[name], folder / f"{name}.json")
    print(summarise(folder, suites))


if __name__ == "__main__":
    main()

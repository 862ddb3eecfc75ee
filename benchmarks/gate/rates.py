"""Measures how often `pooltune check` cries wolf, and how often it catches a real regression."""

import argparse
import json
import math
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[2]
LAYERS = 30


def layers() -> list[dict[str, Any]]:
    """The smallest real layers, whose short calls are the noisiest, in alternating layouts."""
    problems = json.loads((ROOT / "configs" / "pooling.json").read_text())["problems"]
    smallest = sorted(problems, key=lambda layer: math.prod(layer["shape"].values()))[:LAYERS]
    return [layer | {"layout": ("nchw", "nhwc")[i % 2]} for i, layer in enumerate(smallest)]


@contextmanager
def neighbour(is_busy: bool) -> Iterator[None]:
    """A process that keeps one core and the caches busy."""
    work = "block = bytearray(16 << 20)\nwhile True: bytes(block)"
    process = subprocess.Popen([sys.executable, "-c", work if is_busy else ""])
    try:
        yield
    finally:
        process.kill()
        process.wait()


class Gate:
    def __init__(self, build: Path, folder: Path, threads: int) -> None:
        self.build, self.folder, self.threads = build, folder, threads
        self.pooltune = build / "bin" / "pooltune"
        self.saved = folder / f"baseline-{threads}.json"
        self.saved_plugin = folder / f"plugin-baseline-{threads}.json"
        self.run("bench", layers(), "-o", self.saved)
        self.run("bench", layers(), "-o", self.saved_plugin, "--plugin", self.plugin(100))

    def plugin(self, percent: int) -> Path:
        return self.build / "benchmarks" / f"libslowed_{percent}.so"

    def run(self, command: str, problems: object, *flags: object) -> str:
        shared = ["--backend", "cpu", "--threads", self.threads, "--db", self.folder / "absent.db"]
        done = subprocess.run(
            list(map(str, [self.pooltune, command, "-", "--json", *shared, *flags])),
            input=json.dumps(problems),
            capture_output=True,
            text=True,
        )
        if done.returncode == 2:
            sys.exit(done.stderr)
        return done.stdout

    def verdicts(self, problems: object, *flags: object) -> list[str]:
        return [
            row["verdict"] for row in json.loads(self.run("check", problems, *flags))["results"]
        ]

    def measure(self, mode: str, runs: int, regressions: int) -> dict[str, Any]:
        unchanged: list[object] = ["--against", self.pooltune]
        slowed: list[object] = ["--plugin", self.plugin(125), "--against", self.plugin(100)]
        if mode == "baseline":
            unchanged = ["--baseline", self.saved]
            slowed = ["--plugin", self.plugin(200), "--baseline", self.saved_plugin]
        start = time.monotonic()
        results = [self.verdicts(layers(), *unchanged) for _ in range(runs)]
        seconds = (time.monotonic() - start) / runs / LAYERS
        # Problems are judged one by one, so only the slowed one needs to run.
        caught = [self.verdicts(layers()[i % LAYERS], *slowed)[0] for i in range(regressions)]
        return {
            "runs": runs,
            "false_alarms": sum(bool({"slower", "wrong"} & set(run)) for run in results),
            "conclusive_runs": sum("inconclusive" not in run for run in results),
            "inconclusive_problems": sum(run.count("inconclusive") for run in results),
            "regressions": regressions,
            "caught": caught.count("slower"),
            "seconds_per_problem": round(seconds, 3),
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--modes", nargs="+", default=["against", "baseline"])
    parser.add_argument("--runs", type=int, default=25, help="unchanged runs per condition")
    parser.add_argument("--regressions", type=int, default=30, help="slowed runs per condition")
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--quiet-only", action="store_true", help="leave out the busy neighbour")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        gates = [Gate(args.build, Path(folder), threads) for threads in args.threads]
        device = json.loads(gates[0].saved.read_text())["context"]["devices"][0]["device"]
        for mode in args.modes:
            for gate in gates:
                for is_busy in [False] if args.quiet_only else [False, True]:
                    with neighbour(is_busy):
                        rates = gate.measure(mode, args.runs, args.regressions)
                    condition = {"mode": mode, "threads": gate.threads, "busy": is_busy}
                    print(json.dumps({"device": device} | condition | rates), flush=True)


if __name__ == "__main__":
    main()

"""Measures the search: `auto` against `exhaustive`, untuned fallbacks, and other strategies."""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any

from replays import compare

sys.path.append(str(Path(__file__).parents[1] / "peers"))
from suites import fresh_problem, workload  # noqa: E402

Row = dict[str, Any]


def variant_of(layer: Row, draw: random.Random) -> Row:
    """As another batch, input size or width of the model gives."""
    scale, shape = draw.choice([0.6, 0.8, 1.25, 1.5]), layer["shape"]
    keys = ["c"] if draw.random() < 0.4 or shape["w"] < 14 else {"h", "w"} & set(shape)
    resized = shape | {key: max(1, round(shape[key] * scale)) for key in keys}
    if draw.random() < 0.4:
        resized = draw.choice([shape, resized]) | {"n": draw.choice([2, 4, 8])}
    return layer | {"shape": resized, "layout": draw.choice(layer["layout"])}


class Runner:
    def __init__(self, build: Path, folder: Path) -> None:
        self.pooltune, self.folder = build / "bin" / "pooltune", folder

    def rows(self, database: str, *arguments: str, problems: object = None) -> list[Row]:
        shared = ["--json", "--backend", "cpu", "--db", str(self.folder / database)]
        command = [str(self.pooltune), *arguments, *(["-"] if problems else []), *shared]
        done = subprocess.run(command, input=json.dumps(problems), capture_output=True, text=True)
        done.check_returncode()
        rows: list[Row] = json.loads(done.stdout)["results"]
        return rows

    def ratio(self, problem: Row, schedule: str, reference: str) -> float:
        """The first schedule's time over the second's, timed in turn."""
        if schedule == reference:
            return 1

        def time_of(text: str) -> float:
            flags = ["--schedule", text, "--benchmark_min_time=0.006"]
            return float(self.rows("absent.db", "bench", *flags, problems=problem)[0]["time_us"])

        times = [time_of(text) for text in (schedule, reference, reference, schedule)]
        return min(times[0], times[3]) / min(times[1:3])

    def mean_ratio(self, rows: list[Row], references: list[Row]) -> float:
        pairs = zip(rows, references, strict=True)
        ratios = [self.ratio(a["problem"], a["schedule"], b["schedule"]) for a, b in pairs]
        return round(geometric_mean(ratios), 3)

    def auto_against_exhaustive(self, name: str, problems: list[Row]) -> Row:
        auto = self.rows(f"{name}.db", "tune", problems=problems)
        whole = self.rows("whole.db", "tune", "--strategy", "exhaustive", problems=problems)
        return {
            "problems": len(auto),
            "auto_over_exhaustive": self.mean_ratio(auto, whole),
            "median_seconds": median(row["tuning_s"] for row in auto),
            "total_seconds": round(sum(row["tuning_s"] for row in auto), 1),
            "median_trials": median(row["trials"] for row in auto),
            "median_space": median(row["search"]["trials"] for row in whole),
        }

    def fallbacks(self, draw: random.Random) -> Row:
        variants = [variant_of(layer, draw) for layer in draw.sample(workload("pooling"), 40)]
        chosen = self.rows("layers.db", "bench", "--benchmark_min_time=0.001", problems=variants)
        tuned = self.rows("variants.db", "tune", problems=variants)
        return {
            "problems": len(chosen),
            "from_a_neighbour": sum(row["source"] == "neighbour" for row in chosen),
            "fallback_over_tuned": self.mean_ratio(chosen, tuned),
            "default_over_tuned": round(
                geometric_mean(r["default_us"] / r["time_us"] for r in tuned), 3
            ),
        }

    def tables(self, draw: random.Random) -> Row:
        """The same through the library, with and without the table of the tuned layers."""
        table = self.folder / "table.json"
        table.write_text(
            json.dumps({"format_version": 1, "results": self.rows("layers.db", "export")})
        )
        variants = [variant_of(draw.choice(workload("pooling")), draw) for _ in range(100)]
        command = [f"{self.pooltune.parents[1]}/benchmarks/library_tables", str(table), "-"]
        pinned = os.environ | {"OMP_PROC_BIND": "spread"}
        row: Row = json.loads(
            subprocess.check_output(command, input=json.dumps(variants), text=True, env=pinned)
        )
        return row

    def budget(self, seconds: float) -> Row:
        flags = ["--strategy", "exhaustive", "--budget", str(seconds)]
        spent = [
            r["tuning_s"]
            for r in self.rows("budget.db", "tune", *flags, problems=workload("pooling")[::3])
        ]
        return {
            "budget": seconds,
            "problems": len(spent),
            "median": median(spent),
            "most": max(spent),
            "within": sum(each <= seconds for each in spent),
        }

    def recorded_spaces(self) -> list[Row]:
        self.rows(
            "spaces.db", "tune", "--strategy", "exhaustive", problems=workload("pooling")[::3]
        )
        return [
            {key: row[key] for key in ("problem", "threads")}
            | {"times": {trial["schedule"]: trial["time_us"] for trial in row["trials"]}}
            for row in self.rows("spaces.db", "db", "show")
            # Kernel Tuner's swarms need more schedules than they have members.
            if len(row["trials"]) >= 24
        ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", nargs="+", metavar="MEASURE")
    parser.add_argument("--folder", type=Path, help="keeps the databases, for another run")
    args = parser.parse_args()
    draw = random.Random(args.seed)
    others = [fresh_problem(draw) for _ in range(40)]
    replay = args.build / "benchmarks" / "replay_search"
    with tempfile.TemporaryDirectory() as folder:
        runner = Runner(args.build, args.folder or Path(folder))
        device = runner.rows("absent.db", "devices")[0]
        measures: dict[str, Callable[[], Row]] = {
            "machine": lambda: {k: device[k] for k in ("device", "threads")} | {"seed": args.seed},
            "pooling.json": lambda: runner.auto_against_exhaustive("layers", workload("pooling")),
            "other layers": lambda: runner.auto_against_exhaustive("others", others),
            "fallbacks": lambda: runner.fallbacks(draw),
            "tables": lambda: runner.tables(draw),
            "budget": lambda: runner.budget(0.25),
            "replays": lambda: compare(runner.recorded_spaces(), replay),
        }
        for name in args.only or measures:
            print(json.dumps({"measure": name} | measures[name]()), flush=True)


if __name__ == "__main__":
    main()

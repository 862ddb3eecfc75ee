"""Says how far the untuned schedules are from the winners of an exhaustive search.

Run it after a change to a family's Effort. The two schedules are timed in turn.
"""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path
from statistics import geometric_mean
from typing import Any

ROOT = Path(__file__).parents[1]
Row = dict[str, Any]


def tune(pooltune: Path, arguments: list[str]) -> list[Row]:
    with tempfile.TemporaryDirectory() as folder:
        command = [str(pooltune), "tune", *arguments, "--backend", "cpu", "--db", f"{folder}/p.db"]
        output = subprocess.check_output([*command, "--json"], stderr=subprocess.DEVNULL)
    rows: list[Row] = json.loads(output)["results"]
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("problems", nargs="*", default=[str(ROOT / "configs" / "pooling.json")])
    parser.add_argument("--pooltune", type=Path, default=ROOT / "build" / "bin" / "pooltune")
    parser.add_argument("--threads", default="1")
    args = parser.parse_args()
    shared = [*args.problems, "--threads", args.threads]
    defaults = tune(args.pooltune, [*shared, "--dry-run"])
    winners = tune(args.pooltune, [*shared, "--strategy", "exhaustive"])
    gaps = sorted(
        (
            winner["default_us"] / winner["time_us"],
            winner["name"],
            default["schedule"],
            winner["schedule"],
        )
        for default, winner in zip(defaults, winners, strict=True)
    )
    for ratio, name, default, winner in reversed(gaps[-10:]):
        print(f"{ratio:5.2f}  {name}: {default} in place of {winner}")
    ratios = [gap[0] for gap in gaps]
    print(
        f"Defaults take {geometric_mean(ratios):.2f} times the winners' time. "
        f"{sum(ratio <= 1.1 for ratio in ratios)} of {len(ratios)} are within 10%."
    )


if __name__ == "__main__":
    main()

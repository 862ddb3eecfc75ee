"""Google Benchmark's own compare.py reads what --benchmark_out writes."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

COMPARE = Path("/usr/share/benchmark/compare.py")


@pytest.mark.skipif(not COMPARE.exists(), reason="libbenchmark-tools is not installed")
def test_compares_two_runs(pooltune):
    flags = ["--benchmark_repetitions=2", "--benchmark_min_time=0.001"]
    for name in ("old.json", "new.json"):
        pooltune("bench", pooltune.config(), *flags, f"--benchmark_out={name}")
    command = [
        sys.executable,
        "-B",
        COMPARE,
        "-d",
        "diff.json",
        "benchmarks",
        "old.json",
        "new.json",
    ]
    subprocess.run(command, check=True, capture_output=True)
    old, new = (json.loads(Path(f).read_text())["benchmarks"][0] for f in ("old.json", "new.json"))
    compared = json.loads(Path("diff.json").read_text())[0]
    assert compared["name"].startswith("small/") and compared["utest"]
    change = new["real_time"] / old["real_time"] - 1
    assert compared["measurements"][0]["time"] == pytest.approx(change)

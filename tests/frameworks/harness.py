"""Runs random problems through a framework and through `pooltune run`, and compares the results."""

import json
import random
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

Array = Any


@dataclass
class Case:
    config: dict[str, Any]
    inputs: dict[str, Array]  # by the flag of `run` that takes them
    expected: dict[str, Array]  # "output", and maybe "indices"
    tolerance: float = 1e-5
    # The framework's documented faults, each with a mask of the outputs that it touches.
    faults: dict[str, Array] = field(default_factory=dict)


def differences(pooltune: str, case: Case, folder: Path) -> Array:
    """A mask of the outputs that differ, or the reason why there is none."""
    command = [pooltune, "run", "-", "--db", str(folder / "absent.db")]
    for name in [*case.inputs, *case.expected]:
        command += [f"--{name}", str(folder / f"{name}.npy")]
    for name, array in case.inputs.items():
        np.save(folder / f"{name}.npy", array)
    done = subprocess.run(command, input=json.dumps(case.config), capture_output=True, text=True)
    if done.returncode != 0:
        return done.stderr.strip()
    differs = np.zeros(case.expected["output"].shape, bool)
    for name, expected in case.expected.items():
        found = np.load(folder / f"{name}.npy")
        if found.shape != expected.shape:
            return f"{name} has the shape {found.shape}, not {expected.shape}"
        tolerance = case.tolerance if name == "output" else 0
        differs |= ~np.isclose(found, expected, tolerance, tolerance, equal_nan=True)
    return differs


def compare(version: str, draw_case: Callable[[random.Random], Case | None]) -> None:
    """`draw_case` gives None for a problem that the framework refuses."""
    pooltune, count = sys.argv[1], int(sys.argv[2])
    draw = random.Random(0)
    np.random.seed(0)
    operators: Counter[str] = Counter()
    explained: Counter[str] = Counter()
    failed = 0
    with tempfile.TemporaryDirectory() as folder:
        while operators.total() < count:
            if (case := draw_case(draw)) is None:
                continue
            operators[case.config["op"]] += 1
            differs = differences(pooltune, case, Path(folder))
            if not isinstance(differs, str):
                for fault, mask in case.faults.items():
                    explained[fault] += bool((differs & mask).any())
                    differs = differs & ~mask
                differs = f"{differs.sum()} outputs differ" if differs.any() else ""
            if differs:
                failed += 1
                print(f"{differs}: {json.dumps(case.config)}")
    print(f"{version}: {dict(operators)}")
    for fault, times in (+explained).items():
        print(f"  {times} differ only where {fault}")
    print(f"{count - failed} passed, {failed} failed")
    sys.exit(1 if failed else 0)


def windows_where(condition: Callable[[int, Array], Array], out: tuple[int, ...]) -> Array:
    """A mask over the spatial axes `out`: whether `condition(axis, windows)` holds along any."""
    mask = np.zeros(out, bool)
    for axis, windows in enumerate(np.ix_(*map(np.arange, out))):
        mask |= condition(axis, windows)
    return mask

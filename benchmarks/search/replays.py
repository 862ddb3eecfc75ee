"""Replays search strategies on recorded spaces, and counts their trials to near the optimum."""

import json
import random
import subprocess
import tempfile
import warnings
from pathlib import Path
from statistics import mean
from typing import Any

import kernel_tuner
import numpy as np

Times = dict[str, float]
NEAR = 1.03
SEEDS = 3
# Its greedy_ils does not end on spaces this small.
STRATEGIES = [
    "genetic_algorithm",
    "pso",
    "firefly_algorithm",
    "simulated_annealing",
    "dual_annealing",
    "greedy_mls",
]


def settings_of(schedule: str) -> dict[str, Any]:
    family, _, rest = schedule.partition(":")
    pairs = (pair.split("=") for pair in rest.split(",") if pair)
    return {"family": family} | {name: int(value) for name, value in pairs}


def kernel_tuner_order(times: Times, strategy: str, seed: int) -> list[str]:
    """In its simulation mode. The family is one more parameter, and a parameter is -1 in the
    families that lack it."""
    settings = {schedule: settings_of(schedule) for schedule in times}
    families = sorted({each["family"] for each in settings.values()})
    names = sorted({name for each in settings.values() for name in each})
    schedules = {}
    for schedule, each in settings.items():
        numbered = each | {"family": families.index(each["family"])}
        schedules[tuple(numbered.get(name, -1) for name in names)] = schedule
    parameters = {name: sorted({p[i] for p in schedules}) for i, name in enumerate(names)}
    # Kernel Tuner takes its restrictions as text.
    rule = f"({', '.join(names)}) in {set(schedules)}"
    idle = dict.fromkeys(["compile_time", "verification_time", "benchmark_time"], 0)
    cache = {
        ",".join(map(str, point)): dict(zip(names, point, strict=True))
        | {"time": times[schedule], "times": [times[schedule]]}
        | idle
        for point, schedule in schedules.items()
    }
    header = {"device_name": "replay", "kernel_name": "pool", "problem_size": 1}
    header |= {"tune_params_keys": names, "tune_params": parameters, "objective": "time"}
    random.seed(seed)
    np.random.seed(seed)
    with tempfile.NamedTemporaryFile("w", suffix=".json") as file, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        json.dump(header | {"cache": cache}, file)
        file.flush()
        results, _ = kernel_tuner.tune_kernel(
            *("pool", "float pool() { return 0; }", 1, [], parameters),
            restrictions=[rule],
            lang="C",
            cache=file.name,
            simulation_mode=True,
            strategy=strategy,
            strategy_options={"max_fevals": len(times)},
            quiet=True,
        )
    points = (tuple(result[name] for name in names) for result in results)
    return [schedules[point] for point in points if point in schedules]


def trials_to_near(order: list[str], times: Times) -> int:
    """Repeats are free. A search that ends too soon is charged the whole space."""
    target = NEAR * min(times.values())
    return next(
        (i + 1 for i, s in enumerate(dict.fromkeys(order)) if times[s] <= target), len(times)
    )


def compare(spaces: list[dict[str, Any]], replay: Path) -> dict[str, Any]:
    """For each strategy: its mean trials to near the optimum, and its mean time over the optimum
    after as many trials as `auto` took in all."""
    done = subprocess.run([replay], input=json.dumps(spaces), capture_output=True, text=True)
    done.check_returncode()
    trials: dict[str, list[int]] = {}
    excess: dict[str, list[float]] = {}
    for space, ours in zip(spaces, json.loads(done.stdout), strict=True):
        times = space["times"]
        orders = [("auto", ours)]
        orders += [("random", random.Random(s).sample(list(times), len(times))) for s in range(50)]
        orders += [(n, kernel_tuner_order(times, n, s)) for n in STRATEGIES for s in range(SEEDS)]
        for name, order in orders:
            trials.setdefault(name, []).append(trials_to_near(order, times))
            best = min(times[schedule] for schedule in list(dict.fromkeys(order))[: len(ours)])
            excess.setdefault(name, []).append(best / min(times.values()))
    rows = {
        name: {
            "trials_to_3%": round(mean(trials[name]), 1),
            "at_equal": round(mean(excess[name]), 3),
        }
        for name in trials
    }
    sizes = round(mean(len(space["times"]) for space in spaces))
    return {
        "kernel_tuner": kernel_tuner.__version__,
        "spaces": len(spaces),
        "mean_size": sizes,
    } | rows

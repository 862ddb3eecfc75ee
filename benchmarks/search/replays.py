"""Replays search strategies on recorded spaces, and counts their trials to near the optimum."""

import json
import random
import subprocess
from collections.abc import Callable
from contextlib import redirect_stdout, suppress
from functools import partial
from io import StringIO
from pathlib import Path
from statistics import geometric_mean, mean
from typing import Any

import numpy as np
from kernel_tuner import interface, util
from kernel_tuner.searchspace import Searchspace

Times = dict[str, float]
NEAR = 1.03
SEEDS = 5
STRATEGIES = ["genetic_algorithm", "pso", "simulated_annealing", "dual_annealing", "greedy_mls"]
STRATEGIES += ["greedy_ils", "diff_evo", "firefly_algorithm", "basinhopping"]


def settings_of(schedule: str) -> dict[str, Any]:
    family, _, rest = schedule.partition(":")
    pairs = (pair.split("=") for pair in rest.split(",") if pair)
    return {"family": family} | {name: int(value) for name, value in pairs}


class Replay:
    """Stands in for Kernel Tuner's runner. The family is one more parameter, and each parameter
    has the value -1 in the families that lack it."""

    def __init__(self, times: Times) -> None:
        settings = {schedule: settings_of(schedule) for schedule in times}
        self.names = sorted({name for each in settings.values() for name in each})
        points = {s: tuple(each.get(name, -1) for name in self.names) for s, each in settings.items()}
        self.schedules = {point: schedule for schedule, point in points.items()}
        self.parameters = {n: sorted({p[i] for p in self.schedules}) for i, n in enumerate(self.names)}
        self.space = Searchspace(self.parameters, self.holds, 1024, framework="bruteforce")
        self.times = times
        self.order: list[str] = []

    def holds(self, settings: dict[str, Any]) -> bool:
        return tuple(settings[name] for name in self.names) in self.schedules


def trials_to_near(order: list[str], times: Times) -> int:
    """A search that ends too soon is charged the whole space."""
    target = NEAR * min(times.values())
    distinct = dict.fromkeys(order)
    return next((i + 1 for i, s in enumerate(distinct) if times[s] <= target), len(times))

"""Kernels that are wrong, crash or hang, supplied by a plugin."""

import os
import shutil
import subprocess
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
# Each fault of the test plugin: how it is recorded, and a part of the reason.
FAULTS = {
    1: ("wrong", "on random data"),
    2: ("crashed", "Aborted"),
    3: ("hung", "no answer in 1 s"),
    4: ("wrong", "outside its buffers"),
    5: ("wrong", "on NaN-laden data"),
    6: ("wrong", "on random data"),
    7: ("crashed", "exited with the code 0"),
    8: ("crashed", "error code 7"),
    9: ("wrong", "on tied data"),
    12: ("wrong", "input"),
}


def test_every_kind_of_fault_is_recorded_and_the_slow_right_kernel_wins(pooltune):
    plugin = pooltune.plugin(faults=",".join(map(str, [*FAULTS, 0])), delay_us=20000)
    flags = ["--plugin", plugin, "--strategy", "exhaustive", "--time-limit", 1]
    [row] = pooltune.rows("tune", pooltune.config(), *flags)
    assert row["schedule"] == "tester:fault=0"
    trials = {trial["schedule"]: trial for trial in pooltune.rows("db", "show")[0]["trials"]}
    for fault, (status, reason) in FAULTS.items():
        trial = trials[f"tester:fault={fault}"]
        assert trial["status"] == status and reason in trial["reason"], trial


SLY_FAULTS = [
    "stops_working",
    "repeats_answer",
    "wipes_input",
    "finite_start",
    "flushes_subnormals",
    "slips_rarely",
    "reads_past",
    "reads_before",
    "writes_far_past",
    "writes_far_before",
    "needs_alignment",
]


@pytest.mark.parametrize("fault", SLY_FAULTS)
def test_no_command_passes_a_sly_fault(pooltune, fault):
    plugin = pooltune.plugin(faults=10 + SLY_FAULTS.index(fault))
    arguments = [pooltune.config({"shape": [1, 2, 40, 40], "kernel": 15}), "--plugin", plugin]
    [row] = pooltune.rows("check", *arguments, "--against", pooltune.plugin("old.so"), code=1)
    assert row["verdict"] == "wrong"
    assert pooltune.rows("bench", *arguments, code=1)[0]["time_us"] is None
    assert "nothing was stored" in pooltune("tune", *arguments, code=1).stdout
    assert pooltune.rows("verify", *arguments, code=1)[0]["verdict"] == "wrong"


def test_a_plugin_may_declare_an_alignment(pooltune):
    needs_alignment = 10 + SLY_FAULTS.index("needs_alignment")
    for alignment, code in [(16, 1), (32, 0)]:
        plugin = pooltune.plugin(faults=needs_alignment, flags=alignment << 16)
        pooltune("verify", pooltune.config(), "--plugin", plugin, code=code)


def test_nothing_is_stored_if_nothing_is_right(pooltune):
    done = pooltune("tune", pooltune.config(), "--plugin", pooltune.plugin(faults="5,2"), code=1)
    assert "nothing was stored" in done.stdout
    assert pooltune.rows("db", "list") == []


@pytest.mark.parametrize(
    "settings", [{"faults": 6}, {"crash_in": "prepare"}, {"crash_in": "takes"}]
)
def test_a_broken_plugin_gets_a_verdict_and_no_time(pooltune, settings):
    arguments = [pooltune.config(), "--plugin", pooltune.plugin(**settings)]
    assert pooltune.rows("verify", *arguments, code=1)[0]["verdict"] == "wrong"
    assert pooltune.rows("bench", *arguments, code=1)[0]["time_us"] is None


def test_a_plugin_may_declare_that_it_drops_nan(pooltune):
    pooltune("verify", pooltune.config(), "--plugin", pooltune.plugin(faults=5, flags=1))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"version": 99}, "plugin plugin.so: it has interface version 99"),
        ({"parameter": "a b"}, "lower-case letters"),
        ({"crash_in": "load"}, "plugin.so failed while it was loaded"),
    ],
)
def test_a_plugin_that_cannot_be_used_is_refused_by_name(pooltune, settings, message):
    done = pooltune("bench", pooltune.config(), "--plugin", pooltune.plugin(**settings), code=2)
    assert message in done.stderr


def test_a_plugins_records_and_ours_stay_apart(pooltune):
    config = pooltune.config({}, {"name": "average", "op": "avg_pool"})
    plugin = ["--plugin", pooltune.plugin()]
    assert pooltune.rows("tune", config, *plugin)[1]["note"] == "not taken by the plugin"
    assert pooltune.rows("verify", config)[0]["source"] == "default"
    row = pooltune.rows("bench", config, *plugin)[0]
    assert (row["schedule"], row["source"]) == ("tester:fault=0", "tuned")
    assert row["baselines"]["pooltune"] > 0
    assert [row["plugin"] for row in pooltune.rows("export")] == ["tester"]


def test_a_plugin_without_parameters_is_a_baseline(pooltune):
    arguments = [pooltune.config(), "--plugin", pooltune.plugin(faults="")]
    assert "tester" not in pooltune.rows("tune", *arguments)[0]["schedule"]
    [row] = pooltune.rows("bench", *arguments)
    assert row["schedule"] == "tester" and row["baselines"]["pooltune"] > 0
    assert pooltune.rows("verify", *arguments)[0]["schedule"] == "tester"


def test_the_example_builds_against_the_headers_alone_and_tunes(pooltune):
    shutil.copytree(ROOT / "kernels" / "include", "include")
    shutil.copytree(ROOT / "examples" / "plugin", "example")
    prefix = f"-DCMAKE_PREFIX_PATH={Path.cwd()}"
    subprocess.run(["cmake", "-G", "Ninja", "-S", "example", "-B", "out", prefix], check=True)
    subprocess.run(["cmake", "--build", "out"], check=True)
    config = pooltune.config({"layout": "nhwc", "padding": 1})
    flags = ["--plugin", "out/libmy_pool.so", "--strategy", "exhaustive"]
    [row] = pooltune.rows("tune", config, *flags)
    assert row["trials"] == 3 and "rejected" not in row


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def start_a_hung_worker(pooltune):
    with open("log", "w") as log:
        flags = ["--plugin", pooltune.plugin(faults=3), "--time-limit", 600]
        parent = pooltune.start("verify", pooltune.config(), *flags, stderr=log)
    wait_until(lambda: "chatter" in Path("log").read_text())
    [worker] = Path(f"/proc/{parent.pid}/task/{parent.pid}/children").read_text().split()
    return parent, int(worker)


@pytest.mark.parametrize("setting", [("OMP_PROC_BIND", "spread"), ("OMP_PLACES", "threads")])
def test_a_worker_gets_every_core_when_openmp_binds_threads(pooltune, monkeypatch, setting):
    monkeypatch.setenv(*setting)
    monkeypatch.setenv("OMP_DISPLAY_ENV", "true")
    parent, _ = start_a_hung_worker(pooltune)
    parent.kill()
    parent.wait()
    ours, workers = (line for line in Path("log").read_text().splitlines() if "OMP_PLACES" in line)
    assert workers == ours and workers.count("{") == len(os.sched_getaffinity(0))


def test_a_hung_worker_does_not_outlive_its_parent(pooltune):
    parent, worker = start_a_hung_worker(pooltune)
    parent.kill()
    parent.wait()

    def has_ended():
        try:
            return "zombie" in Path(f"/proc/{worker}/status").read_text()
        except OSError:
            return True

    wait_until(has_ended)

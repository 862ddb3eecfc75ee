"""The commands on the GPU backends: under the emulator, and with the vendors' real compilers."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
FEW = {"space": {"block": [128], "patch_h": [1], "patch_w": [1], "loads": [1]}}


@pytest.fixture(autouse=True)
def own_cache(pooltune, monkeypatch):
    monkeypatch.setenv("POOLTUNE_CACHE_DIR", str(pooltune.build / "gpu-cache"))


@pytest.fixture(params=["cuda", "rocm"])
def backend(request, pooltune, monkeypatch):
    """The flags that choose an emulated device."""
    monkeypatch.setenv("LD_LIBRARY_PATH", str(pooltune.build / "emulator"))
    flags = ["--backend", request.param]
    if "this build lacks" in pooltune("devices", *flags).stdout:
        pytest.skip(f"built without {request.param}")
    return flags


@pytest.fixture(params=["sm_90", "gfx90a"])
def arch(request, pooltune):
    probe = [
        pooltune.executable,
        "compile",
        pooltune.config(),
        "--arch",
        request.param,
        "--schedule",
        "direct",
    ]
    done = subprocess.run(probe, capture_output=True, text=True)
    if done.returncode == 3:
        pytest.skip(done.stderr)
    return request.param


def test_tunes_and_benchmarks(pooltune, backend):
    config = pooltune.config(FEW)
    (tuned,) = pooltune.rows("tune", config, *backend, "--strategy", "exhaustive")
    assert "EMULATED" in tuned["device"]
    assert tuned["trials"] >= 3
    (row,) = pooltune.rows("bench", config, *backend)
    assert (row["source"], row["schedule"]) == ("tuned", tuned["schedule"])
    assert min(row["time_us"], row["floor_us"], row["baselines"]["tvm-pool"]) > 0


@pytest.mark.parametrize("trouble", ["FAULT", "HANG"])
def test_a_bad_kernel_costs_one_trial(pooltune, backend, monkeypatch, trouble):
    config = pooltune.config(FEW)
    pooltune("verify", config, *backend, "--all")
    monkeypatch.setenv(f"POOLTUNE_EMULATOR_{trouble}", "pool_tile")
    limit = ["--time-limit", 2]
    done = pooltune("verify", config, *backend, *limit, "--all", "--json", code=1)
    (row,) = json.loads(done.stdout)["results"]
    assert len(row["schedules"]) >= 3
    assert [trial["schedule"].partition(":")[0] for trial in row["rejected"]] == ["tile"]
    assert "tile:" in pooltune("tune", config, *backend, *limit, "--strategy", "exhaustive").stderr
    (stored,) = pooltune.rows("db", "list")
    assert not stored["schedule"].startswith("tile")


def test_a_missing_device_is_explained(pooltune, backend, monkeypatch):
    monkeypatch.setenv("POOLTUNE_EMULATOR_NO_DEVICE", "1")
    assert "VISIBLE_DEVICES" in pooltune("tune", pooltune.config(), *backend, code=3).stderr
    assert "VISIBLE_DEVICES" in pooltune("devices", *backend).stdout
    check = [sys.executable, ROOT / "scripts" / "gpu-check", "--pooltune", pooltune.executable]
    done = subprocess.run([*check, *backend], capture_output=True, text=True)
    assert done.returncode == 3
    assert "VISIBLE_DEVICES" in done.stderr


def test_gpu_check_saves_its_report_and_does_not_pass_when_it_is_cut_off(pooltune, backend):
    check = [sys.executable, ROOT / "scripts" / "gpu-check", "--pooltune", pooltune.executable]
    assert subprocess.run([*check, *backend, "--time-limit", "0.01"]).returncode == 3
    steps = json.loads(Path("gpu-report.json").read_text())["steps"]
    assert {step["verdict"] for step in steps} == {"cut off", "skipped"}


def test_compiles_without_a_device(pooltune, arch):
    config = pooltune.config(FEW)
    (row,) = pooltune.rows("compile", config, "--arch", arch)
    assert row["candidates"][0]["schedule"] == row["schedule"]
    by_family = {each["schedule"].partition(":")[0]: each for each in row["candidates"]}
    assert by_family.keys() == {"slide", "tile", "direct"}
    assert by_family["tile"]["shared_bytes"] > 0
    assert all(each["registers"] > 0 and each["spilled_bytes"] == 0 for each in row["candidates"])
    assert "registers" in pooltune("compile", config, "--arch", arch).stdout


def test_an_unknown_architecture_is_bad_input(pooltune, arch):
    for unknown in [arch + "99", "pentium"]:
        assert unknown in pooltune("compile", pooltune.config(), "--arch", unknown, code=2).stderr

"""tune, bench and verify on the CPU's own kernels."""

import contextlib
import json
import os
import pty
from pathlib import Path

import pytest

COMMON = {"name", "layout", "dtype", "backend", "schedule", "problem", "device", "threads", "cache"}
WIDE = {"shape": [1, 8, 40, 70]}


def test_tunes_stores_and_then_skips(pooltune):
    config = pooltune.config({}, {"name": "last", "layout": "nhwc"})
    first = pooltune.tune(config)
    assert [(row["name"], row["layout"]) for row in first] == [
        ("small", "channels_first"),
        ("last", "channels_last"),
    ]
    for row in first:
        assert set(row) >= COMMON
        assert min(row[key] for key in ("time_us", "floor_us", "default_us", "trials")) > 0
    second = pooltune.tune(config)
    assert [(row["trials"], row["tuning_s"]) for row in second] == [(0, 0), (0, 0)]
    assert [row["schedule"] for row in second] == [row["schedule"] for row in first]
    assert all(row["trials"] > 0 for row in pooltune.tune(config, "--retune"))


def test_only_a_search_at_least_as_wide_is_a_reason_to_skip(pooltune):
    def searches(config, *flags):
        return pooltune.tune(config, *flags)[0]["trials"] > 0

    narrow = pooltune.config({"space": {"family": "gather", "threads": 1}}, name="narrow.json")
    whole = pooltune.config()
    assert searches(narrow, "--strategy", "exhaustive")
    assert pooltune.rows("db", "list")[0]["schedule"].startswith("gather:")
    assert searches(whole, "--strategy", "random")
    assert searches(whole)
    assert not searches(whole, "--strategy", "random")
    assert searches(whole, "--strategy", "exhaustive")
    assert not searches(narrow)
    assert searches(whole, "--cache", "cold")


def test_a_search_cut_short_by_its_budget_is_not_final(pooltune):
    config = pooltune.config()
    flags = ["--strategy", "exhaustive", "--budget", "0.000001"]
    [cut] = pooltune.tune(config, *flags)
    assert (cut["trials"], cut["search"]["finished"]) == (1, False)
    assert pooltune.tune(config, *flags)[0]["trials"] == 0
    assert pooltune.tune(config)[0]["search"]["finished"]


def test_dry_run_prints_the_space_that_exhaustive_searches_and_writes_nothing(pooltune):
    config = pooltune.config({"space": {"threads": [1]}})
    [space] = pooltune.rows("tune", config, "--dry-run")
    assert "threads=1" in pooltune("tune", config, "--dry-run").stdout
    assert not Path("pooltune.db").exists()
    pooltune("tune", config, "--strategy", "exhaustive")
    [record] = pooltune.rows("db", "show", "small")
    assert sorted(trial["schedule"] for trial in record["trials"]) == sorted(space["schedules"])


def test_says_where_a_schedule_came_from(pooltune):
    def source(command, config, *flags):
        return pooltune.rows(command, config, *flags)[0]["source"]

    config = pooltune.config(WIDE)
    near = pooltune.config({"shape": [1, 8, 40, 72]}, name="near.json")
    assert source("bench", config) == "default"
    assert not Path("pooltune.db").exists()
    pooltune("tune", config)
    assert source("bench", config) == source("verify", config) == "tuned"
    assert source("verify", near) == "neighbour"
    assert source("verify", config, "--schedule", "gather") == "given"
    assert source("verify", config, "--threads", "7") == "neighbour"


def test_a_rows_problem_is_a_config_of_the_same_problem(pooltune):
    [row] = pooltune.tune(pooltune.config({"padding": "same", "ceil_mode": True}))
    assert pooltune.rows("tune", "-", stdin=json.dumps(row["problem"]))[0]["trials"] == 0


@pytest.mark.parametrize("simd", ["portable", None])
def test_verifies_a_whole_space(pooltune, simd):
    flags = ["--simd", simd] if simd else []
    [row] = pooltune.rows("verify", pooltune.config({"indices": True}), "--all", *flags)
    assert row["verdict"] == "ok"
    assert len({schedule.split(":")[0] for schedule in row["schedules"]}) > 1
    assert row["device"].endswith(simd or "")


def test_bench_times_onednn_where_it_is_installed(pooltune):
    if "onednn" not in pooltune.rows("devices")[0]["baselines"]:
        pytest.skip("oneDNN is not installed")
    changes = [{}, {"op": "avg_pool", "padding": 1, "ceil_mode": True, "layout": "nhwc"}]
    inexpressible = {"kernel": None, "stride": None, "output_size": 7}
    rows = pooltune.rows("bench", pooltune.config(*changes, inexpressible))
    assert [list(row["baselines"]) for row in rows] == [["onednn"], ["onednn"], []]
    absent = os.environ | {"POOLTUNE_ONEDNN": "absent.so"}
    assert pooltune.rows("bench", pooltune.config(), env=absent)[0]["baselines"] == {}


def test_google_benchmarks_flags_work(pooltune):
    config = pooltune.config({}, {"name": "other", "kernel": 2})
    flags = ["--benchmark_filter=other", "--benchmark_repetitions=2", "--benchmark_out=out.json"]
    [row] = pooltune.rows("bench", config, *flags, "--benchmark_min_time=0.002")
    runs = json.loads(Path("out.json").read_text())["benchmarks"]
    assert [run["run_type"] for run in runs[:3]] == ["iteration", "iteration", "aggregate"]
    assert runs[1]["real_time"] == runs[1]["cpu_time"] == pytest.approx(row["time_us"])
    assert len(pooltune("bench", config, "--benchmark_list_tests").stdout.splitlines()) == 2
    assert "--benchmark_typo" in pooltune("bench", config, "--benchmark_typo=1", code=2).stderr


@pytest.mark.parametrize("command", ["tune", "bench", "verify"])
def test_an_empty_problem_succeeds_and_stores_nothing(pooltune, command):
    [row] = pooltune.rows(command, pooltune.config({"shape": [1, 4, 0, 20]}))
    assert (row["schedule"], row["note"]) == (None, "empty")
    assert not Path("pooltune.db").exists()


@pytest.mark.parametrize(
    "command", [["tune"], ["bench"], ["verify"], ["export"], ["check", "--against", "/bin/true"]]
)
def test_having_no_problems_is_an_error(pooltune, command):
    Path("none.json").write_text("[]")
    assert "no problems" in pooltune(*command, "none.json", code=2).stderr


def test_a_filter_does_not_backtrack(pooltune):
    config = pooltune.config({"name": "a" * 200})
    done = pooltune("tune", config, "--filter", "(.*)*(.*)*(.*)*z", code=2)
    assert "matches no problem" in done.stderr


def test_a_problem_too_large_is_refused_with_both_sizes_and_the_others_run(pooltune):
    config = pooltune.config({"shape": [1 << 20, 1 << 10, 1 << 10, 1 << 10]}, {})
    huge, small = pooltune.rows("tune", config, code=3)
    assert "PiB of memory, but the device has" in huge["error"]
    assert small["trials"] > 0


@pytest.mark.parametrize(
    ("change", "flags", "message"),
    [
        ({"stride": 0}, [], "config.json: problem 2 (small): stride is 0"),
        ({"space": {"thread": 1}}, [], 'nearest known one is "threads"'),
        ({"space": {"family": "shufle"}}, [], 'nearest known one is "shuffle"'),
        ({"space": {"threads": 999}}, [], "space leaves no schedule"),
        ({}, ["--filter", "("], "not a regular expression"),
        ({}, ["--filter", "absent"], "matches no problem"),
        ({}, ["--shard", "2/2"], "I from 0"),
        ({}, ["--threads", "0"], "--threads"),
        ({}, ["--budget", "nan"], "--budget"),
        ({}, ["absent.json"], "cannot read absent.json"),
        ({}, ["-o", "config.json"], "would destroy an input"),
        ({}, ["-o", "pooltune.db"], "would destroy an input"),
    ],
)
def test_all_input_is_validated_before_any_work(pooltune, change, flags, message):
    assert message in pooltune("tune", pooltune.config({}, change), *flags, code=2).stderr
    assert not Path("pooltune.db").exists()


def test_a_config_past_the_size_limit_is_refused(pooltune):
    assert "limit of 16 MiB" in pooltune("tune", "/dev/zero", code=2).stderr


def test_shards_split_the_problems_evenly_whatever_their_order(pooltune):
    changes = [{"name": f"c{c}", "shape": [1, c, 9, 9]} for c in range(1, 12)]

    def shards(config):
        return [
            sorted(row["name"] for row in pooltune.rows("tune", config, "--dry-run", "--shard", s))
            for s in ("0/3", "1/3", "2/3")
        ]

    split = shards(pooltune.config(*changes))
    assert sorted(map(len, split)) == [3, 4, 4]
    assert sorted(sum(split, [])) == sorted(change["name"] for change in changes)
    assert shards(pooltune.config(*reversed(changes))) == split


def test_tables_fit_and_names_cannot_steer_a_terminal(pooltune):
    config = pooltune.config(WIDE | {"name": "\x1b[2J" + "long_" * 30 + "end"})
    for command in ("tune", "bench", "verify"):
        done = pooltune(command, config)
        assert max(map(len, done.stdout.splitlines())) <= 100
        assert "\x1b" not in done.stdout + done.stderr
        assert "end" in done.stdout


def test_a_terminal_gets_a_progress_bar(pooltune):
    ours, theirs = pty.openpty()
    config = pooltune.config({}, {"kernel": 2})
    terminal = os.environ | {"TERM": "xterm"}
    assert pooltune.start("verify", config, stderr=theirs, env=terminal).wait() == 0
    os.close(theirs)
    # One read may come before the terminal has passed everything on. Its end is an error.
    written = b""
    with contextlib.suppress(OSError):
        while chunk := os.read(ours, 1 << 16):
            written += chunk
    shown = written.decode()
    assert "█" in shown and "2/2" in shown and "left" in shown

"""The database: shared, merged, damaged, and written by processes that get killed."""

import json
import os
import random
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from tables import sql

FIXTURES = Path(__file__).parents[1] / "fixtures"
QUICK = ["--budget", 0.01]


def channels(*counts):
    return [{"name": f"c{count}", "shape": [1, count, 9, 9]} for count in counts]


def test_a_missing_or_empty_database_has_no_records_and_stays_as_it_is(pooltune):
    assert pooltune.rows("db", "list") == []
    assert not Path("pooltune.db").exists()
    Path("pooltune.db").touch()
    assert pooltune.rows("db", "prune") == pooltune.rows("db", "show") == []
    assert Path("pooltune.db").stat().st_size == 0


@pytest.mark.parametrize("fixture", sorted(FIXTURES.glob("format-*.db")))
def test_a_database_of_every_format_opens_whole(pooltune, fixture):
    shutil.copy(fixture, "pooltune.db")
    expected = json.loads(fixture.with_suffix(".json").read_text())["results"]
    shown = pooltune.rows("db", "show")
    assert len(shown) == len(expected) > 0
    for row, old in zip(shown, expected, strict=True):
        assert {key: row[key] for key in old} == old
    assert len(pooltune.rows("db", "list", "--all")) == sql("SELECT count(*) FROM records")[0][0]
    # Its keys are still the ones that today's problems get.
    pooltune("export", "-", stdin=json.dumps([row["problem"] for row in expected]))
    pooltune("tune", pooltune.config(), *QUICK)


def test_merging_is_idempotent_and_independent_of_order(pooltune):
    pooltune("tune", pooltune.config(*channels(1, 2)), "--db", "a.db")
    pooltune("tune", pooltune.config(*channels(2, 3)), "--db", "b.db")
    sql("UPDATE records SET time_us = 1e-6", "a.db")
    pooltune("export", "--db", "b.db", "-o", "b.json")
    pooltune("db", "merge", "a.db", "b.db", "b.json", "--db", "one.db")
    for source in ("b.json", "b.db", "a.db", "a.db"):
        pooltune("db", "merge", source, "--db", "two.db")
    one, two = (pooltune.rows("db", "show", "--db", path) for path in ("one.db", "two.db"))
    assert one == two
    # The newer search wins, not the luckier time.
    assert [row["time_us"] == 1e-6 for row in one] == [True, False, False]
    assert pooltune.rows("db", "diff", "one.db", "two.db") == []
    changes = [row["change"] for row in pooltune.rows("db", "diff", "a.db", "b.json")]
    assert changes[::2] == ["removed", "added"] and changes[1] in ("changed", "retimed")


def test_a_merge_with_a_bad_file_changes_nothing(pooltune):
    pooltune("tune", pooltune.config(), "--db", "a.db", *QUICK)
    assert "config.json" in pooltune("db", "merge", "a.db", "config.json", code=2).stderr
    assert not Path("pooltune.db").exists()


def test_prune_removes_only_superseded_records_unless_told_more(pooltune):
    config = pooltune.config(*channels(1, 2))
    pooltune("tune", config)
    pooltune("tune", config, "--retune", "--filter", "c1")
    current = pooltune.rows("db", "list")
    assert [row["name"] for row in pooltune.rows("db", "prune", "--dry-run")] == ["c1"]
    assert len(pooltune.rows("db", "list", "--all")) == 3
    assert "Removed 1 superseded" in pooltune("db", "prune").stderr
    assert pooltune.rows("db", "list", "--all") == current
    assert pooltune.rows("db", "prune", "--older-than", 1) == []
    pooltune("db", "prune", "--all", "--filter", "c2")
    assert [row["name"] for row in pooltune.rows("db", "list")] == ["c1"]


def test_export_of_an_untuned_problem_is_a_finding(pooltune):
    pooltune("tune", pooltune.config(*channels(1, 2)), *QUICK)
    rows = pooltune.rows("export", pooltune.config(*channels(2, 3)), code=1)
    assert [row["name"] for row in rows] == ["c2"]


@pytest.mark.parametrize(
    ("change", "source"),
    [("device = 'another'", "default"), ("schedule = 'gone:x=1'", "default")]
    + [("environment = '{}'", "tuned")],
)
def test_foreign_unknown_and_outdated_records_are_tuned_again(pooltune, change, source):
    config = pooltune.config()
    pooltune("tune", config)
    sql(f"UPDATE records SET {change}")
    assert pooltune.rows("verify", config)[0]["source"] == source
    assert pooltune.tune(config)[0]["trials"] > 0
    assert pooltune.tune(config)[0]["trials"] == 0


def test_a_narrower_search_takes_over_only_by_winning(pooltune):
    plugin = pooltune.plugin(faults="0,100", delay_us=20000, quick=100)
    flags = ["--plugin", plugin, "--strategy", "exhaustive"]
    pooltune.tune(pooltune.config(), *flags[:2])
    narrow = pooltune.config({"space": {"fault": 0}}, name="narrow.json")
    pooltune.tune(narrow, *flags)
    pooltune("db", "prune")
    for command in (
        ["tune", "config.json", *flags[:2]],
        ["bench", "config.json", *flags[:2]],
        ["export"],
        ["db", "list"],
    ):
        assert [row["schedule"] for row in pooltune.rows(*command)] == ["tester:fault=100"]

    pooltune.plugin(faults="0,100", delay_us=20000, quick=0)
    pooltune.tune(narrow, *flags, "--retune")
    assert [row["schedule"] for row in pooltune.rows("export")] == ["tester:fault=0"]


def test_a_record_from_the_future_gives_way_to_a_new_search(pooltune):
    config = pooltune.config()
    pooltune.tune(config)
    sql("UPDATE records SET tuned_at = '2999-01-01T00:00:00.000000Z'")
    shutil.copy("pooltune.db", "node.db")
    [row] = pooltune.tune(config, "--retune")
    pooltune("db", "prune")
    pooltune("db", "merge", "node.db")
    assert pooltune.rows("export")[0]["search"]["at"] == row["search"]["at"] < "2999"


@pytest.mark.parametrize("column", ["config", "space", "baselines", "environment", "trials"])
def test_a_damaged_row_is_named_passed_over_and_pruned(pooltune, column):
    pooltune.tune(pooltune.config(*channels(1, 2)), *QUICK)
    sql(
        f"UPDATE records SET {column} = substr({column}, 1, length({column}) - 1) WHERE name = 'c1'"
    )
    done = pooltune("db", "show", "--json")
    assert [row["name"] for row in json.loads(done.stdout)["results"]] == ["c2"]
    assert "c1" in done.stderr and "damaged" in done.stderr
    pooltune("tune", pooltune.config(*channels(3)), *QUICK)
    assert "c2" in pooltune("export").stdout
    pooltune("db", "merge", "pooltune.db", "--db", "other.db")
    pooltune("db", "prune")
    for path in ("other.db", "pooltune.db"):
        assert sql("SELECT name FROM records ORDER BY 1", path) == [("c2",), ("c3",)]


def cut_to(size):
    return lambda: os.truncate("pooltune.db", size % Path("pooltune.db").stat().st_size)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda: Path("pooltune.db").write_text("my notes\n" * 99), "not a pooltune database"),
        (lambda: Path("pooltune.db").write_text("x"), "left as it is"),
        (lambda: sql("PRAGMA application_id = 5"), "another program's"),
        (lambda: sql("PRAGMA user_version = 999"), "upgrade pooltune"),
        (cut_to(50), "left as it is"),
        (cut_to(8192), "truncated"),
        (cut_to(-100), "truncated"),
    ],
)
def test_a_bad_file_is_named_and_left_as_it_was(pooltune, damage, message):
    config = pooltune.config()
    pooltune("tune", config, *QUICK)
    damage()
    before = Path("pooltune.db").read_bytes()
    for command in (["tune", config, "--retune"], ["bench", config], ["db", "prune"], ["export"]):
        error = pooltune(*command, code=2).stderr
        assert message in error and "pooltune.db" in error
    assert Path("pooltune.db").read_bytes() == before


def test_a_full_disk_leaves_the_database_as_it_was(pooltune):
    pooltune("tune", pooltune.config(), *QUICK)
    before = Path("pooltune.db").read_bytes()

    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (len(before), len(before)))

    fixture = FIXTURES / "format-1.db"
    assert "disk space" in pooltune("db", "merge", fixture, code=3, preexec_fn=fill_disk).stderr
    assert Path("pooltune.db").read_bytes() == before


def test_a_read_only_database_serves_every_reader_and_refuses_writers(pooltune):
    def run(*arguments):
        # Root may write anywhere, until it gives up that capability.
        drop = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
        command = [*drop, pooltune.executable, *arguments, "--db", "shelf/p.db"]
        return subprocess.run(command, capture_output=True, text=True)

    config = pooltune.config()
    Path("shelf").mkdir()
    pooltune("tune", config, "--db", "shelf/p.db")
    sql("UPDATE records SET doubt = ''", "shelf/p.db")
    before = Path("shelf/p.db").read_bytes()
    Path("shelf").chmod(0o555)
    for mode in (0o644, 0o444):
        Path("shelf/p.db").chmod(mode)
        for command in (["db", "list"], ["export"], ["bench", config], ["tune", config]):
            done = run(*command)
            assert done.returncode == 0 and "small" in done.stdout, done.stderr
        done = run("tune", config, "--retune")
        assert done.returncode == 3 and "shelf/p.db" in done.stderr and "writable" in done.stderr
    assert Path("shelf/p.db").read_bytes() == before
    Path("shelf").chmod(0o755)
    assert "absent/p.db" in pooltune("tune", config, "--db", "absent/p.db", code=3).stderr


def test_eight_processes_create_and_fill_one_database_taking_turns(pooltune):
    config = pooltune.config(*channels(*range(1, 17)))
    shards = [pooltune.start("tune", config, "--shard", f"{i}/8", *QUICK) for i in range(8)]
    assert [shard.wait() for shard in shards] == [0] * 8
    ends = sql("SELECT (julianday(tuned_at) - 2460000) * 86400, tuning_s FROM records ORDER BY 1")
    assert len(ends) == 16
    # No search began before the one before it had ended, within the stored times' rounding.
    for (earlier_end, _), (end, seconds) in zip(ends, ends[1:], strict=False):
        assert end - 0.99 * seconds >= earlier_end - 0.002


def test_kills_at_random_moments_lose_nothing(pooltune):
    config = pooltune.config(*channels(*range(1, 1001)))
    draw = random.Random(0)
    stored = 0
    # A sanitized build needs longer to get anywhere, so it gets fewer kills.
    started = time.monotonic()
    pooltune("tune", config, "--dry-run", "--filter", "^c1$")
    start_up = time.monotonic() - started
    for kill in range(100 if start_up < 0.1 else 20):
        process = pooltune.start("tune", config, *QUICK, stderr=subprocess.PIPE, text=True)
        # It has finished every problem before the one that it announces.
        while not process.stderr.readline().startswith(f"[{stored + 1}/"):
            assert process.poll() is None
        time.sleep(draw.uniform(0, 0.05 + start_up))
        process.send_signal(signal.SIGINT if kill % 10 == 9 else signal.SIGKILL)
        finished = stored + sum(line.startswith("[") for line in process.stderr)
        process.wait()
        stored = len(pooltune.rows("db", "list", "--all"))
        assert finished <= stored <= finished + 1
        if stored > 0:
            # Or the next run would tune those again that were timed beside other tests.
            sql("UPDATE records SET doubt = ''")
    assert stored > 0
    assert sql("PRAGMA integrity_check") == [("ok",)]


def test_a_search_that_was_killed_resumes_from_its_trials(pooltune):
    right = ",".join(map(str, [0, *range(100, 130)]))
    plugin = pooltune.plugin(faults=right, delay_us=150000)
    command = ["tune", pooltune.config(), "--plugin", plugin, "--strategy", "exhaustive"]
    pooltune("tune", pooltune.config(), *QUICK)
    process = pooltune.start(*command)
    while not sql("SELECT * FROM progress"):
        assert process.poll() is None
        time.sleep(0.05)
    process.kill()
    process.wait()
    pooltune.plugin(faults=right)
    [row] = pooltune.rows(*command)
    assert 0 < row["trials"] < row["search"]["trials"] == 31
    assert sql("SELECT * FROM progress") == []

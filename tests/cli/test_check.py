"""The CI gate. Slowdowns here are sleeps far beyond any noise; docs/check.md has the real rates."""

import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

# Nothing is slower by this much unless a test has made it so.
LOOSE = ["--threshold", 300]
FORGIVING = ["--on-inconclusive", "pass"]


def verdicts(rows):
    return [row["verdict"] for row in rows]


def test_passes_against_the_same_executable_without_a_database(pooltune):
    [row] = pooltune.rows("check", pooltune.config(), "--against", pooltune.executable, *LOOSE)
    assert (row["verdict"], row["source"]) == ("ok", "default")
    assert min(row["time_us"], row["old_us"], row["floor_us"]) > 0
    assert not Path("pooltune.db").exists()


@pytest.mark.parametrize(
    ("old", "new", "verdict", "code"),
    [
        ({}, {"delay_us": 20000}, "slower", 1),
        ({"delay_us": 20000}, {}, "faster", 0),
        ({}, {"faults": 9}, "wrong", 1),
        ({}, {"faults": 2}, "wrong", 1),
        ({"faults": 2}, {}, "fixed", 0),
        ({"faults": 1}, {"delay_us": 5000}, "fixed", 0),
        ({}, {"takes": 0}, "wrong", 1),
        ({}, {"flags": 1}, "wrong", 1),
        ({"flags": 1}, {"flags": 1}, "ok", 0),
        ({}, {"faults": "0,100,101,5"}, "wrong", 1),
    ],
)
def test_compares_two_plugins(pooltune, old, new, verdict, code):
    sides = ["--plugin", pooltune.plugin("new.so", **new), "--against"]
    sides.append(pooltune.plugin("old.so", **old))
    rows = pooltune.rows("check", pooltune.config(), *sides, *LOOSE, *FORGIVING, code=code)
    assert verdicts(rows) == [verdict]


@pytest.mark.parametrize("new", [{}, {"takes": 0}])
def test_comparing_nothing_is_no_success(pooltune, new):
    sides = ["--plugin", pooltune.plugin("new.so", **new), "--against", pooltune.plugin(takes=0)]
    pooltune("check", pooltune.config(), *sides, *FORGIVING, code=2)


def test_a_renamed_parameter_is_tuned_briefly_and_passes(pooltune):
    config, old = pooltune.config(), pooltune.plugin("old.so")
    pooltune("tune", config, "--plugin", old)
    new = pooltune.plugin("new.so", parameter="renamed")
    [row] = pooltune.rows("check", config, "--plugin", new, "--against", old, *LOOSE)
    assert (row["verdict"], row["schedule"]) == ("ok", "tester:renamed=0")
    assert "tuned briefly" in row["note"]


@pytest.mark.parametrize(("flags", "code"), [([], 3), (["pass"], 0), (["fail"], 1)])
def test_an_inconclusive_run_ends_as_told(pooltune, flags, code):
    arguments = [pooltune.config(), "--against", pooltune.executable, "--budget", 1e-6]
    flags = ["--on-inconclusive", *flags] if flags else []
    assert verdicts(pooltune.rows("check", *arguments, *flags, code=code)) == ["inconclusive"]


@pytest.mark.parametrize("old", ["absent", "config.json", "/bin/true"])
def test_refuses_what_is_no_old_side(pooltune, old):
    assert old in pooltune("check", pooltune.config(), "--against", old, code=2).stderr


def save_baseline(pooltune, config, path, change):
    document = json.loads(pooltune("bench", config, "--json", "--schedule", "gather").stdout)
    change(document)
    Path(path).write_text(json.dumps(document))


def test_a_baseline_is_replayed_and_its_differences_are_listed(pooltune):
    def change(document):
        document["context"]["devices"][0]["environment"]["compiler"] = "an older one"
        document["results"][0]["time_us"] *= 1e3

    save_baseline(pooltune, pooltune.config({}, {"name": "gone", "kernel": 2}), "b.json", change)
    config = pooltune.config({"name": "renamed"}, {"name": "new", "kernel": 4})
    done = pooltune("check", config, "--baseline", "b.json", "--json")
    document = json.loads(done.stdout)
    assert document["results"][0]["schedule"].startswith("gather:")
    assert verdicts(document["results"]) == ["faster", "skipped"]
    assert (document["context"]["added"], document["context"]["missing"]) == (["new"], ["gone"])
    assert 'compiler: was "an older one"' in done.stderr


def test_a_baseline_of_other_problems_is_refused(pooltune):
    pooltune("bench", pooltune.config({"kernel": 2}), "--json", "-o", "b.json")
    done = pooltune("check", pooltune.config(), "--baseline", "b.json", *FORGIVING, code=2)
    assert "none of these problems" in done.stderr


def test_a_baseline_is_replayed_under_its_own_conditions(pooltune):
    config = pooltune.config()
    saved = ["--threads", 1, "--cache", "cold", "--simd", "portable"]
    pooltune("bench", config, *saved, "--json", "-o", "b.json")
    flags = ["--baseline", "b.json", "--threads", 2, "--threshold", 1000, *FORGIVING]
    [row] = pooltune.rows("check", config, *flags)
    assert (row["threads"], row["cache"], row["device"].split()[-1]) == (1, "cold", "portable")


@pytest.mark.parametrize("change", [{"takes": 0}, {"flags": 1}, {"delay_us": 20000}])
def test_a_baseline_holds_a_plugin_without_parameters_to_account(pooltune, change):
    arguments = [pooltune.config(), "--plugin", pooltune.plugin(faults="")]
    pooltune("bench", *arguments, "--json", "-o", "b.json")
    pooltune.plugin(faults="", **change)
    flags = ["--baseline", "b.json", "--on-inconclusive", "fail"]
    [row] = pooltune.rows("check", *arguments, *flags, code=1)
    assert row["ratio"] > 4 if "delay_us" in change else row["verdict"] == "wrong"


def test_a_folder_gives_this_devices_baseline(pooltune):
    def foreign(document):
        document["results"][0] |= {"device": "another", "time_us": 1e-6}

    def impossible(document):
        document["results"][0]["time_us"] = 1e-6

    config = pooltune.config()
    Path("saved").mkdir()
    save_baseline(pooltune, config, "saved/a.json", foreign)
    for baseline in ("saved", "saved/a.json"):
        rows = pooltune.rows("check", config, "--baseline", baseline, *FORGIVING, code=3)
        assert verdicts(rows) == ["inconclusive"]
    save_baseline(pooltune, config, "saved/b.json", impossible)
    # Beside a busy process, as other tests may be, the verdict is rightly left open.
    flags = ["--baseline", "saved", "--on-inconclusive", "fail"]
    [row] = pooltune.rows("check", config, *flags, code=1)
    assert row["old_us"] == 1e-6
    assert row["verdict"] == "slower" or "another process was busy" in row["note"]


def test_reports_keep_names_as_text(pooltune):
    name = 'a|b <img src="x"> & [link](y) _c_'
    sides = ["--plugin", pooltune.plugin("new.so", faults=6), "--against", pooltune.plugin()]
    config = pooltune.config({"name": name})
    pooltune("check", config, *sides, "--junit", "r.xml", "--markdown", "r.md", code=1)
    suite = ElementTree.parse("r.xml").find("testsuite")
    assert suite.get("failures") == "1"
    assert suite.find("testcase").get("name").startswith(name)
    line = Path("r.md").read_text().splitlines()[-1]
    assert line.count("|") == 8 and not any(part in line for part in ("<", "[", "_c_"))


def test_junit_gives_namesakes_valid_names_of_their_own(pooltune):
    changes = [
        {"name": "a\uffff"},
        {"name": "a\ufffe", "kernel": 2},
        {"name": "a\uffff", "kernel": 4},
    ]
    sides = ["--plugin", pooltune.plugin("new.so", faults=6), "--against", pooltune.plugin()]
    pooltune("check", pooltune.config(*changes), *sides, "--junit", "r.xml", code=1)
    assert len({case.get("name") for case in ElementTree.parse("r.xml").iter("testcase")}) == 3

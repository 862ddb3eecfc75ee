"""The tables and the header. test_install.py runs a program on the header."""

import csv
import io
import json
import re
import resource
import subprocess
from pathlib import Path

import jsonschema
import pytest
from tables import AWKWARD, store

ROOT = Path(__file__).parents[2]
WINDOW = {"op": "max_pool", "shape": [1, 4, 12, 20], "kernel": 3, "stride": 2}
ROWS = {"op": "sequence_pool", "reduce": "max", "width": 3, "lod": [0, 5], "pad_value": "-inf"}
RECORDS = [
    {"name": AWKWARD, "problem": WINDOW, "schedule": "some:a=1,b=2", "device": AWKWARD},
    {"name": "rows", "problem": ROWS, "schedule": "other", "backend": "cuda", "threads": 0},
    {"name": "theirs", "problem": WINDOW, "schedule": "own", "plugin": "own"},
]
PRINT_TABLE = r"""
#include "tuned.h"
#include <stdio.h>
int main(void) {
  for (size_t i = 0; i < mine.count; ++i) {
    const pooltune_entry* entry = &mine.entries[i];
    printf("%s|%s|%s|%d|%g|", entry->name, entry->device_class, entry->schedule,
           (int)entry->problem.axes[2].in, entry->problem.pad_value);
  }
}
"""


def test_json_follows_its_schema(pooltune):
    pooltune("tune", pooltune.config(), "--budget", 0.05)
    store(pooltune, [*RECORDS, RECORDS[0] | {"threads": 2, "doubt": "busy", "aliases": ["b"]}])
    table = json.loads(pooltune("export").stdout)
    schema = json.loads((ROOT / "share/schemas/table.schema.json").read_text())
    jsonschema.validate(table, schema)
    described = schema["$defs"]["record"]["properties"].keys()
    assert {key for row in table["results"] for key in row} == described


def test_csv_keeps_names_as_text(pooltune):
    store(pooltune, RECORDS)
    rows = list(csv.DictReader(io.StringIO(pooltune("export", "--format", "csv").stdout)))
    assert [row["name"] for row in rows] == ["'" + AWKWARD, "theirs", "rows"]
    assert (rows[0]["schedule"], float(rows[0]["time_us"])) == ("some:a=1,b=2", 2)
    assert json.loads(rows[0]["problem"])["shape"] == WINDOW["shape"]
    assert pooltune("--version").stdout.split()[1] == rows[0]["version"]


@pytest.mark.parametrize("language", [["cc", "-xc", "-std=c99"], ["c++", "-xc++", "-std=c++17"]])
def test_the_header_compiles_and_holds_the_records(pooltune, language):
    def printed():
        flags = ["-Wall", "-Wextra", "-Wpedantic", "-Werror", f"-I{ROOT}/kernels/include"]
        subprocess.run(
            [*language, *flags, "-", "-o", "print"], input=PRINT_TABLE, text=True, check=True
        )
        return subprocess.check_output("./print", text=True)

    export = ["export", "--format", "cpp", "--symbol", "mine", "-o", "tuned.h"]
    store(pooltune, RECORDS)
    assert "left out theirs" in pooltune(*export).stderr
    assert printed() == f"{AWKWARD}|{AWKWARD}|some:a=1,b=2|20|0|rows|a device|other|5|-inf|"


@pytest.mark.parametrize("form", ["json", "csv", "cpp"])
def test_depends_only_on_the_records(pooltune, monkeypatch, form):
    texts = []
    for database, records in [("a.db", RECORDS), ("b.db", RECORDS[::-1])]:
        monkeypatch.setenv("POOLTUNE_DB", database)
        store(pooltune, records)
        texts.append(pooltune("export", "--format", form).stdout)
    assert texts[0] == texts[1]
    assert "a device" in texts[0] and pooltune("--version").stdout.split()[1] in texts[0]


@pytest.mark.parametrize("form", ["json", "csv", "cpp"])
def test_nothing_to_export_is_an_error_that_leaves_the_file(pooltune, form):
    Path("tuned").write_text("good")
    done = pooltune("export", "--db", "typo.db", "--format", form, "-o", "tuned", code=2)
    assert "typo.db" in done.stderr
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("tuned", "good")]


def test_an_export_that_is_cut_short_leaves_no_trace(pooltune):
    store(pooltune, RECORDS)
    Path("out").mkdir()

    def die_while_writing():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    assert pooltune.start("export", "-o", "out/t.json", preexec_fn=die_while_writing).wait() != 0
    assert list(Path("out").iterdir()) == []


def test_every_name_in_a_header_means_one_problem(pooltune):
    changes = [{"name": "pool", "aliases": ["again"]}, {"name": "pool", "layout": "nhwc"}]
    pooltune("tune", pooltune.config(*changes), "--budget", 0.01)
    header = pooltune("export", "--format", "cpp").stdout
    assert sorted(re.findall(r'"(pool/\w+|pool|again)"', header)) == [
        "again",
        "pool/nchw",
        "pool/nhwc",
    ]


def test_problems_select_and_name_the_records(pooltune):
    store(pooltune, RECORDS[:2])
    assert [row["name"] for row in pooltune.rows("export", pooltune.config())] == ["small"]
    assert "not tuned" in pooltune("export", pooltune.config(), "--format", "hip", code=1).stderr
    untuned = pooltune.config({"kernel": 5})
    assert "not tuned" in pooltune("export", untuned, "--format", "cpp", code=1).stderr
    assert "identifier" in pooltune("export", "--symbol", "a b", code=2).stderr

"""The command line's tests run the built program, in a folder of their own."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from tables import sql

BUILD = Path(os.environ.get("POOLTUNE_BUILD", Path(__file__).parents[2] / "build")).resolve()
SMALL = {"name": "small", "op": "max_pool", "shape": [1, 4, 12, 20], "kernel": 3, "stride": 2}

needs_plain_build = pytest.mark.skipif(
    "POOLTUNE_SANITIZE:BOOL=ON" in (BUILD / "CMakeCache.txt").read_text(),
    reason="a library with sanitizers can be loaded only by a program with them",
)


class Pooltune:
    executable = BUILD / "bin" / "pooltune"
    build = BUILD

    def __call__(self, *arguments, code=0, stdin="", **options):
        done = subprocess.run(
            [self.executable, *map(str, arguments)],
            input=stdin,
            capture_output=True,
            text=True,
            timeout=300,
            **options,
        )
        assert done.returncode == code, done.stderr
        return done

    def rows(self, *arguments, **options):
        document = json.loads(self(*arguments, "--json", **options).stdout)
        assert document["format_version"] == 1
        return document["results"]

    def tune(self, *arguments, **options):
        """As on a quiet machine: other tests keep this one busy, which would mark the records."""
        rows = self.rows("tune", *arguments, **options)
        sql("UPDATE records SET doubt = ''")
        return rows

    def start(self, *arguments, **options):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        return subprocess.Popen([self.executable, *map(str, arguments)], **quiet | options)

    @staticmethod
    def config(*changes, name="config.json"):
        """Writes a config with one variation of a small problem for each of `changes`."""
        problems = [
            {key: value for key, value in (SMALL | change).items() if value is not None}
            for change in changes or [{}]
        ]
        Path(name).write_text(json.dumps(problems))
        return name

    @staticmethod
    def plugin(name="plugin.so", **settings):
        """A copy of the test plugin; tests/plugins/test_plugin.cpp lists the settings."""
        shutil.copy(BUILD / "tests" / "libtest_plugin.so", name)
        lines = (f"{key.upper()}={value}\n" for key, value in settings.items())
        Path(f"{name}.settings").write_text("".join(lines))
        return name


@pytest.fixture
def pooltune(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("POOLTUNE_DB", raising=False)
    # Tests assert nothing about times, so they need not wait for each other's turn on a device.
    monkeypatch.setenv("POOLTUNE_LOCK_DIR", str(tmp_path))
    # On a machine with a GPU, commands would otherwise give a row for that too.
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "-1")
    monkeypatch.setenv("HIP_VISIBLE_DEVICES", "-1")
    return Pooltune()

"""A folder includes only the folders before it. docs/architecture.md says what each is for."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
KERNELS = ["base", "problem", "reference", "schedule", "cpu", "gpu", "cuda", "rocm"]
TUNER = ["base", "config", "import", "verify", "results", "database", "worker", "measure", "search"]
TUNER += ["report", "jobs", "check", "export"]
ORDER = [*(f"kernels/{name}" for name in KERNELS), *(f"tuner/{name}" for name in TUNER)]
ORDER += ["library", "apps"]


def included_by(folder):
    sources = (path for path in (ROOT / folder).rglob("*") if path.suffix in (".h", ".cpp"))
    return {
        (str(path.relative_to(ROOT)), header)
        for path in sources
        for header in re.findall(r'#include "(\w+/[^"]+)"', path.read_text())
    }


def test_every_folder_has_a_place():
    folders = {
        path for top in ("kernels", "tuner") for path in (ROOT / top).iterdir() if path.is_dir()
    }
    assert {str(path.relative_to(ROOT)) for path in folders} - set(ORDER) == {"kernels/include"}


@pytest.mark.parametrize("folder", ORDER[1:])
def test_a_folder_includes_none_that_comes_after_it(folder):
    later = tuple(f"{name}/" for name in ORDER[ORDER.index(folder) + 1 :])
    includes = included_by(folder)
    assert includes
    assert [pair for pair in includes if pair[1].startswith(later)] == []


def test_the_cpu_and_the_gpus_know_nothing_of_each_other():
    for folder, other in [("kernels/cpu", "kernels/gpu/"), ("kernels/gpu", "kernels/cpu/")]:
        assert [pair for pair in included_by(folder) if pair[1].startswith(other)] == []

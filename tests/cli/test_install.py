"""An installation that has been moved, used as another project would use it."""

import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from conftest import BUILD, needs_plain_build

pytestmark = needs_plain_build


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, **options).stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    run("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


@pytest.fixture
def installed(pooltune, prefix, monkeypatch):
    pooltune.executable = prefix / "bin/pooltune"
    (folder,) = prefix.glob("lib*/**/pkgconfig")
    monkeypatch.setenv("PKG_CONFIG_PATH", str(folder))
    shutil.copytree(prefix / "share/pooltune/examples/consumer", ".", dirs_exist_ok=True)
    return pooltune


def build_with_cmake(prefix, static):
    if static:
        text = Path("CMakeLists.txt").read_text().replace("REQUIRED", "REQUIRED COMPONENTS cpu")
        Path("CMakeLists.txt").write_text(text.replace("pooltune::pooltune", "pooltune::cpu"))
    run("cmake", "-B", ".", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", ".")


def build_with_pkg_config(prefix, static):
    name = "pooltune-cpu" if static else "pooltune"
    flags = run("pkg-config", "--cflags", "--libs", name, text=True).split()
    flags += os.environ.get("LDFLAGS", "").split()
    folder = run("pkg-config", "--variable=libdir", name, text=True).strip()
    run("cc", "-std=c99", "pool_file.c", *flags, f"-Wl,-rpath,{folder}", "-o", "pool_file")


@pytest.mark.parametrize("static", [False, True])
@pytest.mark.parametrize("build", [build_with_cmake, build_with_pkg_config])
def test_a_c_program_gets_the_references_results(installed, prefix, build, static):
    config = installed.config()
    (row,) = installed.rows("tune", config, "--budget", 0.05)
    installed("export", config, "--format", "cpp", "-o", "tuned.h")
    build(prefix, static)
    data = np.random.default_rng(1).normal(size=row["problem"]["shape"]).astype("f4")
    np.save("x.npy", data)
    installed("run", config, "--backend", "reference", "--input", "x.npy", "--output", "y.npy")
    done = subprocess.run(["./pool_file", "small"], input=data.tobytes(), capture_output=True)
    assert done.stderr.decode() == f"{row['schedule']} (tuned) on {row['device']}\n"
    assert done.stdout == np.load("y.npy").tobytes()
    needs = run("ldd", "pool_file", text=True)
    assert ("libpooltune" in needs) != static
    assert not any(name in needs for name in ["sqlite", "onnx", "protobuf", "cuda", "hip"])


def test_the_library_exports_only_its_api(prefix):
    (library,) = prefix.glob("lib*/**/libpooltune.so")
    names = run("nm", "--dynamic", "--defined-only", "--just-symbols", library, text=True).split()
    assert "pooltune_run" in names and all(name.startswith("pooltune_") for name in names)


@pytest.mark.parametrize(
    ("words", "offered"),
    [
        (["ex"], ["export"]),
        (["db", "p"], ["prune"]),
        (["tune", "x.json", "--str"], ["--strategy"]),
        (["db", "prune", "--ol"], ["--older-than"]),
        (["export", "--format", "c"], ["csv", "cpp", "cuda"]),
        (["export", "-o", ""], []),
        (["bench", ""], []),
    ],
)
def test_bash_completion(prefix, words, offered):
    script = """source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
        _pooltune "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}" """
    completion = prefix / "share/bash-completion/completions/pooltune"
    said = run("bash", "-c", script, completion, prefix / "bin/pooltune", *words, text=True)
    assert said.split() == offered

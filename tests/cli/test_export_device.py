"""Exported CUDA and HIP source: under the emulator, and with the vendors' compilers."""

import ctypes
import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from conftest import needs_plain_build
from tables import AWKWARD, store

ROOT = Path(__file__).parents[2]
IMAGES = {"shape": [2, 4, 12, 16]}
SEQUENCES = {"op": "sequence_pool", "width": 8, "lengths": [300, 0, 7]}
# With each schedule, a word that picks it from the problem's space.
PROBLEMS = {
    "slide": (IMAGES | {"op": "max_pool", "kernel": 3, "stride": 2, "indices": "tensor"}, "slide"),
    "tile": (IMAGES | {"op": "avg_pool", "kernel": 3, "stride": 1, "padding": 1}, "tile"),
    "parts": ({"op": "avg_pool", "shape": [2, 1, 130, 256], "global": True}, "parts=4"),
    "ragged": (SEQUENCES | {"reduce": "max", "indices": True}, "ragged"),
    "chunks": (SEQUENCES | {"reduce": "sum"}, "chunks"),
    "points": (IMAGES | {"op": "bilinear_sample", "points": 5}, ""),
    "boxes": (IMAGES | {"op": "roi_align", "rois": 3, "output_size": 2}, ""),
}
BACKENDS = {"cuda": "cuda", "hip": "rocm"}


class Arguments(ctypes.Structure):
    _fields_ = [
        (name, ctypes.c_longlong)
        for name in ["input", "output", "batch", "second", "count", "indices", "workspace"]
    ]


@pytest.fixture(params=BACKENDS)
def form(request, pooltune, monkeypatch):
    """Stores a record of each of PROBLEMS for an emulated device, and gives the format."""
    backend = ["--backend", BACKENDS[request.param]]
    with monkeypatch.context() as emulated:
        emulated.setenv("LD_LIBRARY_PATH", str(pooltune.build / "emulator"))
        if "this build lacks" in pooltune("devices", *backend).stdout:
            pytest.skip(f"built without {backend[1]}")
        configs = [config | {"name": name} for name, (config, _) in PROBLEMS.items()]
        rows = pooltune.rows("tune", "-", "--dry-run", *backend, stdin=json.dumps(configs))
    for row in rows:
        word = PROBLEMS[row["name"]][1]
        row["schedule"] = next(schedule for schedule in row["schedules"] if word in schedule)
    kept = ["name", "problem", "schedule", "backend", "device", "threads"]
    rows = [{key: row[key] for key in kept} for row in rows]
    store(pooltune, [*rows, rows[0] | {"name": AWKWARD, "cache": "cold"}])
    return request.param


def inputs_of(config, batch):
    """The config for that batch, the input, the second input with its flag, and the count."""
    chance = np.random.default_rng(batch)
    if "lengths" in config:
        lengths = chance.integers(0, 400, batch)
        config = config | {"lengths": lengths.tolist()}
        shape, count = [lengths.sum(), config["width"]], lengths.sum()
        second = "--lod", np.cumsum([0, *lengths])
    else:
        shape, count = [batch, *config["shape"][1:]], 2 * batch + 1
        config, second = config | {"shape": shape}, None
    if "points" in config:
        second = "--coords", chance.uniform(0, 12, [batch, config["points"], 2]).astype("f4")
    if "rois" in config:
        config |= {"rois": count}
        corners = np.sort(chance.uniform(0, 12, [count, 4]))
        second = "--rois", np.c_[chance.integers(0, batch, count), corners].astype("f4")
    return config, chance.uniform(1, 2, shape).astype("f4"), second, int(count)


def placed(array, shift):
    """A copy that is `shift` elements off a 16-byte boundary, with a guard element after it."""
    memory = np.full(array.size + 8, 77, array.dtype)
    start = -memory.ctypes.data % 16 // array.itemsize + shift
    memory[start : start + array.size] = array.ravel()
    return memory[start : start + array.size + 1]


def check_launcher(pooltune, library, name, batch, shift):
    config, data, second, count = inputs_of(PROBLEMS[name][0], batch)
    tensors = {"input": data} | ({"second": second[1]} if second else {})
    for key, array in tensors.items():
        np.save(key, array)
    results = ["output", "indices"] if "indices" in config else ["output"]
    flags = [word for key in ["input", *results] for word in (f"--{key}", f"{key}.npy")]
    flags += [second[0], "second.npy"] if second else []
    pooltune("run", "-", "--backend", "reference", *flags, stdin=json.dumps(config))
    wanted = {key: np.load(f"{key}.npy") for key in results}

    tensors |= {key: np.full_like(array, 77) for key, array in wanted.items()}
    tensors = {key: placed(array, shift) for key, array in tensors.items()}
    call = Arguments(batch=batch, count=count, **{k: v.ctypes.data for k, v in tensors.items()})
    workspace = placed(np.zeros(library[f"size_{name}"](ctypes.byref(call)) // 4, "i4"), 0)
    call.workspace = workspace.ctypes.data
    assert library[f"call_{name}"](ctypes.byref(call)) == 0
    assert workspace[-1] == 77
    for key, array in wanted.items():
        np.testing.assert_allclose(tensors[key], [*array.ravel(), 77], rtol=2e-6, err_msg=name)
    for batch, status in [(0, 0), (-1, 1), (1 << 62, 1)]:
        assert library[f"call_{name}"](ctypes.byref(Arguments(batch=batch))) == status


@needs_plain_build
def test_launchers_take_any_batch_and_alignment(pooltune, form):
    assert pooltune("export", "--format", form, "--symbol", "mine", "-o", "tuned.cu").stderr == ""
    assert (
        pooltune("export", "--format", form, "--symbol", "mine").stdout
        == Path("tuned.cu").read_text()
    )
    source = '#include "tuned.cu"\nusing namespace mine;\n' + "".join(
        f'extern "C" int call_{name}(Arguments* a) {{ return launch_{name}(*a, nullptr); }}\n'
        f'extern "C" int size_{name}(Arguments* a) {{ return workspace_{name}(*a); }}\n'
        for name in PROBLEMS
    )
    emulator = pooltune.build / "emulator"
    command = ["c++", "-std=c++17", "-w", "-shared", "-fPIC", "-xc++", "-", "-o", "tuned.so"]
    command += ["-fsanitize=alignment", "-fsanitize-undefined-trap-on-error", "-ffp-contract=off"]
    command += [f"-I{ROOT}/tests/emulator/runtime", f"-L{emulator}", f"-Wl,-rpath,{emulator}"]
    subprocess.run([*command, "-lemulated_runtime"], input=source, text=True, check=True)
    library = ctypes.CDLL(Path("tuned.so").resolve())
    for name in PROBLEMS:
        for batch, shift in [(1, 0), (5, 0), (3, 1)]:
            check_launcher(pooltune, library, name, batch, shift)


@needs_plain_build
def test_the_vendors_compiler_takes_it(pooltune, form):
    command = {
        "cuda": ["nvcc", "-arch=sm_90", "-Werror=all-warnings"],
        "hip": ["hipcc", "--offload-arch=gfx90a", "-Wall", "-Werror"],
    }[form]
    if not shutil.which(command[0]):
        pytest.skip(f"there is no {command[0]}")
    pooltune("export", "--format", form, "-o", "tuned.cu")
    subprocess.run([*command, "-std=c++17", "-c", "tuned.cu"], check=True)
    assert b"launch_chunks" in Path("tuned.o").read_bytes()


def test_a_schedule_of_another_version_is_listed(pooltune):
    record = {"name": "old", "problem": PROBLEMS["tile"][0], "schedule": "retired:tile=1"}
    store(pooltune, [record | {"backend": "cuda", "device": "GPU (sm_90, 132 SMs, 80 GiB)"}])
    done = pooltune("export", "--format", "cuda", code=2)
    assert "left out old" in done.stderr and done.stdout == ""

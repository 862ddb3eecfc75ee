#!/usr/bin/env python3
"""Runs the conformance cases through `pooltune run`. Needs only Python's standard library."""

import argparse
import ast
import json
import math
import struct
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

Case = dict[str, Any]
Tensor = dict[str, Any]

STRUCT_CODES = {"f2": "e", "f4": "f", "f8": "d", "i1": "b", "u1": "B", "i4": "i", "i8": "q"}
INPUTS = ("input", "coords", "rois")
OUTPUTS = ("output", "indices")


def save(path: Path, tensor: Tensor) -> None:
    kind = tensor["type"]
    header = str({"descr": f"<{kind}", "fortran_order": False, "shape": tuple(tensor["shape"])})
    convert = float if kind.startswith("f") else int
    with path.open("wb") as file:
        file.write(b"\x93NUMPY\x01\x00" + len(header).to_bytes(2, "little") + header.encode())
        file.writelines(struct.pack(f"<{STRUCT_CODES[kind]}", convert(x)) for x in tensor["data"])


def load(path: Path) -> Tensor:
    with path.open("rb") as file:
        length = int.from_bytes(file.read(10)[8:], "little")
        header = ast.literal_eval(file.read(length).decode())
        kind = header["descr"][1:]
        data = [x for (x,) in struct.iter_unpack(f"<{STRUCT_CODES[kind]}", file.read())]
    return {"type": kind, "shape": list(header["shape"]), "data": data}


def mismatch(found: Tensor, wanted: Tensor, rtol: float, atol: float) -> str | None:
    if (found["type"], found["shape"]) != (wanted["type"], wanted["shape"]):
        return f"is {found['type']} {found['shape']}, not {wanted['type']} {wanted['shape']}"
    for position, (value, text) in enumerate(zip(found["data"], wanted["data"], strict=True)):
        target = float(text)
        if math.isfinite(target):
            is_right = abs(value - target) <= atol + rtol * abs(target)
        else:
            is_right = str(float(value)) == str(target)
        if not is_right:
            return f"has {value} at {position}, not {target}"
    return None


def fault_of(case: Case, pooltune: str, backend: str, folder: Path) -> str | None:
    command = [pooltune, "verify", "-"] if "refused" in case else [pooltune, "run", "-"]
    command += ["--db", str(folder / "absent.db")]
    if "refused" not in case:
        command += ["--backend", backend]
    for name in filter(case.__contains__, INPUTS + OUTPUTS):
        command += [f"--{name}", str(folder / f"{name}.npy")]
        if name in INPUTS:
            save(folder / f"{name}.npy", case[name])
    done = subprocess.run(
        command, input=json.dumps(case["problem"]), capture_output=True, text=True
    )
    if "refused" in case and done.returncode == 2 and case["refused"] in done.stderr:
        return None
    if "refused" in case or done.returncode != 0:
        return f"exit code {done.returncode}: {done.stderr.strip()}"
    for name in filter(case.__contains__, OUTPUTS):
        rtol, atol = (case["rtol"], case["atol"]) if name == "output" else (0, 0)
        if fault := mismatch(load(folder / f"{name}.npy"), case[name], rtol, atol):
            return f"{name} {fault}"
    return None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pooltune")
    parser.add_argument("--backend", default="cpu")
    parser.add_argument("--only", nargs="+", metavar="GROUP")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="run every Nth case")
    parser.add_argument("--jobs", type=int, default=1)
    args = parser.parse_args()
    lines = Path(__file__).with_name("cases.jsonl").read_text().splitlines()
    cases = [case for case in map(json.loads, lines) if not args.only or case["group"] in args.only]
    cases = cases[:: args.every]

    def passes(case: Case) -> bool:
        with tempfile.TemporaryDirectory() as folder:
            fault = fault_of(case, args.pooltune, args.backend, Path(folder))
        if fault:
            print(f"{case['name']}: {fault}\n  {json.dumps(case['problem'])}", flush=True)
        return fault is None

    with ThreadPoolExecutor(args.jobs) as pool:
        passed = sum(pool.map(passes, cases))
    print(f"{passed} passed, {len(cases) - passed} failed")
    return 0 if 0 < passed == len(cases) else 1


if __name__ == "__main__":
    sys.exit(main())

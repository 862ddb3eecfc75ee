"""Reads each family's sm_90 machine code for what would keep it from the memory's speed."""

import json
import math
import re
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

CONFIGS = Path(__file__).parents[2] / "configs"
ELEMENT_BYTES = {"f32": 4, "f16": 2}
LOAD_BYTES = {"U8": 1, "S8": 1, "U16": 2, "S16": 2, "64": 8, "128": 16}
# Half of an H100's second-level cache, since each of its two halves may keep a copy of a line.
CACHE_BYTES = 25 << 20
Variant = dict[str, Any]


class Instruction(NamedTuple):
    label: str
    name: str
    operands: str


def problems() -> list[dict[str, Any]]:
    def read(name: str) -> list[dict[str, Any]]:
        config = json.loads((CONFIGS / f"{name}.json").read_text())
        return [config.get("defaults", {}) | problem for problem in config["problems"]]

    return read("kernelbench") + [
        layer | {"shape": layer["shape"] | {"n": 64}, "dtype": list(ELEMENT_BYTES)}
        for layer in read("pooling")
    ]


def instructions(nvdisasm: Path, path: str) -> list[Instruction]:
    text = subprocess.check_output([nvdisasm, "--print-code", path], text=True)
    pattern = r"(?:^(\.L_\w+):\s+)?/\*[0-9a-f]+\*/\s+(?:@!?U?P\w+\s+)?([A-Z][\w.]*)([^;]*);"
    return [Instruction(*found) for found in re.findall(pattern, text, re.MULTILINE)]


def in_loops(code: list[Instruction]) -> list[Instruction]:
    """Those between a label and a later branch to it."""
    starts = {each.label: place for place, each in enumerate(code) if each.label}
    return [
        inner
        for end, each in enumerate(code)
        if each.name.startswith("BRA")
        for label in re.findall(r"\.L_\w+", each.operands)
        for inner in code[starts.get(label, end) : end]
    ]


def divides(instruction: Instruction) -> bool:
    """An integer division starts from a float rounded up, and a longer one is a subroutine."""
    return re.match(r"I2F.*\.RP|CALL", instruction.name) is not None


def load_bytes(instruction: Instruction) -> int:
    return next((LOAD_BYTES[part] for part in instruction.name.split(".") if part in LOAD_BYTES), 4)


def aligned_bytes(variant: Variant) -> int:
    """The widest load that every pixel allows, or every row if a pixel is one element."""
    problem = variant["problem"]
    shape, is_last = problem["shape"], problem["layout"] == "channels_last"
    run = shape[-2] if is_last and shape[-1] == 1 else shape[-1]
    # These two load within one window, so along a row its ends must be aligned too.
    if (not is_last or shape[-1] == 1) and variant["schedule"].startswith(("direct", "reduce")):
        if "kernel" in problem:
            padding = problem.get("padding", [[0]])[-1][0]
            run = math.gcd(run, problem["kernel"][-1], problem.get("stride", [1])[-1], padding)
        elif "output_size" in problem:
            run //= problem["output_size"][-1]
    return math.gcd(run * ELEMENT_BYTES[problem["dtype"]], 16)


def reuse_bytes(problem: dict[str, Any]) -> int:
    """Blocks start in memory order, so no more than this passes between two reads of one byte."""
    is_last = problem["layout"] == "channels_last"
    sizes = problem["shape"][1:] if is_last else [*problem["shape"][2:], 1]
    for axis, kernel in enumerate(problem.get("kernel", [])):
        span = (kernel - 1) * problem.get("dilation", [1] * 3)[axis] + 1
        if span > problem.get("stride", [1] * 3)[axis]:
            return int(span * math.prod(sizes[axis + 1 :]) * ELEMENT_BYTES[problem["dtype"]])
    return 0


def examine(nvdisasm: Path, variant: Variant) -> Variant:
    code = instructions(nvdisasm, variant["path"])
    widest = max(load_bytes(each) for each in code if each.name.startswith("LDG"))
    checks = {
        "narrow loads": widest < aligned_bytes(variant),
        "local memory": variant["local_bytes"] > 0,
        "division in a loop": any(map(divides, in_loops(code))),
        "reuse beyond the cache": reuse_bytes(variant["problem"]) > CACHE_BYTES,
    }
    return variant | {"widest": widest, "faults": [name for name, bad in checks.items() if bad]}


def summary_line(name: str, variants: list[Variant]) -> str:
    faults = Counter(fault for variant in variants for fault in variant["faults"])
    cells = [
        name,
        len(variants),
        sum(variant["widest"] == 16 for variant in variants),
        max(variant["registers"] for variant in variants),
        ", ".join(f"{fault}: {count}" for fault, count in faults.items()) or "none",
    ]
    return f"| {' | '.join(map(str, cells))} |"


def main() -> int:
    write_cubins, environment = sys.argv[1], Path(sys.argv[2])
    nvdisasm = next(environment.glob("lib/*/site-packages/nvidia/**/nvdisasm"))
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor() as pool:
        config = json.dumps(problems())
        lines = subprocess.check_output([write_cubins, folder], input=config, text=True)
        variants = list(pool.map(partial(examine, nvdisasm), map(json.loads, lines.splitlines())))
    groups: dict[str, list[Variant]] = {"the defaults": [v for v in variants if v["is_default"]]}
    for variant in variants:
        groups.setdefault(f"`{variant['schedule'].partition(':')[0]}`", []).append(variant)
    print(f"Compiled by {variants[0]['compiler']} for sm_90.\n")
    print("| Kernels | Count | With 16-byte loads | Most registers | Faults |")
    print("| --- | ---: | ---: | ---: | --- |")
    print("\n".join(summary_line(name, group) for name, group in groups.items()))
    furthest = max(reuse_bytes(variant["problem"]) for variant in variants)
    print(f"\nAn input byte is read again within {furthest / 2**20:.1f} MiB of input at the most.")
    faulty = [variant for variant in groups["the defaults"] if variant["faults"]]
    for variant in faulty:
        facts = [variant["name"], variant["problem"]["dtype"], variant["problem"]["layout"]]
        print(*facts, variant["schedule"], *variant["faults"], file=sys.stderr)
    return 1 if faulty else 0


if __name__ == "__main__":
    sys.exit(main())

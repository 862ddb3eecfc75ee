"""Times PyTorch, eager and compiled, as pooltune times itself and cuDNN on an NVIDIA GPU."""

import math
import os
import random
import statistics
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import pytorch
import torch
from layers import Case, Layer, Timer
from pytorch import Function, Tensor
from suites import Suite

DEVICE = "cuda"
VERSIONS = {"pytorch": pytorch.VERSION, "cudnn": str(torch.backends.cudnn.version())}
# Where pip puts the cuDNN and NVRTC that PyTorch uses, which pooltune then finds too.
LIBRARIES = [*(Path(torch.__file__).parents[1] / "nvidia").glob("*/lib")]
ENVIRONMENT = {
    "LD_LIBRARY_PATH": os.pathsep.join(
        filter(None, [os.environ.get("LD_LIBRARY_PATH"), *map(str, LIBRARIES)])
    )
}
# These three are pooltune's own.
BATCH_MICROSECONDS = 200
PAUSE_CYCLES = 100_000
CACHES_PASSED_THROUGH = 3


def between_events(enqueue: Callable[[], object]) -> float:
    """Microseconds on the device. It pauses first, while the host enqueues."""
    start, stop = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    torch.cuda._sleep(PAUSE_CYCLES)
    start.record()
    enqueue()
    stop.record()
    stop.synchronize()
    return float(1e3 * start.elapsed_time(stop))


class Batch:
    """Calls of one function that go round all the inputs, as a graph if it can be captured."""

    def __init__(self, function: Function, inputs: list[Tensor]) -> None:
        self.function, self.inputs = function, inputs
        # Each is kept until its next turn, so that outputs go round as many buffers as inputs do.
        self.results: list[Any] = [None] * len(inputs)
        self.rounds = 1
        self.enqueue()
        self.replay: Callable[[], object] = self.enqueue
        self.capture()
        self.rounds = math.ceil(BATCH_MICROSECONDS / between_events(self.replay))
        if self.rounds > 1:
            self.capture()

    def enqueue(self) -> None:
        for _ in range(self.rounds):
            for turn, x in enumerate(self.inputs):
                self.results[turn] = None
                self.results[turn] = self.function(x)

    def capture(self) -> None:
        graph = torch.cuda.CUDAGraph()
        try:
            with torch.cuda.graph(graph):
                self.enqueue()
            self.replay = graph.replay
        except RuntimeError:  # It waits for the device.
            self.replay = self.enqueue

    def time(self, _floor_us: float = 0) -> float:
        self.replay()
        calls = self.rounds * len(self.inputs)
        return statistics.median(between_events(self.replay) for _ in range(5)) / calls


def random_input(layer: Layer) -> Tensor:
    dtype = {"f32": torch.float32, "f16": torch.float16}[layer.dtype]
    return torch.empty(layer.config["shape"], dtype=dtype, device=DEVICE).uniform_(-1, 1)


def rotation(layer: Layer, data: Tensor, is_cold: bool) -> list[Tensor]:
    touched = data.nbytes
    if layer.has_windows:
        touched += data.nbytes * math.prod(layer.out) // math.prod(layer.spatial)
    cache_bytes = torch.cuda.get_device_properties(0).L2_cache_size
    count = math.ceil(CACHES_PASSED_THROUGH * cache_bytes / touched) if is_cold else 1
    copies = [data, *(data.clone() for _ in range(count - 1))]
    random.Random(0).shuffle(copies)
    return [pytorch.as_input(layer, copy) for copy in copies]


def corners(tensor: Tensor) -> Any:
    """The first and the last channel of the last image."""
    return tensor[-1:, [0, -1]].float().cpu().numpy()


def compiled(function: Function) -> Function:
    # Past a few shapes, the compiler would silently give up and run the function eagerly.
    torch.compiler.reset()
    mode = os.environ.get("TORCH_COMPILE_MODE", "max-autotune-no-cudagraphs")
    result: Function = torch.compile(lambda x: function(x), dynamic=False, mode=mode)
    return result


def timers(layer: Layer, case: Case | None, suite: Suite, threads: int) -> dict[str, Timer]:
    torch.cuda.empty_cache()
    data = pytorch.to_torch(case.data).to(DEVICE) if case else random_input(layer)
    inputs = rotation(layer, data, suite.is_cold)
    functions: list[Function]
    if case:
        functions = pytorch.second_input_functions(layer, case, DEVICE)
    else:
        functions = [*pytorch.window_operators(layer)]
        planes = corners(inputs[0])
        expected = layer.pooled(planes.reshape(*planes.shape[:2], *layer.spatial))

    def is_right(function: Function) -> bool:
        values = pytorch.values_of(layer, function(inputs[0]))
        if case:
            return case.is_right(layer.own_layout(values.cpu().numpy()))
        return layer.agrees(corners(values), expected)

    def fastest(peer: str, makers: list[Callable[[], Function]]) -> dict[str, Timer]:
        best: tuple[float, Batch] | None = None
        for make in makers:
            try:
                if is_right(function := make()):
                    batch = Batch(function, inputs)
                    if (time_us := batch.time()) < (best[0] if best else math.inf):
                        best = time_us, batch
            except Exception as error:  # It has many ways to say that it lacks a kernel.
                print(f"{peer}: {error!r:.200}", file=sys.stderr)
        return {peer: best[1].time} if best else {}

    # One with indices that nobody wants compiles to nothing better than one without.
    worth_compiling = [
        function
        for function in functions
        if layer.indices or "indices" not in getattr(function, "outputs", ())
    ]
    return fastest("pytorch", [partial(lambda f: f, each) for each in functions]) | fastest(
        "torch.compile", [partial(compiled, each) for each in worth_compiling]
    )

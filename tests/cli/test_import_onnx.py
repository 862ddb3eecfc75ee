"""ONNX models in place of configs. They are made here, with no weights worth the name."""

import json
import random
import subprocess
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from onnx.helper import make_node as node


def tensor(name, shape, element=TensorProto.FLOAT):
    return helper.make_tensor_value_info(name, element, shape)


def constant(name, values, dtype=np.int64):
    return numpy_helper.from_array(np.array(values, dtype), name)


def save(nodes, shape=(1, 4, 10, 10), opset=17, element=TensorProto.FLOAT, more=(), **parts):
    graph = helper.make_graph(nodes, "g", [tensor("x", shape, element), *more], [], **parts)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)])
    Path("model.onnx").write_bytes(model.SerializeToString())
    return "model.onnx"


def pool(source, name="pool"):
    return node("GlobalMaxPool", [source], [name + "_out"], name=name)


def imported(pooltune, *arguments):
    done = pooltune("import", *arguments)
    return json.loads(done.stdout)["problems"], done.stderr


def shapes(pooltune, *arguments):
    problems, remarks = imported(pooltune, *arguments)
    assert remarks == ""
    return [problem["shape"] for problem in problems]


@pytest.mark.parametrize(
    ("op", "opset", "attributes", "config"),
    [
        ("MaxPool", 1, {}, {"op": "max_pool"}),
        ("MaxPool", 12, {"pads": [0, 1, 2, 0]}, {"op": "max_pool", "padding": [[0, 2], [1, 0]]}),
        ("MaxPool", 99, {"auto_pad": "SAME_LOWER"}, {"op": "max_pool", "padding": "same_lower"}),
        (
            "AveragePool",
            19,
            {"dilations": [2, 1], "pads": [1] * 4, "count_include_pad": 1},
            {"op": "avg_pool", "dilation": [2, 1], "padding": 1, "count_include_pad": True},
        ),
        (
            "LpPool",
            18,
            {"p": 3, "strides": [2, 2], "ceil_mode": 1},
            {"op": "lp_pool", "p": 3, "stride": 2, "ceil_mode": True},
        ),
        ("LpPool", 1, {"p": 1.5}, {"op": "lp_pool", "p": 1.5}),
    ],
)
def test_a_node_is_the_problem_of_its_config(pooltune, op, opset, attributes, config):
    model = save([node(op, ["x"], ["y"], kernel_shape=[3, 2], **attributes)], opset=opset)
    config = pooltune.config({"shape": [1, 4, 10, 10], "kernel": [3, 2], "stride": 1} | config)
    of_model, of_config = pooltune.rows("tune", model, config, "--dry-run")
    assert of_model["problem"] == of_config["problem"]


def test_runs_a_model_with_indices(pooltune):
    top = node("MaxPool", ["x"], ["y", "i"], kernel_shape=[2, 2], strides=[2, 2], storage_order=1)
    model = save([top], ["n", 1, 2, 4], element=TensorProto.UINT8)
    np.save("x.npy", np.array([[[[1, 9, 3, 4], [5, 6, 8, 7]]]], np.uint8))
    files = ["--input", "x.npy", "--output", "y.npy", "--indices", "i.npy"]
    pooltune("run", model, "--shape", "x=1x1x2x4", *files)
    assert np.load("y.npy").ravel().tolist() == [9, 8]
    assert np.load("i.npy").ravel().tolist() == [2, 5]


def test_equal_layers_are_counted_and_the_config_keeps_that(pooltune):
    model = save([pool("x", "a"), pool("x", "b"), node("GlobalAveragePool", ["x"], ["c"])])
    pooltune("import", model, "-o", "config.json")
    for problems in (model, "config.json"):
        rows = pooltune.rows("verify", problems)
        assert (rows[0]["name"], rows[0]["count"], len(rows)) == ("a", 2, 2)


def test_weights_in_a_missing_file_are_no_error(pooltune):
    weights = TensorProto(name="w", data_type=TensorProto.FLOAT, dims=[7, 4, 3, 3])
    weights.data_location = TensorProto.EXTERNAL
    weights.external_data.add(key="location", value="gone.bin")
    model = save([node("Conv", ["x", "w"], ["c"]), pool("c")], opset=22, initializer=[weights])
    assert shapes(pooltune, model) == [[1, 7, 8, 8]]


def test_pooling_outputs_are_our_own(pooltune):
    """Older ONNX releases keep, and so record, a last window that starts in the padding."""
    attributes = {"kernel_shape": [2, 2], "strides": [2, 2], "pads": [1] * 4, "ceil_mode": 1}
    nodes = [node("MaxPool", ["x"], ["p"], **attributes), node("Relu", ["p"], ["r"]), pool("r")]
    stale = [tensor(name, [1, 4, 4, 4]) for name in "pr"]
    assert shapes(pooltune, save(nodes, [1, 4, 5, 5], value_info=stale))[1] == [1, 4, 3, 3]


def test_a_dynamic_input_is_named_with_its_flag(pooltune):
    model = save([node("Relu", ["x"], ["r"]), pool("r")], ["batch", 4, 10, 10])
    assert "--shape x=1x4x10x10" in pooltune("tune", model, code=2).stderr
    assert shapes(pooltune, model, "--shape", "x=3x4x10x10") == [[3, 4, 10, 10]]
    for flag, cause in [
        ("x=3x5x10x10", "[batch, 4, 10, 10]"),
        ("x=3x4", "contradicts"),
        ("x=3,4", "whole number"),
        ("3x4x10x10", "NAME="),
    ]:
        assert cause in pooltune("import", model, "--shape", flag, code=2).stderr
    assert "inputs are x" in pooltune("import", save([pool("x")]), "--shape", "y=1", code=2).stderr


def test_follows_arithmetic_on_shapes(pooltune):
    nodes = [
        node("Shape", ["x"], ["shape"]),
        node("Gather", ["shape", "zero"], ["n"]),
        node("Unsqueeze", ["n", "zeros"], ["ns"]),
        node("Slice", ["shape", "two", "four"], ["sides"]),
        node("Div", ["sides", "two"], ["halves"]),
        node("Concat", ["ns", "rest", "halves"], ["wanted"], axis=0),
        node("Reshape", ["x", "wanted"], ["y"]),
        pool("y"),
    ]
    values = {"zero": 0, "zeros": [0], "two": [2], "four": [4], "rest": [-1]}
    model = save(nodes, ["n", 4, "h", "w"], initializer=[constant(*v) for v in values.items()])
    assert shapes(pooltune, model, "--shape", "x=3x4x10x6") == [[3, 16, 5, 3]]


@pytest.mark.parametrize(
    ("middle", "shape"),
    [
        (node("ReduceMin", ["x", "axes"], ["y"], noop_with_empty_axes=0), [1, 4, 1, 1]),
        (node("Split", ["x"], ["y", "z"], axis=1, num_outputs=2), [1, 2, 10, 10]),
        (node("Resize", ["x", "", "", "sizes"], ["y"], antialias=1), [1, 4, 5, 7]),
        (node("Pad", ["x", "sizes", "", "axes"], ["y"]), [1, 4, 16, 21]),
        (node("Resize", ["x", "", "", "axes"], ["y"], axes=[3, 2]), [1, 4, 3, 2]),
        (node("Split", ["x"], ["z", "w", "y"], axis=2, num_outputs=3), [1, 4, 2, 10]),
        (node("Gelu", ["x"], ["y"]), [1, 4, 10, 10]),
    ],
)
def test_a_newer_operator_gives_the_right_shape_or_none(pooltune, middle, shape):
    parts = {"initializer": [constant("axes", [2, 3]), constant("sizes", [1, 4, 5, 7])]}
    known = pool("x", "known")
    problems, remarks = imported(pooltune, save([middle, pool("y"), known], opset=20, **parts))
    found = [problem["shape"] for problem in problems if problem["name"] == "pool"]
    if remarks:
        assert found == []
        assert middle.op_type in remarks and "--shape y=" in remarks
    else:
        assert found == [shape]
    parts["value_info"] = [tensor("y", ["n", *shape[1:]])]
    model = save([middle, pool("y")], ["n", 4, 10, 10], opset=20, **parts)
    assert shapes(pooltune, model, "--shape", "x=1x4x10x10") == [shape]


def test_an_opset_to_come_is_not_inferred(pooltune):
    model = save([node("Relu", ["x"], ["y"]), pool("y")], opset=999)
    assert "Relu" in pooltune("import", model, code=2).stderr


def test_boxes_that_depend_on_the_data_can_be_given(pooltune):
    nodes = [
        node("Compress", ["all", "kept"], ["boxes"], axis=0),
        node("RoiAlign", ["x", "boxes", "images"], ["y"], output_height=2, output_width=3),
    ]
    more = [
        tensor("all", [50, 4]),
        tensor("kept", [50], TensorProto.BOOL),
        tensor("images", [9], TensorProto.INT64),
    ]
    assert "--shape boxes=" in pooltune("import", save(nodes, more=more), code=2).stderr
    for opset, aligned in [(11, False), (16, True)]:
        model = save(nodes, opset=opset, more=more)
        ((problem,), _) = imported(pooltune, model, "--shape", "boxes=9x4")
        assert (problem["rois"], problem["output_size"], problem["aligned"]) == (9, [2, 3], aligned)


def test_lists_every_node_that_it_leaves_out(pooltune):
    nodes = [
        node("RoiAlign", ["x", "boxes", "images"], ["a"], name="corners", mode="max"),
        node("MaxRoiPool", ["x", "boxes"], ["b"], name="old", pooled_shape=[2, 2]),
        node("MaxPool", ["x"], ["c"], name="foreign", domain="com.example"),
        node("MaxPool", ["x"], ["d"], name="huge", kernel_shape=[11, 11]),
        node("Cast", ["x"], ["e"], to=TensorProto.INT32),
        pool("e", "whole"),
        node("ReduceMean", ["x"], ["m"], name="mean", axes=[-1, -2]),
        node("ReduceMean", ["x"], ["n"], name="norm", axes=[1]),
        node("If", ["x"], ["f"], then_branch=helper.make_graph([pool("a", "inner")], "", [], [])),
    ]
    more = [tensor("boxes", [5, 4]), tensor("images", [5], TensorProto.INT64)]
    model = onnx.load(save(nodes, more=more))
    model.functions.add(name="Block").node.append(pool("in", "hidden"))
    onnx.save(model, "model.onnx")
    problems, remarks = imported(pooltune, "model.onnx")
    assert [(problem["name"], problem["shape"]) for problem in problems] == [
        ("inner", [5, 4, 1, 1])
    ]
    reasons = {"corners": "mode=max", "old": "no kernel", "foreign": "no kernel"}
    reasons |= {
        "huge": "kernel 11",
        "whole": "INT32",
        "mean": "avg_pool",
        "hidden": "function Block",
    }
    for line, (name, reason) in zip(remarks.splitlines(), reasons.items(), strict=True):
        assert f'"{name}"' in line and reason in line


def test_a_damaged_model_is_refused_without_a_crash(pooltune):
    def convolution(strides):
        nodes = [node("Conv", ["x", "w"], ["c"], strides=strides), pool("c")]
        return Path(save(nodes, initializer=[constant("w", np.ones((2, 4, 1, 1)), np.float32)]))

    def exit_code():
        return subprocess.run(
            [pooltune.executable, "import", model], capture_output=True
        ).returncode

    model = convolution([0, 0])
    assert exit_code() in (0, 2)
    sound = convolution([1, 1]).read_bytes()
    for content in (b"", b"{}", sound[:-20]):
        model.write_bytes(content)
        assert "model.onnx: it is not an ONNX model" in pooltune("tune", model, code=2).stderr
    chance = random.Random(1)
    for _ in range(20):
        damaged = bytearray(sound)
        damaged[chance.randrange(len(sound))] = chance.randrange(256)
        model.write_bytes(damaged)
        assert exit_code() in (0, 2)
    with model.open("wb") as sparse:
        sparse.truncate(3 << 30)
    assert "2 GiB" in pooltune("import", model, code=2).stderr

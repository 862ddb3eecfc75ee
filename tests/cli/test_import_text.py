"""benchdnn shape files and MIOpenDriver command lines."""

import json

import pytest


def imported(pooltune, text):
    done = pooltune("import", "-", stdin=text)
    return json.loads(done.stdout)["problems"], done.stderr


def canonical(pooltune, config):
    (row,) = pooltune.rows("tune", "-", "--dry-run", stdin=json.dumps(config))
    return row["problem"]


@pytest.mark.parametrize(
    ("text", "config"),
    [
        ("ic3_iw20ow9kw3sw2pw0", {"shape": [2, 3, 20], "kernel": 3, "stride": 2}),
        (
            "mb5ic7_ih18oh9_kh3sh2",
            {"shape": [5, 7, 18, 18], "kernel": 3, "stride": 2, "padding": [[0, 1], [0, 1]]},
        ),
        ("ic3id6kd3pd1", {"shape": [2, 3, 6, 6, 6], "kernel": 3, "padding": 1}),
        (
            "ic3_ih9oh9kh3dh1_iw8ow4kw2sw2",
            {"shape": [2, 3, 9, 8], "kernel": [3, 2], "stride": [1, 2]}
            | {"dilation": [2, 1], "padding": [2, 0]},
        ),
        (
            "--alg=avg_p --dt=s8 \\\r\n --tag=axb --mb=4 # why\r\nic3iw9kw3pw1",
            {"op": "avg_pool", "shape": [4, 9, 3], "layout": "nwc", "dtype": "i8", "kernel": 3}
            | {"padding": 1, "count_include_pad": True},
        ),
        ("MIOpenDriver pool", {"shape": [100, 3, 32, 32], "kernel": 3}),
        (
            "MIOpen(HIP): Command [Pooling_logging_cmd] ./bin/MIOpenDriver poolfp16 -M 0 -n 2 -c 5 "
            "-H 12 -W 14 -y 3 -x 2 -p 1 -q 0 -v 2 -u 3 -m avg_in -F 1 -t 1",
            {"op": "avg_pool", "shape": [2, 5, 12, 14], "dtype": "f16", "kernel": [3, 2]}
            | {"stride": [2, 3], "padding": [1, 0], "count_include_pad": True},
        ),
        (
            "MIOpenDriver pool -d 3 -n 1 -c 2 -D 6 -H 7 -W 8 -Z 2 -s 2 -o 1 -m avg",
            {"op": "avg_pool", "shape": [1, 2, 6, 7, 8], "kernel": [2, 3, 3]}
            | {"stride": [2, 1, 1], "padding": [1, 0, 0]},
        ),
        (
            "MIOpenDriver poolbfp16 --input 2x5x6x7,210x1x35x5 --pad_mode same",
            {"shape": [2, 6, 7, 5], "layout": "nhwc", "dtype": "bf16", "kernel": 3}
            | {"padding": "same"},
        ),
        ("pool -W 2x5x6x7,NCHW", {"shape": [2, 5, 6, 7], "kernel": 3}),
    ],
)
def test_a_line_is_the_problem_of_its_config(pooltune, text, config):
    ((problem,), remarks) = imported(pooltune, text)
    del problem["name"]
    assert (problem, remarks) == (canonical(pooltune, {"op": "max_pool", "stride": 1} | config), "")


def test_benchdnn_options_sweep_until_reset(pooltune):
    text = '--dt=f32,bf16 --alg=max,avg_np ic1iw4kw2\n--reset\nic1iw4kw2_n"net:pool*3"'
    problems, _ = imported(pooltune, text)
    assert len({(problem["op"], problem["dtype"]) for problem in problems[:-1]}) == 4
    assert (len(problems), problems[-1]["name"], problems[-1]["count"]) == (5, "net:pool", 3)


def test_benchdnn_lists_what_it_leaves_out(pooltune):
    text = "ic1iw9ow2kw2sw2pw0\n--batch=more\n--tag=nChw16c ic1iw4kw2"
    *remarks, error = pooltune("import", "-", stdin=text, code=2).stderr.splitlines()
    assert "no problems" in error
    causes = ["negative padding", "--batch=more", "nChw16c"]
    for number, (line, cause) in enumerate(zip(remarks, causes, strict=True), 1):
        assert f"line {number}" in line and cause in line


def test_a_miopen_log_is_counted_and_what_is_left_out_is_listed(pooltune):
    lines = [
        "pool -F 1",
        "conv -n 1",
        "pool -F 1",
        "pool -F 2",
        "pool --input 1x2x8x8,256x128x16x2",
    ]
    log = "epoch 1\n" + "".join(f"./bin/MIOpenDriver {line}\n" for line in lines)
    ((problem,), remarks) = imported(pooltune, log)
    assert problem["count"] == 2
    assert all(cause in remarks for cause in ["backward", "dense", "1 of its commands"])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("ic1iw4kw2\nhello", 'line 2: "hello" is no benchdnn shape'),
        ("ic1iw4", "kw is missing"),
        ("ic1iw4kw2sw0", "sw is missing or 0"),
        ("ic1iw99999999999999999999kw2", "below 2^31"),
        ("ic1id4kd2iw4kw2", "the axes"),
        ("MIOpenDriver pool -y", "-y lacks its value"),
        ("MIOpenDriver pool -y three", "--win_h"),
        ("MIOpenDriver pool -m min", "max, avg or avg_in"),
        ("MIOpenDriver pool --colour 1", "--colour"),
    ],
)
def test_refuses_bad_lines(pooltune, text, cause):
    assert cause in pooltune("import", "-", stdin=text, code=2).stderr

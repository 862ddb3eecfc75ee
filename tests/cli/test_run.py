"""run, on files as NumPy writes them."""

import json
from pathlib import Path

import numpy as np
import pytest

PAIRS = {"shape": [1, 2, 4, 6], "kernel": 2}
X = np.arange(48, dtype=np.float32).reshape(1, 2, 4, 6) % 11
Y = X.reshape(1, 2, 2, 2, 3, 2).max((3, 5))
FILES = ["--input", "x.npy", "--output", "y.npy"]


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize("saved", [X, np.asfortranarray(X), X.astype(">f4")])
def test_reads_every_way_to_save_the_same_array(pooltune, saved, version):
    with open("x.npy", "wb") as file:
        np.lib.format.write_array(file, saved, version)
    pooltune("run", pooltune.config(PAIRS), *FILES)
    np.testing.assert_array_equal(np.load("y.npy"), Y)
    assert not Path("pooltune.db").exists()


def truncate(path):
    Path(path).write_bytes(Path(path).read_bytes()[:-5])


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda: np.save("x.npy", X.astype(np.float64)), "its dtype is float64"),
        (lambda: np.save("x.npy", X.astype(np.complex64)), "'<c8' is not a plain float"),
        (lambda: np.save("x.npy", X.astype(object)), "is not a plain float"),
        (lambda: np.save("x.npy", X[0]), "shape is [2, 4, 6], but the problem needs [1, 2, 4, 6]"),
        (lambda: (np.save("x.npy", X), truncate("x.npy")), "truncated"),
        (lambda: (np.savez("x", X), Path("x.npz").rename("x.npy")), ".npz archive"),
        (lambda: X.tofile("x.npy"), "not a .npy file"),
        (lambda: None, "cannot read x.npy"),
    ],
)
def test_a_bad_input_is_named_and_the_old_output_stays(pooltune, write, message):
    write()
    Path("y.npy").write_text("earlier")
    assert message in pooltune("run", pooltune.config(PAIRS), *FILES, code=2).stderr
    assert Path("y.npy").read_text() == "earlier"


@pytest.mark.parametrize(
    ("flags", "code", "message"),
    [
        (["--output", "x.npy"], 2, "named twice"),
        (["--output", "absent/y.npy"], 3, "cannot write absent/y.npy"),
        (["--output", "/dev/full"], 3, "No space left"),
        (["--output", "y.npy", "--indices", "i.npy"], 2, "no such tensor"),
        (["--output", "y.npy", "--schedule", "gather:tile=3"], 2, "outside the space"),
        ([], 2, "needs --output"),
    ],
)
def test_bad_flags_are_refused(pooltune, flags, code, message):
    np.save("x.npy", X)
    done = pooltune("run", pooltune.config(PAIRS), "--input", "x.npy", *flags, code=code)
    assert message in done.stderr
    np.testing.assert_array_equal(np.load("x.npy"), X)


@pytest.mark.parametrize("dtype", ["u8", "i4", "i1", ">i8"])
def test_takes_the_users_offsets_in_any_integer_type(pooltune, dtype):
    config = '{"op": "sequence_pool", "reduce": "sum", "width": 1, "pad_value": -1}'
    np.save("x.npy", np.float32([[1], [2], [4]]))
    np.save("lod.npy", np.array([0, 2, 2, 3], dtype))
    pooltune("run", "-", *FILES, "--lod", "lod.npy", stdin=config)
    assert np.load("y.npy").tolist() == [[3], [-1], [4]]
    np.save("lod.npy", np.array([0, 2, 1, 3], dtype))
    done = pooltune("run", "-", *FILES, "--lod", "lod.npy", stdin=config, code=2)
    assert "lod.npy: lod falls from 2 to 1" in done.stderr


@pytest.mark.parametrize("image", [1, -1, 0.5, np.nan])
def test_refuses_a_box_of_no_image(pooltune, image):
    config = '{"op": "roi_align", "shape": [1, 2, 4, 6], "rois": 1, "output_size": 2}'
    np.save("x.npy", X)
    np.save("rois.npy", np.float32([[image, 0, 0, 2, 2]]))
    done = pooltune("run", "-", *FILES, "--rois", "rois.npy", stdin=config, code=2)
    assert "rois[0] has the image number" in done.stderr


@pytest.mark.parametrize("backend", ["reference", "cpu"])
@pytest.mark.parametrize("reduce", ["average", "max"])
def test_dense_samples_give_what_taking_every_one_would(pooltune, backend, reduce):
    image = np.random.default_rng(0).normal(size=(5, 6))
    np.save("x.npy", image[None, None])
    np.save("boxes.npy", np.array([[0, -0.7, 0.4, 5.8, 3.3]]))
    config = {"op": "roi_align", "shape": [1, 1, 5, 6], "dtype": "f64", "rois": 1, "output_size": 1}
    config |= {"sampling_ratio": 1024, "reduce": reduce}
    files = ["--input", "x.npy", "--rois", "boxes.npy", "--output", "y.npy"]
    pooltune("run", "-", *files, "--backend", backend, stdin=json.dumps(config))

    def weights(low, high, extent):
        places = low + (np.arange(1024) + 0.5) * (high - low) / 1024
        return np.maximum(1 - abs(places.clip(0, extent - 1)[:, None] - np.arange(extent)), 0)

    samples = weights(0.4, 3.3, 5) @ image @ weights(-0.7, 5.8, 6).T
    wanted = samples.max() if reduce == "max" else samples.mean()
    assert np.load("y.npy").item() == pytest.approx(wanted, rel=1e-12)

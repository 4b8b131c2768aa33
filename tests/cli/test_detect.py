"""hmax detect, on scenes of wheels and on the windows that it slides over."""

import csv
import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
from carts import HEIGHT, WIDTH, save_cart_windows, scene
from conftest import PROGRAM
from PIL import Image, ImageOps
from stimuli import save_video
from test_emulated_gpu import EMULATED, on_card

EVERY_WINDOW = ["--threshold", "-1e9", "--overlap", "1"]
TWO_BANDS = "--set s1.gabor.size=[5,9] --set s1.sizes_as=bands --set c1.step=[2,3]".split()


@pytest.fixture(scope="module")
def carts(tmp_path_factory):
    """A folder with the training `windows`, and their classifier `cart.npz`."""
    folder = tmp_path_factory.mktemp("carts")
    save_cart_windows(folder / "windows")
    for command in ("extract windows --model detector -o f.npz", "train f.npz -o cart.npz"):
        subprocess.run([PROGRAM, *command.split()], cwd=folder, check=True, capture_output=True)
    return folder


def boxes_in(name):
    """The paths, and an array of x, y, width, height and score."""
    with open(name, newline="") as file:
        header, *rows = csv.reader(file)
    assert header == ["path", "x", "y", "width", "height", "score"]
    return [row[0] for row in rows], np.array([row[1:] for row in rows], float).reshape(-1, 5)


def detect(hmax, classifier, *arguments, code=0):
    hmax("detect", classifier, *arguments, "--class", "cart", "-o", "boxes.csv", code=code)
    return boxes_in("boxes.csv")


def assert_finds(boxes, placed):
    """The best boxes are those of the carts, to a tenth of their width."""
    best = boxes[: len(placed), :4]
    for x, y, scale in placed:
        gaps = abs(best - [x, y, scale * WIDTH, scale * HEIGHT]).max(axis=1)
        assert gaps.min() < 0.1 * scale * WIDTH, best


def train_on(hmax, carts, *options, training=()):
    hmax("extract", carts / "windows", "--model", "detector", *options, "-o", "f.npz")
    hmax("train", "f.npz", *training, "-o", "c.npz")
    return "c.npz"


def test_objects_are_found_at_their_sizes_and_where_the_edge_cuts_them(hmax, carts):
    placed = [(20, 15, 1), (110, 30, 2), (-9, 120, 1), (140, 140, 1.4)]
    scene(240, 200, placed).save("scene.png")
    scene(240, 200, seed=1).save("empty.png")
    paths, boxes = detect(
        hmax, carts / "cart.npz", "empty.png", "scene.png", "--scale-range", "1,2"
    )
    assert paths == ["scene.png"] * len(placed)
    assert_finds(boxes, placed)
    assert (np.diff(boxes[:, 4]) <= 0).all() and boxes[-1, 4] >= 0
    settings = json.loads(Path("boxes.csv.json").read_text())["provenance"]["settings"]
    assert settings["scales"] == pytest.approx(2 ** np.linspace(0, 1, 7))


@pytest.mark.parametrize(
    ("options", "training"),
    [
        ([], []),
        ([], ["--select", 5]),
        (["--layers", "c1"], []),
        (["--layers", "s2", "--set", "c1.step=3"], []),
        (["--layers", "c1", *TWO_BANDS], []),
        (["--layers", "c1", "--set", "input.colour=rgb", "--set", "s1.channels=each"], []),
    ],
)
def test_a_box_has_the_score_that_its_window_gets_alone(hmax, carts, options, training):
    classifier = train_on(hmax, carts, *options, training=training)
    picture = scene(WIDTH + 25, HEIGHT + 13, [(11, 6, 1)])
    picture.save("scene.png")
    _, boxes = detect(hmax, classifier, "scene.png", *EVERY_WINDOW)
    assert len(boxes) > 20 and boxes[:, 0].min() < 0 and (boxes[:, 2:4] == [WIDTH, HEIGHT]).all()
    extended = np.pad(picture, WIDTH, "edge")
    corners = boxes[:, :2].astype(int) + WIDTH
    np.save("windows.npy", [extended[y : y + HEIGHT, x : x + WIDTH] for x, y in corners])
    hmax("predict", classifier, "windows.npy", "-o", "p.csv")
    alone = np.loadtxt("p.csv", delimiter=",", skiprows=1, usecols=2, comments=None)
    np.testing.assert_allclose(boxes[:, 4], alone, atol=2e-4)


def test_where_filters_see_beyond_a_window_its_units_are_those_of_the_image(hmax, carts):
    settings = ["--set", "s1.address=mirror", "--layers", "c1"]
    classifier = np.load(train_on(hmax, carts, *settings))
    scene(120, 90, [(30, 20, 1)]).save("scene.png")
    _, boxes = detect(hmax, "c.npz", "scene.png", *EVERY_WINDOW)
    hmax("layers", "scene.png", "--model", "detector", *settings, "-o", "layers.npz")
    c1 = np.load("layers.npz")["c1/band0"]
    inner = boxes[((boxes[:, :2] >= 4) & (boxes[:, :2] + boxes[:, 2:4] <= [116, 86])).all(axis=1)]
    inner = inner[(inner[:, :2] % 2 == 0).all(axis=1)]  # On the grid of the image's own C1.
    units = np.array([c1[:, y:, x:][:, :17, :27].ravel() for x, y in inner[:, :2].astype(int) // 2])
    scaled = (units - classifier["mean"]) * classifier["gain"]
    assert len(inner) > 500
    expected = scaled @ classifier["weights"][0] + classifier["biases"][0]
    np.testing.assert_allclose(inner[:, 4], expected, atol=1e-4)


def test_suppression_is_greedy(hmax, carts):
    scene(150, 100, [(20, 15, 1), (60, 40, 1.3)]).save("scene.png")
    options = [carts / "cart.npz", "scene.png", "--scale-range", "1,1.5", "--threshold", -0.9]
    kept = np.empty((0, 5))
    for box in detect(hmax, *options, "--overlap", 1)[1]:
        sides = np.minimum(kept[:, :2] + kept[:, 2:4], box[:2] + box[2:4])
        shared = (sides - np.maximum(kept[:, :2], box[:2])).clip(0).prod(axis=1)
        if (shared <= 0.31 * np.minimum(kept[:, 2:4].prod(axis=1), box[2:4].prod())).all():
            kept = np.vstack([kept, box])
    assert len(kept) > 2
    for threads in (1, 3):
        found = detect(hmax, *options, "--overlap", 0.31, "--threads", threads)[1]
        np.testing.assert_array_equal(found, kept)


def test_scales_are_relative_to_the_training_images_before_resizing(hmax, carts):
    classifier = train_on(hmax, carts, "--resize", 54)
    scene(150, 100, [(60, 40, 1)]).save("scene.png")
    boxes = detect(hmax, classifier, "scene.png")[1]
    assert_finds(boxes, [(60, 40, 1)])
    assert boxes[0, 2:4].tolist() == [WIDTH, HEIGHT]


def test_a_picture_replaces_only_an_earlier_one(hmax, carts, draw):
    draw("street.png", 100, 150)
    command = ["detect", carts / "cart.npz", "street.png", "--class", "cart", "--draw", "drawn"]
    for _ in range(2):
        hmax(*command, "-o", "b.csv")
    draw("drawn/street_boxes.png")
    assert "street_boxes.png exists" in hmax(*command, "-o", "new.csv", code=2).stderr
    assert not Path("new.csv").exists()
    hmax(*command, "-o", "new.csv", "--force")


def test_boxes_are_in_the_upright_image_and_are_drawn_there(hmax, carts):
    exif = Image.Exif()
    exif[0x0112] = 6
    turned = scene(150, 100, [(80, 20, 1)]).transpose(Image.Transpose.ROTATE_90)
    turned.save("turned.jpg", exif=exif, quality=95)
    boxes = detect(hmax, carts / "cart.npz", "turned.jpg", "--draw", "drawn")[1]
    assert_finds(boxes, [(80, 20, 1)])
    drawn = np.array(Image.open("drawn/turned_boxes.png").convert("RGB")).astype(int)
    upright = np.array(ImageOps.exif_transpose(Image.open("turned.jpg")))
    zoom = drawn.shape[1] // 150
    assert drawn.shape[:2] == (100 * zoom, 150 * zoom)
    assert abs(drawn[::zoom, ::zoom, 0] - upright)[70:].max() <= 2
    columns = np.flatnonzero(np.ptp(drawn[40 * zoom], axis=1) > 50) / zoom
    np.testing.assert_allclose(columns[[0, -1]], [boxes[0, 0], boxes[0, 0] + WIDTH], atol=2)


def test_an_object_is_followed_through_a_video(hmax, carts):
    frames = np.stack([scene(128, 64, [(6 + 16 * i, 12, 1)]).convert("RGB") for i in range(4)])
    save_video("drive.mp4", frames, "-pix_fmt yuv420p -bf 2")
    options = ["drive.mp4", "--scale-range", "1,1.1", "--draw", "drawn"]
    paths, boxes = detect(hmax, carts / "cart.npz", *options)
    assert paths == [f"drive.mp4#{i}" for i in range(4)]
    np.testing.assert_allclose(boxes[:, 0], [6, 22, 38, 54], atol=5)
    assert len(list(Path("drawn").iterdir())) == 4


def test_a_bad_image_is_refused_and_a_small_one_pointed_out(hmax, carts):
    scene(100, 60, [(20, 10, 1)]).save("good.png")
    scene(20, 20).save("small.png")
    Path("cut.png").write_bytes(Path("good.png").read_bytes()[:900])
    arguments = [
        "detect",
        carts / "cart.npz",
        "cut.png",
        "small.png",
        "good.png",
        "--class",
        "cart",
    ]
    result = hmax(*arguments, "--scale-range", "1,2", "--draw", "drawn", "-o", "b.csv", code=3)
    assert "too small for a box" in result.stderr
    assert boxes_in("b.csv")[0] == ["good.png"]
    assert [line.split("\t")[0] for line in open("b.csv.failures.tsv")] == ["cut.png"]
    assert sorted(p.name for p in Path("drawn").iterdir()) == ["good_boxes.png", "small_boxes.png"]


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ("--model riesenhuber1999", "c2 pools over the whole image"),
        ("--layers c1 --set c0.scales=2", "c0 has several scales"),
        ("--layers c1 --set c1.layout=centred", "about the image's centre"),
    ],
)
def test_a_model_that_cannot_slide_is_refused_with_the_reason(hmax, carts, options, reason):
    model = [] if "--model" in options else ["--model", "detector"]
    hmax("extract", carts / "windows", *model, *options.split(), "-o", "f.npz")
    hmax("train", "f.npz", "-o", "c.npz")
    arguments = ["detect", "c.npz", carts / "windows", "--class", "cart", "-o", "b.csv"]
    assert reason in hmax(*arguments, code=2).stderr
    assert not Path("b.csv").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--class car", '"cart"'),
        ("--class cart --scale-range 2,1", "--scale-range"),
        ("--class cart --scale-range 2", "MIN,MAX"),
        ("--class cart --draw scene.png", "not a folder"),
        ("--class cart --draw .", "would replace an input"),
    ],
)
def test_wrong_options_are_explained(hmax, carts, options, message):
    for name in ("scene.png", "scene_boxes.png"):
        scene(100, 60).save(name)
    arguments = ["detect", carts / "cart.npz", ".", *options.split(), "-o", "b.csv"]
    assert message in hmax(*arguments, code=2).stderr


@pytest.mark.skipif(not EMULATED.exists(), reason="this build has no CUDA emulator")
def test_an_emulated_card_finds_what_the_cpu_does(hmax, carts):
    scene(100, 60, [(20, 10, 1.1)]).save("scene.png")
    options = [str(carts / "cart.npz"), "scene.png", "--scale-range", "1,1.2", *EVERY_WINDOW]
    expected = detect(hmax, *options, "--device", "cpu")[1]
    result = on_card("detect", *options, "--class", "cart", "--device", "cuda", "-o", "gpu.csv")
    assert result.returncode == 0 and "cuda (Emulator" in result.stderr, result.stderr
    found = boxes_in("gpu.csv")[1]
    by_place = [boxes[np.lexsort(boxes[:, :3].T)] for boxes in (found, expected)]
    np.testing.assert_allclose(*by_place, rtol=0, atol=1e-4)

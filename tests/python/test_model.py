"""Making, learning, drawing and pickling a Model."""

import ast
import io
import json
import pickle
from pathlib import Path

import hmax
import numpy as np
import pytest
from conftest import ROOT, SAMPLES, assert_same_bits, cli, crops, extracted
from PIL import Image
from stimuli import save_folder

IMAGES = crops(6)


def test_settings_and_dictionaries_are_those_of_the_program(small):
    save_folder("photos", IMAGES)
    cli("learn photos --model small.json -o d.mat")
    wanted = extracted("photos --dictionary d.mat --set s2.sigma=0.7 --set c2.grids=1,2")["c2"]
    settings = {"s2.sigma": 0.7, "c2.grids": np.array([1, 2])}
    document = json.loads(Path("small.json").read_text())
    for model in [
        hmax.Model("small.json", dictionary="d.mat", settings=settings),
        hmax.Model(document, dictionary={"s2": Path("d.mat")}, settings=settings),
    ]:
        assert_same_bits(model(IMAGES), wanted)
    assert_same_bits(hmax.Model(model.settings)(IMAGES), wanted)


def test_a_kept_engine_never_serves_other_options(small):
    calls = [{}, {"resize": 64}, {"layers": "c1"}, {"layers": "c2,c1"}, {"range": (0, 300)}, {}]
    for keywords in calls:
        floats = IMAGES / 255
        assert_same_bits(small(floats, **keywords), hmax.Model("small.json")(floats, **keywords))
    assert small.extract(IMAGES, device="reference").provenance["device"] == "reference"


@pytest.mark.parametrize("method", ["imprint", "kmeans"])
def test_learning_gives_the_dictionary_of_the_program(small, method):
    save_folder("photos", IMAGES)
    before = small(IMAGES)
    options = f"--count 5 --sizes 2 --seed 3 --method {method}"
    cli(f"learn photos --model small.json {options} -o cli_d.npz")
    for images in (iter(IMAGES), "photos"):
        learned = small.learn(images, count=5, sizes=2, seed=3, method=method)
        assert_same_bits(learned(IMAGES), extracted("photos --dictionary cli_d.npz")["c2"])
    learned.save_dictionary("d.npz")
    assert Path("d.npz").read_bytes() == Path("cli_d.npz").read_bytes()
    assert_same_bits(small(IMAGES), before)
    with pytest.raises(hmax.UsageError, match="d.npz exists.*force=True"):
        small.save_dictionary("d.npz")


def test_the_stages_of_a_deep_model_are_learned_saved_and_pickled_together():
    deep = ROOT / "configs/examples/deep.json"
    photos = [SAMPLES / "cat.jpg", SAMPLES / "coffee.jpg"]
    first = hmax.Model(deep).learn(photos, count=8, stage="s2")
    with pytest.raises(hmax.UsageError, match="s3 has no filters"):
        first(photos)
    model = first.learn(photos, count=6, stage="s3")
    model.save_dictionary("d.npz")
    cli(f"extract {photos[0]} --model {deep} --dictionary d.npz -o f.npy")
    assert_same_bits(pickle.loads(pickle.dumps(model))(photos[0]), np.load("f.npy"))


def test_a_model_needs_its_files_only_once(small):
    model = hmax.Model("small.json", resize=44, threads=1)
    wanted = small.extract(IMAGES, resize=44)
    Path("small.json").unlink()
    Path("small.npz").unlink()
    for copy in (model, pickle.loads(pickle.dumps(model))):
        features = copy.extract(IMAGES)
        assert_same_bits(features["c2"], wanted["c2"])
        assert features.provenance == wanted.provenance
    assert len(pickle.dumps(hmax.Model("multipath"))) < 20_000


def test_a_model_file_may_name_a_dictionary_that_is_yet_to_be_learned(small):
    Path("small.npz").unlink()
    model = hmax.Model("small.json")
    with pytest.raises(hmax.UsageError, match="small.npz"):
        model(IMAGES)
    model.learn(IMAGES).save_dictionary("small.npz")
    assert model(IMAGES).shape == (6, 8)


def test_pictures_are_those_of_the_program(small):
    save_folder("photos", IMAGES[:1])
    cli("layers photos/0.png --model small.json -o layers.png")
    cli("filters --model small.json -o filters.png")
    sheet = small.draw_layers("photos/0.png")
    assert sheet._repr_png_() == Path("layers.png").read_bytes()
    small.draw_filters().save("ours.png")
    assert Path("ours.png").read_bytes() == Path("filters.png").read_bytes()
    under_title = np.s_[120:]
    of_array = Image.open(io.BytesIO(small.draw_layers(IMAGES[0].transpose(2, 0, 1)).png))
    assert_same_bits(
        np.asarray(of_array)[under_title], np.asarray(Image.open("layers.png"))[under_title]
    )
    with pytest.raises(hmax.UsageError, match="one image, not 6"):
        small.draw_layers(IMAGES)


@pytest.mark.parametrize(
    ("call", "named"),
    [
        (lambda m: hmax.Model("sere2007"), 'did you mean "serre2007"'),
        (lambda m: hmax.Model(dictionary="gone.mat"), "gone.mat"),
        (lambda m: hmax.Model(settings={"c1.stride": 2}), "c1.stride"),
        (lambda m: hmax.Model(resize=(4, 4)), "^resize=: "),
        (lambda m: hmax.Model(resize=(200, 100)), 'resize="200x100" for a width of 200'),
        (lambda m: hmax.Model(threads=0), "threads= should be from 1"),
        (lambda m: m.extract(IMAGES, "c3"), "c3"),
        (lambda m: m.extract(IMAGES, "c1", matches=True), "global pool"),
        (lambda m: m.extract(IMAGES, device="gpu"), 'did you mean "cuda"'),
        (lambda m: m.extract(IMAGES, labels=[1, 2]), "2 labels for 6 images"),
        (lambda m: m.extract(iter(IMAGES), labels=[1, 2]), "2 labels for 6 images"),
        (lambda m: m.extract(IMAGES, labels=np.eye(6)), "a label is a name or a number"),
        (lambda m: m.extract([]), "no images"),
        (lambda m: m.extract("gone"), "gone"),
        (lambda m: m.extract(".", fps=float("nan")), "fps=: expected"),
        (lambda m: m.extract(".", frames="every"), "frames= should be"),
        (lambda m: m.extract_to("f.npz", ".", shard=(2, 2)), "shard= should be"),
        (lambda m: m.extract(IMAGES).save("f.xlsx"), "f.xlsx"),
        (lambda m: m.learn(IMAGES, count=0), "count= should be"),
        (lambda m: m.learn(IMAGES, sizes=[2, 30]), "use smaller sizes="),
        (lambda m: m.learn(IMAGES, method="pca"), "method="),
    ],
)
def test_a_wrong_request_names_its_keyword(small, call, named):
    with pytest.raises(hmax.UsageError, match=named) as caught:
        call(small)
    assert "--" not in str(caught.value) and "\ufdd0" not in str(caught.value)


def test_a_type_error_names_its_keyword(small):
    with pytest.raises(TypeError, match="count= should be a whole number"):
        small.learn(IMAGES, count=1e3)
    with pytest.raises(TypeError, match="did you mean resize"):
        small.extract(IMAGES, resise=40)


@pytest.mark.parametrize(
    ("call", "named"),
    [
        (lambda: hmax.Model(settings={"s2.sigma": 2})(IMAGES[0], "c1"), "s2.sigma=2 has no effect"),
        (lambda: hmax.Model()(IMAGES[0], "c0", fps=2), "fps= has no effect"),
    ],
)
def test_a_doubtful_request_draws_a_warning(call, named):
    with pytest.warns(hmax.HmaxWarning, match=named) as caught:
        call()
    assert {warning.filename for warning in caught} == {__file__}


def test_the_stubs_name_all_of_the_extension_and_all_that_is_public_has_a_docstring():
    def public(names):
        return {name for name in names if not name.startswith("_")}

    def declared(node):
        return {n.name: n for n in node.body if isinstance(n, ast.ClassDef | ast.FunctionDef)}

    module = ast.parse(Path(hmax.__file__).with_name("_native.pyi").read_text())
    stubs = declared(module)
    constants = {n.target.id for n in module.body if isinstance(n, ast.AnnAssign) and not n.value}
    assert set(stubs) | constants == public(vars(hmax._native))
    for name, stub in stubs.items():
        if isinstance(stub, ast.ClassDef):
            assert public(declared(stub)) == public(vars(getattr(hmax._native, name)))
    for thing in (getattr(hmax, name) for name in hmax.__all__):
        assert all(part.__doc__ for part in [thing, *(vars(thing)[n] for n in public(vars(thing)))])


def test_a_failed_install_names_every_package_that_the_build_needs():
    lines = (ROOT / "scripts/packages/build.txt").read_text().splitlines()
    from_pip_or_for_tests = {"cmake", "ninja-build", "doctest-dev"}
    needed = {line.split()[0] for line in lines} - from_pip_or_for_tests
    assert needed <= set((ROOT / "pyproject.toml").read_text().split())

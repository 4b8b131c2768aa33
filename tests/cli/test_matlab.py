"""The package +hmax, run by Octave."""

import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
import scipy.io
from conftest import PROGRAM, ROOT, not_on_windows
from feature_files import load

PUBLISHED = ROOT / "tests/data/published"
AWKWARD = 'it\'s "50%" $HOME `ls` %PATH% & ü 猫; -x'
SMALL = "'model', 'small.json'"
pytestmark = [
    pytest.mark.skipif(not shutil.which("octave-cli"), reason="Octave is not installed"),
    not_on_windows("this Octave is Linux's"),
]


def start(script, package=ROOT / "matlab", **variables):
    """Its temporary files go to a folder with an awkward name."""
    temporary = Path(f"tmp {AWKWARD}").resolve()
    temporary.mkdir(exist_ok=True)
    Path("script.m").write_text(script, encoding="utf-8")
    environment = os.environ | {"HMAX": str(PROGRAM), "TMPDIR": str(temporary)} | variables
    command = ["octave-cli", "--norc", "--no-history", "--quiet", "--path", package, "script.m"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, env=environment, text=True, start_new_session=True, **pipes)


def temporary_files():
    return list(Path(f"tmp {AWKWARD}").rglob("*"))


def octave(script, **options):
    """The variable `out` as SciPy reads it, and the messages."""
    run = start(f"out = struct();\n{script}\nsave('-v7', 'out.mat', 'out');", **options)
    _, messages = run.communicate(timeout=300)
    assert run.returncode == 0, messages
    assert not temporary_files()
    return scipy.io.loadmat("out.mat", simplify_cells=True)["out"], messages


def error_of(call, **options):
    script = f"try, {call}; catch e, out = {{e.identifier, e.message}}; end"
    return tuple(octave(script, **options)[0])


def test_serres_patches_give_his_c1_and_c2_from_memory_and_from_a_file(hmax):
    out, _ = octave(f"""
        stored = load('{PUBLISHED}/serre2007/dictionary.mat');
        cPatches = stored.patches';
        save('-v7', 'patches.mat', 'cPatches');
        cImages = {{im2double(imread('{PUBLISHED}/camera.png')), imread('{PUBLISHED}/coffee.png')}};
        f = hmax.extract(cImages, 'model', 'serre2007', 'dictionary', cPatches);
        out.memory = f.c2;
        f = hmax.extract('{PUBLISHED}/coffee.png', 'model', 'serre2007', ...
                         'dictionary', 'patches.mat', 'layers', {{'c1', 'c2'}});
        out.file = f.c2;
        out.bands = hmax.bands(f, 'c1');""")
    wanted = [np.load(PUBLISHED / f"serre2007/{name}.c2.npy") for name in ("camera", "coffee")]
    assert out["memory"].dtype == np.float32
    np.testing.assert_allclose(out["memory"], wanted, rtol=1e-4, atol=1e-4)
    np.testing.assert_allclose(out["file"], wanted[1], rtol=1e-4, atol=1e-4)
    bands = np.load(PUBLISHED / "serre2007/coffee.c1.npz")
    assert len(out["bands"]) == len(bands)
    for b, band in enumerate(out["bands"]):
        np.testing.assert_allclose(band, bands[f"band{b}"].transpose(1, 2, 0), atol=1e-4)


@pytest.mark.parametrize("shape", [(40, 48), (40, 48, 2), (33, 40, 40), (40, 48, 3, 3)])
def test_matrices_of_each_shape(hmax, small, shape):
    pixels = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    scipy.io.savemat("in.mat", {"x": pixels})
    np.save("x.npy", np.moveaxis(pixels, -1, 0) if pixels.ndim > 2 else pixels[None])
    axes = "NHWC" if pixels.ndim == 4 else "NHW"
    hmax("extract", "x.npy", "--axes", axes, *small, "--layers", "c1,c2", "-o", "f.mat")
    out, _ = octave(f"""load in.mat
        out = hmax.extract(x, {SMALL}, 'layers', {{'c1', 'c2'}});
        bands = hmax.bands(out, 'c1');
        out.sides = size(bands{{1}}, 1:4);
        assert(isequal(bands, hmax.bands(load('f.mat'), 'c1')));""")
    wanted = load("f.mat")
    assert np.array_equal(np.atleast_2d(out["c2"]), wanted.values[:, -6:])
    depth, height, width = wanted.provenance["layers"][0]["bands"][0]
    assert out["sides"].tolist() == [height, width, depth, len(wanted.paths)]
    assert np.atleast_1d(out["paths"])[-1] == f"image {len(wanted.paths)}"


def test_a_size_is_rows_and_columns(hmax, small, photos):
    hmax("extract", "photos", *small, "--resize", "60x40", "--layers", "c1", "-o", "f.npz")
    out, _ = octave(f"out = hmax.extract('photos', {SMALL}, 'resize', [40 60], 'layers', 'c1');")
    assert np.array_equal(out["c1"], load("f.npz").values)
    assert (out["paths"].tolist(), out["labels"].tolist()) == (photos, load("f.npz").labels)


def test_paths_and_labels_stay_text(hmax, small, draw):
    names = [draw(f"{AWKWARD}/b\\n {AWKWARD}.png"), draw("-a.png")]
    labels = [AWKWARD, "=1,5\t%s"]
    Path(AWKWARD, "hmax").symlink_to(PROGRAM)
    quoted = ["'" + text.replace("'", "''") + "'" for text in names + labels]
    out, _ = octave(
        "out = hmax.extract({{{}, {}}}, 'labels', {{{}, {}}}, {});".format(*quoted, SMALL),
        HMAX=f"{AWKWARD}/hmax",
    )
    assert (out["paths"].tolist(), out["labels"].tolist()) == (names, labels)


def test_a_path_may_start_at_home_and_a_label_does_not(hmax, small, photos):
    options = "'labels', {'~/x'}, 'model', '~/small.json', 'dictionary', ones(16, 3)"
    out, _ = octave(f"out = hmax.extract({{'~/{photos[0]}'}}, {options});", HOME=os.getcwd())
    assert (out["paths"], out["labels"]) == (os.path.abspath(photos[0]), "~/x")
    assert out["c2"].shape == (3,)


def test_learning(hmax, small, photos):
    hmax("learn", "photos", *small, "--count", 8, "--sizes", "2,3", "--seed", 5, "-o", "d.npz")
    hmax("extract", "photos", *small, "--dictionary", "d.npz", "-o", "f.npz")
    out, _ = octave(f"""
        hmax.learn('photos', 'd.mat', {SMALL}, 'count', 8, 'sizes', [2 3], 'seed', 5);
        out = hmax.extract('photos', {SMALL}, 'dictionary', load('d.mat').patches, ...
                           'labels', 1:11, 'output', 'kept.mat');""")
    assert np.array_equal(out["c2"], load("f.npz").values)
    assert load("kept.mat").labels == [str(number) for number in range(1, 12)]


@pytest.mark.parametrize(
    ("arguments", "kind", "said"),
    [
        ("'photos', 'label_colum', 'x'", "usage", '"label_column"?'),
        ("'photos', 'label_column', 'x'", "usage", "'label_column' needs 'labels'"),
        ("'photos', 'count', 8", "usage", '"count" is no option'),
        ("2 - rand(40) * 9", "failed", "'range', '"),
        ("'photos', 'model'", "usage", "pairs"),
        ("'photos', 'threads', -1", "usage", "hmax: threads: expected"),
        ("'photos', 'labels', {'a', 'b'}", "usage", "for 11 images"),
        ("'photos', 'output', 'f.csv'", "usage", ".mat"),
        ("'nowhere'", "usage", "nowhere"),
        ("rand(40, 40, 3)", "usage", "'axes'"),
        ("{rand(40), -rand(40)}", "refused", "image 2: "),
        ("{'photos/cat/1.png', 'small.json'}", "refused", "small.json: "),
    ],
)
def test_errors_have_the_programs_message_in_matlabs_words(
    hmax, small, photos, arguments, kind, said
):
    identifier, message = error_of(f"hmax.extract({arguments}, {SMALL})")
    assert identifier == f"hmax:{kind}" and said in message
    assert "--" not in message and "tmp " not in message and ".tsv" not in message


def test_a_second_output_takes_the_refused_files(hmax, small, photos):
    Path("photos/dog/12.png").write_text("no picture")
    out, messages = octave(f"[out, refused] = hmax.extract('photos', {SMALL}); out.no = refused;")
    assert out["paths"].tolist() == photos and out["no"][0] == "photos/dog/12.png"
    assert "warning: hmax: refused photos/dog/12.png" in messages and "tmp " not in messages


def test_it_finds_the_program_and_passes_on_none_of_matlabs_libraries(hmax, small, photos):
    package = shutil.copytree(ROOT / "matlab", "tree/share/hmax/matlab")
    call = f"out = hmax.extract('photos', {SMALL})"
    assert error_of(call, package=package, HMAX="missing")[0] == "hmax:program"
    Path("tree/bin").mkdir()
    Path("tree/bin/hmax").write_text(f'#!/bin/sh\nenv >seen\nexec "{PROGRAM}" "$@"\n')
    Path("tree/bin/hmax").chmod(0o755)
    out, _ = octave(
        f"{call}; out.kept = getenv('LD_LIBRARY_PATH');",
        package=package,
        HMAX="",
        LD_LIBRARY_PATH="/old",
    )
    assert out["kept"] == "/old" and "LD_LIBRARY_PATH" not in Path("seen").read_text()
    shutil.rmtree("tree/bin")
    path = f"{PROGRAM.parent}{os.pathsep}{os.environ['PATH']}"
    assert len(octave(f"{call};", package=package, HMAX="", PATH=path)[0]["paths"]) == 11


def test_ctrl_c_leaves_no_temporary_file(hmax):
    with start("hmax.extract(rand(300, 300, 50), 'device', 'reference'); disp went_on") as run:
        while not any(file.suffix == ".partial" for file in temporary_files()):
            assert run.poll() is None
            time.sleep(0.02)
        os.killpg(run.pid, signal.SIGINT)
        assert "went_on" not in run.communicate(timeout=60)[0]
    assert not temporary_files()


def test_the_examples_of_the_help_and_the_manual(hmax):
    for name in ("photos", "stimuli"):
        Path(name).mkdir()
        for picture in ("camera.png", "cat.jpg"):
            shutil.copy(ROOT / "data/samples" / picture, name)
    shutil.copy("photos/cat.jpg", "photo.jpg")
    manual = (ROOT / "docs/matlab.md").read_text().split("```matlab\n")[2:]
    helps = [
        (ROOT / f"matlab/+hmax/{name}.m").read_text() for name in ("extract", "bands", "learn")
    ]
    examples = [
        text.split("Example:")[1].split("See also")[0].replace("\n%", "\n") for text in helps
    ]
    blocks = [block.partition("```")[0] for block in manual] + examples
    out, _ = octave(
        "imagesc = @(map) [];\n" + "\n".join(blocks) + "out = evalc('help hmax.extract');"
    )
    assert "'resize'" in out

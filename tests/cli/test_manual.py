"""The manual's hmax commands and Python snippets work as they are printed."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest
from conftest import PROGRAM, ROOT, rsatoolbox_python
from PIL import Image
from stimuli import moving_scene, save_video

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
TUTORIAL = ROOT / "docs/tutorial.md"


def numbers_in(text):
    return [float(number) for number in re.findall(r"-?\d+\.\d+", text)]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def commands_of(page):
    """Blocks that build, install or submit are left to the tests of those scripts."""
    return [b for b in blocks(page, "sh") if re.search(r"(^|do |\| )hmax ", b, re.MULTILINE)]


def run(*command):
    path = f"{PROGRAM.parent}{os.pathsep}{os.environ['PATH']}"
    result = subprocess.run(
        command, env=os.environ | {"PATH": path}, capture_output=True, text=True
    )
    assert result.returncode == 0, f"{command[-1]}\n{result.stderr}"
    return result.stdout


@pytest.fixture
def own_files(hmax):
    """What the examples take a reader to have."""
    for name in ("data", "configs"):
        Path(name).symlink_to(ROOT / name)
    Path("photo.jpg").symlink_to(ROOT / "data/samples/cat.jpg")
    for label in ("brick", "grass"):
        Path("photos", label).mkdir(parents=True)
        picture = Image.open(ROOT / f"data/samples/{label}.png")
        for i in range(16):
            picture.crop((8 * i, 0, 8 * i + 80, 80)).save(f"photos/{label}/{i}.png")
    shutil.copytree("photos/brick", "windows/car")
    shutil.copytree("photos/grass", "windows/background")
    np.savetxt("cortex.csv", np.random.default_rng(0).random(32 * 31 // 2))
    hmax("filters", "--model", "serre2007", "-o", "patches.mat")
    shutil.make_archive("photos", "gztar", base_dir="photos")
    rows = [f"{path},{path.parent.name},{len(path.name) % 2}" for path in Path().glob("photos/*/*")]
    Path("photos.csv").write_text("\n".join(["file,category,animate", *rows]))
    frames = moving_scene(13).repeat(2, 1).repeat(2, 2)
    save_video("movie.mp4", frames, "-pix_fmt yuv420p")
    with h5py.File("stimuli.h5", "w") as file:
        file["imgBrick"] = frames[:2]
    Path("stimuli.csv").write_text("session,category\n1,cat\n1,dog\n")
    Path("small-c1.json").write_text(blocks(ROOT / "docs/stimuli.md", "json")[0])
    Path("study.json").write_text(blocks(ROOT / "docs/usage.md", "json")[0])


def test_the_tutorial_prints_what_it_shows(hmax):
    shutil.copytree(ROOT / "data/tutorial", ".", dirs_exist_ok=True)
    printed = [run("bash", "-euo", "pipefail", "-c", block) for block in commands_of(TUTORIAL)]
    table, methods = blocks(TUTORIAL, "text")
    # Another JPEG library or processor may move the last digits.
    assert numbers_in(printed[0]) == pytest.approx(numbers_in(table), abs=0.011)
    assert "No measure differs" in printed[1]
    rows = {line[:10].strip(): numbers_in(line[10:]) for line in printed[3].splitlines()}
    found = [rows[model][column] for model in ("category", "hmax c1") for column in (0, 3)]
    assert found == pytest.approx([0.39, 0.33, 0.38, 0.02], abs=0.006)
    for part in methods.split("...")[:2]:
        assert " ".join(part.split()) in " ".join(printed[4].split())
    for name in ("balance.png", "models.png"):
        assert Image.open(name).size == Image.open(ROOT / "docs/pictures" / name).size


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if commands_of(page) and page != TUTORIAL],
    ids=lambda page: page.name,
)
def test_commands(own_files, page):
    for block in commands_of(page):
        run("bash", "-euo", "pipefail", "-c", block)


def test_the_snippets_that_read_files(hmax):
    hmax("extract", ROOT / "data/samples/cat.jpg", "--layers", "c1,c2", "-o", "features.npz")
    hmax("filters", "-o", "dictionary.npz")
    np.savez("two.npz", c2=np.eye(2, 1000), labels=["a", "b"])
    hmax("train", "two.npz", "-o", "classifier.npz")
    save_video("movie.mp4", moving_scene(2), "-pix_fmt yuv420p")
    hmax("extract", "movie.mp4", "-o", "movie.h5")
    snippets = [block for block in blocks(ROOT / "docs/formats.md", "python")]
    checks = ["assert band.shape[0] == 4 and len(filters) == c2.shape[1]"]
    run(sys.executable, "-c", "\n".join(snippets + checks))


def test_the_hand_over_to_rsatoolbox(hmax):
    np.savez("features.npz", c2=np.random.default_rng(0).random((12, 30)))
    hmax("compare", "features.npz", "-o", "distances.h5")
    brains = """import numpy as np, rsatoolbox
ours = rsatoolbox.rdm.load_rdm("distances.h5").dissimilarities
brain_rdms = rsatoolbox.rdm.RDMs(ours + np.random.default_rng(1).normal(0, 0.01, (3, 66)))
"""
    (snippet,) = blocks(ROOT / "docs/analysis.md", "py")
    run(rsatoolbox_python(), "-c", brains + snippet + "assert result.get_means()[0] > 0.95")


def test_the_example_model_can_be_learned_and_run(hmax):
    Path("mine.json").write_text(blocks(ROOT / "docs/configuration.md", "json")[0])
    options = [ROOT / "data/samples/cat.jpg", "--model", "mine.json"]
    hmax("learn", *options, "--count", 8, "-o", "dictionary.npz")
    hmax("extract", *options, "-o", "f.npz")
    assert np.load("f.npz")["c2"].tolist() == [[1] * 8]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]

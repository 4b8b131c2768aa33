"""The manual's Python snippets work as they are printed."""

import os
import re
import shutil
from pathlib import Path

import nbclient
import nbformat
import numpy as np
import pytest
import scipy.io
from carts import save_cart_windows, scene
from conftest import PROGRAM, ROOT, SAMPLES, cli, crops, python_with, run_python
from PIL import Image
from scipy.spatial.distance import pdist, squareform
from stimuli import moving_scene, save_folder, save_video


def snippets(page):
    return re.findall(r"^```python\n(.*?)^```", (ROOT / page).read_text(), re.MULTILINE | re.DOTALL)


@pytest.fixture
def own_files():
    """What the examples take a reader to have."""
    Path("data").symlink_to(ROOT / "data")
    shutil.copy(SAMPLES / "cat.jpg", "photo.jpg")
    for label in ("brick", "grass"):
        picture = np.asarray(Image.open(SAMPLES / f"{label}.png"))
        save_folder(f"photos/{label}", [picture[:80, 8 * i : 8 * i + 80] for i in range(6)])
    save_video("movie.mp4", moving_scene(13).repeat(2, 1).repeat(2, 2), "-pix_fmt yuv420p")
    save_cart_windows(Path("windows"))
    Path("windows/cart").rename("windows/car")
    scene(200, 130, [(30, 40, 1)]).save("street.jpg")
    cli("learn photos --model serre2007-torch --resize 160 --count 32 -o patches.mat")


def test_the_readme_and_the_page_on_python(own_files):
    blocks = snippets("README.md") + snippets("docs/python.md")
    blocks = [b for b in blocks if "import torch" not in b and "rsatoolbox." not in b]
    run_python("\n".join([*blocks, "assert len(found.boxes) == 1 and len(flicker) == 20"]))


def test_the_snippet_with_torch(own_files):
    (block,) = [b for b in snippets("docs/python.md") if "import torch" in b]
    run_python(f"import hmax\n{block}\nassert c2.shape == (10, 32)", python_with("torch"))


def test_the_worked_analysis():
    """On stand-ins: subjects whose matrices are the model's own, with noise."""
    save_folder("kriegeskorte92/images", crops(12, 64, 64))
    cli("extract kriegeskorte92/images -o f.npy")
    distances = pdist(scipy.stats.zscore(np.load("f.npy").astype(float)), "correlation")
    noise = np.random.default_rng(0).normal(0, 0.05, (4, 2, len(distances)))
    scans = np.empty((1, 4, 2), [("RDM", object), ("name", object)])
    for subject, session in np.ndindex(4, 2):
        scans[0, subject, session] = squareform(distances + noise[subject, session]), "hIT"
    scipy.io.savemat("kriegeskorte92/92_brainRDMs.mat", {"RDMs": scans})
    (block,) = [b for b in snippets("docs/python.md") if "rsatoolbox." in b]
    checks = "assert result.get_means()[1] > lower > 0.9 > result.get_means()[0]"
    run_python(f"import hmax, numpy as np\n{block}\n{checks}")


def test_the_notebook_runs_the_commands_of_the_tutorial(monkeypatch):
    notebook = nbformat.read(ROOT / "docs/tutorial.ipynb", as_version=4)
    source = "\n".join(cell.source for cell in notebook.cells)
    command = r"(hmax (?:.*\\\n)*.*)"
    commands = re.findall(f"^{command}", (ROOT / "docs/tutorial.md").read_text(), re.MULTILINE)
    assert re.findall(f"^!{command}", source, re.MULTILINE) == commands

    monkeypatch.setenv("PATH", str(PROGRAM.parent), prepend=os.pathsep)
    nbclient.execute(notebook, cwd=str(Path.cwd()))
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    printed = "".join(output.get("text", "") for output in outputs)
    assert "error" not in printed and "Noise ceiling" in printed and "@article" in printed
    assert sum("image/png" in output.get("data", {}) for output in outputs) == 2

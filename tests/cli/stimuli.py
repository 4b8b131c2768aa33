"""Pictures for the tests of containers, and a model that gives their pixels back."""

import json
import shutil
import subprocess
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from PIL import Image

HEIGHT, WIDTH = 32, 48


def pictures(count: int, channels: int | None = 3, seed: int = 0) -> Any:
    shape = (count, HEIGHT, WIDTH) + ((channels,) if channels else ())
    return np.random.default_rng(seed).integers(0, 256, shape, np.uint8)


def save_folder(folder: str, images: Any, names: list[str] | None = None) -> None:
    for i, image in enumerate(images):
        path = Path(folder, names[i] if names else f"{i}.png")
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(path, "PNG")


def pixel_model() -> list[str]:
    model = {
        "version": 1,
        "input": {"colour": "rgb"},
        "stages": [{"name": "c0", "type": "pyramid", "scales": 1}],
    }
    Path("pixels.json").write_text(json.dumps(model))
    return ["--model", "pixels.json", "--device", "cpu"]


def read(hmax: Any, *arguments: object, code: int = 0) -> dict[str, Any]:
    """The output's arrays; `levels` as [image, y, x, channel]; `stderr`; and `refused` by name."""
    result = hmax("extract", *arguments, *pixel_model(), "--force", "-o", "read.npz", code=code)
    found = dict(np.load("read.npz"))
    shape = json.loads(found["provenance"].item())["layers"][0]["bands"][0]
    found["levels"] = np.rint(found["c0"].reshape(-1, *shape).transpose(0, 2, 3, 1) * 255)
    failures = Path("read.npz.failures.tsv")
    lines = failures.read_text().splitlines() if failures.exists() else []
    return found | {
        "paths": found["paths"].tolist(),
        "labels": found["labels"].tolist(),
        "stderr": result.stderr,
        "refused": dict(line.split("\t") for line in lines),
    }


def ffmpeg(*arguments: object, data: bytes | None = None) -> bytes:
    if not shutil.which("ffmpeg"):
        pytest.skip("ffmpeg is not installed")
    command = ["ffmpeg", "-v", "error", "-y", *map(str, arguments)]
    return subprocess.run(command, input=data, stdout=subprocess.PIPE, check=True).stdout


def save_video(name: str, frames: Any, options: str, rate: object = 25) -> None:
    size = f"{frames.shape[2]}x{frames.shape[1]}"
    source = f"-f rawvideo -pix_fmt rgb24 -s {size} -r {rate} -i -"
    ffmpeg(*source.split(), *options.split(), name, data=frames.tobytes())


def moving_scene(count: int) -> Any:
    """Frames that an encoder predicts from each other, and that are all unlike."""
    coarse = np.random.default_rng(3).integers(0, 256, (HEIGHT // 4, (WIDTH + count) // 4 + 1, 3))
    scene = np.array(Image.fromarray(coarse.astype(np.uint8)).resize((WIDTH + count, HEIGHT)))
    return np.stack([scene[:, i : i + WIDTH] for i in range(count)])


def flip_bytes(name: str, offset: int, count: int = 8) -> None:
    data = bytearray(Path(name).read_bytes())
    data[offset : offset + count] = bytes(byte ^ 0x5A for byte in data[offset : offset + count])
    Path(name).write_bytes(data)


def cut(name: str, size: int) -> None:
    Path(name).write_bytes(Path(name).read_bytes()[:size])

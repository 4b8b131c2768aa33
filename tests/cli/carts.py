"""Drawn carts on gravel, for a detector to find."""

import numpy as np
from conftest import ROOT
from PIL import Image, ImageDraw

WIDTH, HEIGHT = 56, 36


def scene(width, height, carts=(), seed=0):
    """Gravel, with a cart in the box of each (x, y, scale)."""
    gravel = Image.open(ROOT / "data/samples/gravel.png").convert("L")
    left, top = np.random.default_rng(seed).integers(0, np.subtract(gravel.size, (width, height)))
    picture = gravel.crop((left, top, left + width, top + height))
    pen = ImageDraw.Draw(picture)
    for x, y, scale in carts:
        corner = np.array([x, y, x, y])
        pen.rectangle(list(corner + scale * np.array([6, 7, 50, 22])), fill=230)
        for wheel in ([10, 17, 23, 30], [33, 17, 46, 30]):
            pen.ellipse(list(corner + scale * np.array(wheel)), fill=10)
    return picture


def save_cart_windows(folder):
    random = np.random.default_rng(0)
    for i in range(120):
        is_cart = i % 3 == 0
        path = folder / ("cart" if is_cart else "gravel") / f"{i}.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        placed = [(*random.integers(-1, 2, 2), 1)] if is_cart else []
        scene(WIDTH, HEIGHT, placed, seed=i).save(path)

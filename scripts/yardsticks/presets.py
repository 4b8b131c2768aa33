"""The settings and the built-in dictionary of a preset."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

ROOT = Path(__file__).resolve().parents[2]
Model = Callable[[Tensor], Tensor]
Settings = dict[str, Any]


def merged(base: Settings, changes: Settings) -> Settings:
    both = {k: merged(base[k], v) for k, v in changes.items() if isinstance(base.get(k), dict)}
    return base | changes | both


def stages_of(preset: str) -> Settings:
    """By name. The image's settings are under "input"."""
    file = json.loads((ROOT / f"configs/{preset}.json").read_text())
    own = {stage["name"]: stage for stage in file["stages"]} | {"input": file.get("input", {})}
    return merged(stages_of(file["extends"]), own) if "extends" in file else own


class Dictionary:
    def __init__(self, stage: Settings, device: str) -> None:
        name, prefix = stage["filters"].removeprefix("builtin:"), stage["name"] + "__"
        with np.load(ROOT / f"data/dictionaries/{name}.npz") as file:
            self.arrays = dict(file)
        self.arrays |= {k.removeprefix(prefix): v for k, v in self.arrays.items() if prefix in k}
        shapes = self.arrays["shapes"]
        flat = np.split(self.arrays["values"], shapes.prod(1).cumsum()[:-1])
        self.members = [np.flatnonzero(shapes[:, 1] == side) for side in np.unique(shapes[:, 1])]
        self.groups = [
            torch.tensor(np.stack([flat[i].reshape(shapes[i]) for i in members]), device=device)
            for members in self.members
        ]
        # From the order of the groups to that of the file.
        self.order = torch.tensor(np.concatenate(self.members).argsort(), device=device)

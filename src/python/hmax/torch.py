"""HMAX as a `torch.nn.Module`. Importing this needs PyTorch, and nothing else of hmax does."""

from __future__ import annotations

import itertools
import json
import pathlib
import tempfile
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

import numpy as np
import torch

from ._errors import UsageError
from ._features import Features
from ._model import Model
from ._options import Dictionaries, Options, Path

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["HMAX", "Stage"]


class _Done(NamedTuple):
    name: str
    images: torch.Tensor
    layer: torch.Tensor


class Stage(torch.nn.Module):  # type: ignore[misc]
    """A place for forward hooks. They get the images, and the layer as [N, features]."""

    def forward(self, images: torch.Tensor, *, done: _Done | None = None) -> torch.Tensor:
        if done is None:
            raise UsageError("a stage cannot run by itself; give it a hook, and call its HMAX")
        if images is not done.images:
            raise UsageError(
                f"a hook has changed what {done.name} reads, but it is computed already"
            )
        return done.layer


class HMAX(torch.nn.Module):  # type: ignore[misc]
    """From images of [N, 1 or 3, H, W] to features of [N, features], on the images' device.

    Its children are the model's stages. A call computes all of them at once, and keeps those that
    have a forward hook. It has no gradients, and cannot be traced.

    Args:
        model: An `hmax.Model`; or what that takes, as `dictionary`, `settings` and `options` are.
        by_size: Give [N, prototype sizes, prototypes of a size], as pytorch_hmax does.
    """

    def __init__(
        self,
        model: Model | Path | Mapping[str, Any] = "standard",
        *,
        dictionary: Dictionaries = None,
        settings: Mapping[str, Any] | None = None,
        by_size: bool = False,
        **options: Unpack[Options],
    ) -> None:
        super().__init__()
        if not isinstance(model, Model):
            model = Model(model, dictionary=dictionary, settings=settings)
        elif dictionary is not None or settings is not None:
            raise TypeError("a Model has its dictionary and settings already")
        self.by_size = by_size
        self._hold(model._with_options(options))
        # add_module would refuse a stage whose name is also a method's.
        self._modules.update({name: Stage() for name in self.model.stages})

    def _hold(self, model: Model) -> None:
        self.model = model
        self._counts: list[int] | None = None

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        *inner, last = self._modules
        hooked = [name for name in inner if _has_hooks(self._modules[name])]
        features = self._extract(images, [*hooked, last])
        for name in hooked:
            layer = _like(images, features._arrays[name])
            shown = self._modules[name](images, done=_Done(name, images, layer.clone()))
            if not torch.equal(shown, layer):
                raise UsageError(f"a hook has changed {name}, but its readers are computed already")
        done = _Done(last, images, _like(images, features._arrays[last]))
        rows = self._modules[last](images, done=done)
        if not self.by_size:
            return rows
        parts = self._split_by_size(rows)
        if len({part.shape for part in parts}) > 1:
            raise UsageError(f"by_size= needs equally many of each size, not {self._counts}")
        return torch.stack(parts, 1)

    def run_all_layers(self, images: torch.Tensor) -> tuple[list[Any], ...]:
        """S1, C1, S2 and C2, as lists of tensors. Hooks are not called.

        S1 and C1 have one of [N, orientations, H, W] for each band. S2 has such a list for each
        prototype size, and C2 one tensor of [N, prototypes] for each.
        """
        features = self._extract(images, ["s1", "c1", "s2", "c2"])
        s1, c1, s2 = (
            [_like(images, band) for band in features.bands(name)] for name in ("s1", "c1", "s2")
        )
        sizes = zip(*map(self._split_by_size, s2), strict=True)
        return s1, c1, [*map(list, sizes)], self._split_by_size(_like(images, features["c2"]))

    def get_all_layers(self, images: torch.Tensor) -> tuple[list[Any], ...]:
        """As `run_all_layers`, with NumPy arrays."""
        return tuple(map(_to_numpy, self.run_all_layers(images)))

    def _extract(self, images: torch.Tensor, layers: list[str]) -> Features:
        if getattr(getattr(torch, "compiler", None), "is_dynamo_compiling", bool)():
            return torch.compiler.disable(self._extract)(images, layers)  # type: ignore[no-any-return]
        _check(images)
        return self.model.extract(images, layers, axes="NCHW", progress=False)

    def _split_by_size(self, layer: torch.Tensor) -> list[torch.Tensor]:
        if self._counts is None:
            with tempfile.TemporaryDirectory(prefix="hmax-") as folder:
                self.model.save_dictionary(file := pathlib.Path(folder, "dictionary.npz"))
                with np.load(file) as dictionary:
                    shapes = dictionary["shapes"].tolist()
            self._counts = [len([*run]) for _, run in itertools.groupby(shapes)]
        if layer.shape[1] != sum(self._counts):
            raise UsageError("this model's features are not one for each prototype")
        return [*layer.split(self._counts, 1)]

    def get_extra_state(self) -> torch.Tensor:
        """For `state_dict`: the settings as JSON, a zero, and the prototypes as an .npz file."""
        state = self.model.__getstate__()
        head = json.dumps({key: state[key] for key in ("name", "model", "stages")})
        content = bytearray(head.encode() + b"\0" + state["dictionary"])
        return torch.frombuffer(content, dtype=torch.uint8)

    def set_extra_state(self, content: torch.Tensor) -> None:
        head, _, dictionary = content.cpu().numpy().tobytes().partition(b"\0")
        model = Model.__new__(Model)
        own = {"dictionary": dictionary, "options": self.model._options}
        model.__setstate__(json.loads(head) | own)
        if model.stages != self.model.stages:
            raise UsageError(f"the state is that of {model}, and this is {self.model}")
        self._hold(model)

    def requires_grad_(self, requires_grad: bool = True) -> HMAX:
        if requires_grad:
            _refuse_gradients()
        return self

    def __prepare_scriptable__(self) -> NoReturn:
        _refuse_tracing()

    def extra_repr(self) -> str:
        return repr(self.model._model.name)


def _refuse_gradients() -> NoReturn:
    raise RuntimeError(
        "HMAX has no gradients, so nothing before it could learn; detach its input, or call it "
        "under torch.no_grad()"
    )


def _refuse_tracing() -> NoReturn:
    raise RuntimeError("HMAX cannot be traced, scripted or exported: it computes outside PyTorch")


def _check(images: Any) -> None:
    is_stand_in = isinstance(images, torch.fx.Proxy | torch._subclasses.FakeTensor)
    if is_stand_in or torch.jit.is_tracing():
        _refuse_tracing()
    if not isinstance(images, torch.Tensor):
        raise TypeError(f"HMAX takes a tensor, not {type(images).__name__}; hmax.Model takes more")
    has_tangent = torch.autograd.forward_ad.unpack_dual(images).tangent is not None
    if has_tangent or (images.requires_grad and torch.is_grad_enabled()):
        _refuse_gradients()
    if images.ndim != 4 or images.shape[1] not in (1, 3):
        raise UsageError(f"HMAX takes images of [N, 1 or 3, H, W], not {list(images.shape)}")


def _has_hooks(stage: Stage) -> bool:
    return bool(stage._forward_hooks or stage._forward_pre_hooks)


def _like(images: torch.Tensor, array: Any) -> torch.Tensor:
    dtype = images.dtype if images.is_floating_point() else torch.float32
    return torch.from_numpy(array).to(images.device, dtype)


def _to_numpy(item: Any) -> Any:
    return [*map(_to_numpy, item)] if isinstance(item, list) else item.cpu().numpy()

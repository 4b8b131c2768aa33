"""Arrays, tensors and Pillow images as stacks: arrays of four axes, the first for the images."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._errors import ImageError, warn

Stack: TypeAlias = NDArray[Any]

# The most that is copied at a time, of an array that cannot be used where it lies.
PIECE_BYTES = 32 << 20
RULE = "with 1, 3 or 4 channels and sides of at least 8"


def name_of(number: int) -> str:
    """As the extension names an image that has no file."""
    return f"{_native.ARRAY_PREFIX}{number}"


def is_pillow_image(item: object) -> bool:
    pillow = sys.modules.get("PIL.Image")
    return pillow is not None and isinstance(item, pillow.Image)


def is_pixels(item: Any) -> bool:
    return is_pillow_image(item) or len(getattr(item, "shape", ())) >= 2


def _from_pillow(image: Any) -> NDArray[Any]:
    """As its file would be read."""
    from PIL import ImageOps

    orientation_tag = 0x0112
    if image.getexif().get(orientation_tag, 1) != 1:
        image = ImageOps.exif_transpose(image)
    if image.mode == "F" or image.mode.startswith("I"):
        return np.asarray(image)
    if "transparency" in image.info or image.mode in ("LA", "La", "PA", "RGBa", "P"):
        image = image.convert("RGBA")
    elif image.mode not in ("L", "RGB", "RGBA"):
        image = image.convert("RGB")
    return np.asarray(image)


def _from_tensor(tensor: Any) -> NDArray[Any]:
    torch = sys.modules.get("torch")
    if torch is not None and isinstance(tensor, torch.Tensor):
        tensor = tensor.detach().cpu()
        if tensor.dtype in (torch.bfloat16, torch.bool):  # Not every NumPy takes these.
            tensor = tensor.float()
    return np.from_dlpack(tensor)


def _to_numpy(pixels: Any, name: str) -> NDArray[Any]:
    if is_pillow_image(pixels):
        array = _from_pillow(pixels)
    elif isinstance(pixels, np.ndarray) and np.any(getattr(pixels, "mask", False)):
        raise ImageError(f"{name}: some of its pixels are masked; fill them first")
    elif hasattr(pixels, "__dlpack__") and not isinstance(pixels, np.ndarray):
        array = _from_tensor(pixels)
    else:
        array = np.asarray(pixels)
    if array.dtype.kind not in "uifb" or array.dtype.itemsize > 8:
        raise ImageError(f"{name}: pixels are integers or floats, not {array.dtype}")
    return array


def _as_stack(array: NDArray[Any], image_axis: int | None, channel_axis: int | None) -> Stack:
    array = array[None] if image_axis is None else np.moveaxis(array, image_axis, 0)
    return array[..., None] if channel_axis is None else array


def packed(stack: Stack) -> Stack:
    """The stack itself if the engine can read it where it lies, and else a copy."""
    for view in (stack, np.moveaxis(stack, 1, 3)):  # PyTorch's channels_last, or a permuted array.
        is_same_images = view is stack or stack.shape[1] <= 4
        if is_same_images and view.flags.c_contiguous and view.dtype.isnative:
            return view
    return np.ascontiguousarray(stack, stack.dtype.newbyteorder("="))


def stack_of_item(item: Any, number: int) -> Stack:
    """For one item of an iterable: an image, or with four axes a batch of them."""
    name = name_of(number)
    array = _to_numpy(item, name)
    shape = list(array.shape)
    batch = array if array.ndim == 4 else array[None]
    axes = _native.image_axes(batch.shape) if array.ndim >= 2 else None
    if axes is None or axes[0] != 0:
        raise ImageError(
            f"{name}: its shape is {shape}, but an item is an image of [H, W], [H, W, C] or "
            f"[C, H, W], or a batch of [N, H, W, C] or [N, C, H, W], {RULE}"
        )
    if array.ndim == 3 and shape[0] == 4 and number == 0:
        warn(
            f"{name}: its shape of {shape} is taken for one image with alpha; if it is a batch, "
            "give it a fourth axis"
        )
    return _as_stack(batch, *axes)


class WholeArray:
    """An array of a stack's shapes. It may be on a disk or a GPU, and is then fetched in pieces."""

    def __init__(self, pixels: Any) -> None:
        shape = [int(side) for side in pixels.shape]
        axes = _native.image_axes(shape)
        if axes is None:
            raise ImageError(
                f"the array's shape is {shape}, but images are [H, W], [N, H, W], [N, H, W, C] or "
                f"[N, C, H, W], {RULE}"
            )
        if len(shape) > 2 and (doubt := _native.doubt_about_axes(shape)):
            warn(f"the array: {doubt}")
        self._pixels, self._axes = pixels, axes
        self.count = 1 if axes[0] is None else shape[axes[0]]

    def stacks(self) -> Iterator[Stack]:
        pixels = self._pixels
        is_elsewhere = getattr(pixels, "is_cuda", not hasattr(pixels, "__dlpack__"))
        if not is_elsewhere or self._axes[0] != 0 or not hasattr(pixels, "__getitem__"):
            pixels = _as_stack(_to_numpy(pixels, "the array"), *self._axes)
            if np.may_share_memory(packed(pixels[:2]), pixels):
                yield packed(pixels)
                return
        step = max(1, PIECE_BYTES // (4 * int(np.prod(pixels.shape[1:]))))
        for first in range(0, self.count, step):
            piece = _to_numpy(pixels[first : first + step], "the array")
            yield packed(piece if piece.ndim == 4 else piece[..., None])

"""Arrays, tensors and Pillow images as stacks: arrays of four axes, the first for the images."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._errors import ImageError, UsageError

Stack: TypeAlias = NDArray[Any]

# The most that is copied at a time, of an array that cannot be used where it lies.
PIECE_BYTES = 32 << 20
DLPACK_CPU = 1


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


def _is_in_memory(pixels: Any) -> bool:
    """And not on a GPU or a disk."""
    return hasattr(pixels, "__dlpack__") and pixels.__dlpack_device__()[0] == DLPACK_CPU


def _from_tensor(tensor: Any) -> NDArray[Any]:
    torch = sys.modules.get("torch")
    if torch is not None and isinstance(tensor, torch.Tensor):
        tensor = tensor.detach().cpu()
        if tensor.dtype in (torch.bfloat16, torch.bool):  # Not every NumPy takes these.
            tensor = tensor.float()
    if _is_in_memory(tensor):
        return np.from_dlpack(tensor)
    if hasattr(tensor, "__array__"):  # CuPy insists on being asked for the copy.
        return np.asarray(tensor.get() if hasattr(tensor, "get") else tensor)
    return np.from_dlpack(tensor, device="cpu")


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


def _axes_of(shape: Sequence[int], given: str | None, name: str) -> str:
    try:
        return _native.find_axes([*map(int, shape)], given or "")
    except (ImageError, UsageError) as error:
        raise type(error)(f"{name}: {error}") from None


def _as_stack(array: NDArray[Any], axes: str) -> Stack:
    """A view of [N, H, W, C]."""
    missing = "".join(axis for axis in "NC" if axis not in axes)
    return array[(..., *[None] * len(missing))].transpose([*map((axes + missing).index, "NHWC")])


def packed(stack: Stack) -> Stack:
    """The stack itself if the engine can read it where it lies, and else a copy."""
    for view in (stack, np.moveaxis(stack, 3, 1)):
        if view.flags.c_contiguous and view.dtype.isnative:
            return view
    planar = stack.strides[3] > stack.strides[2]
    source = np.moveaxis(stack, 3, 1) if planar else stack
    return np.ascontiguousarray(source, stack.dtype.newbyteorder("="))


def stack_of_item(item: Any, number: int, given: str | None) -> Stack:
    """For one item of an iterable: an image, or with four axes a batch of them."""
    name = name_of(number)
    array = _to_numpy(item, name)
    shape = list(array.shape)
    if is_pillow_image(item):
        given = None
    if given is None and array.ndim == 3 and shape[0] == 3:
        given = "CHW"
    axes = _axes_of(shape, given, name)
    if given is None and array.ndim == 3 and "N" in axes and shape[0] > 1:
        raise UsageError(
            f'{name}: its shape is {shape}; give axes="{axes}" if it is a batch of grey images, '
            'or axes="CHW" if it is one image'
        )
    return _as_stack(array, axes)


class WholeArray:
    """An array of a stack's shapes. It may be on a disk or a GPU, and is then fetched in pieces."""

    def __init__(self, pixels: Any, axes: str | None) -> None:
        self._pixels, self._axes = pixels, _axes_of(pixels.shape, axes, "the array")
        self.count = int(pixels.shape[self._axes.index("N")]) if "N" in self._axes else 1

    def stacks(self) -> Iterator[Stack]:
        pixels, axes = self._pixels, self._axes
        if _is_in_memory(pixels) or axes[0] != "N" or not hasattr(pixels, "__getitem__"):
            pixels, axes = _as_stack(_to_numpy(pixels, "the array"), axes), "NHWC"
            if np.may_share_memory(packed(pixels[:2]), pixels):
                yield packed(pixels)
                return
        step = max(1, PIECE_BYTES // (4 * int(np.prod(pixels.shape[1:]))))
        for first in range(0, self.count, step):
            yield packed(_as_stack(_to_numpy(pixels[first : first + step], "the array"), axes))

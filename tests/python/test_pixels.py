"""Arrays, tensors, Pillow images and generators give the bits that their files give."""

import tracemalloc
import weakref
from pathlib import Path

import h5py
import hmax
import numpy as np
import pytest
from conftest import SAMPLES, assert_same_bits, cli, crops, extracted, python_with, run_python
from PIL import Image
from stimuli import save_folder

RGB = crops(5)
GREY = RGB[..., 1].copy()
NOISE = np.random.default_rng(1).random(RGB.shape)
STACKS = {
    "grey bytes": GREY,
    "one channel first": GREY[:, None],
    "channels last": RGB,
    "channels first": RGB.transpose(0, 3, 1, 2).copy(),
    "channels first by strides": RGB.transpose(0, 3, 1, 2),
    "images last": RGB.transpose(1, 2, 3, 0).copy(),
    "alpha": np.concatenate([RGB, GREY[..., None]], 3),
    "Fortran order": np.asfortranarray(RGB),
    "reversed and thinned": RGB[::-2, :, ::-1],
    "repeated by strides": np.broadcast_to(GREY[0], GREY.shape),
    "one colour image": RGB[0],
    "uint16": (NOISE * 65535).astype(np.uint16),
    "big-endian": (NOISE * 65535).astype(">u2"),
    "int16": (NOISE * 32767).astype(np.int16),
    "float16": NOISE.astype(np.float16),
    "float32": NOISE[..., 0].astype(np.float32),
    "float64": NOISE,
    "bool": GREY > 100,
}


@pytest.mark.parametrize("colour", ["grey", "rgb"])
@pytest.mark.parametrize("name", STACKS)
def test_an_array_is_read_as_its_npy_file_is(name, colour):
    np.save("stack.npy", STACKS[name])
    Path("m.json").write_text(
        '{"version": 1, "stages": [{"name": "c0", "type": "pyramid", "scales": 2}]}'
    )
    cli(f"extract stack.npy --model m.json --set input.colour={colour} -o cli.npz")
    model = hmax.Model("m.json", settings={"input.colour": colour})
    assert_same_bits(model(STACKS[name]), np.load("cli.npz")["c0"])


@pytest.mark.parametrize("preset", hmax.presets())
def test_every_preset_gives_the_bits_of_the_program(preset):
    photo = SAMPLES / "cat.jpg"
    cli(f"extract {photo} --model {preset} -o cli.npz")
    stored = np.load("cli.npz")
    last = stored["c2" if "c2" in stored else "features"]
    assert_same_bits(hmax.Model(preset)(Image.open(photo)), last)


class OnlyDlpack:
    def __init__(self, array):
        self.shape = array.shape
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


def test_every_way_to_hold_the_same_pictures(small):
    save_folder("photos", RGB)
    wanted = extracted("photos")["c2"]
    np.save("stack.npy", RGB)
    with h5py.File("stack.h5", "w") as file:
        for images in [
            list(RGB),
            iter(RGB),
            RGB / 255,
            (image.transpose(2, 0, 1).astype(np.float32) / 255 for image in RGB),
            [RGB[:3], RGB[3], Image.fromarray(RGB[4])],
            OnlyDlpack(RGB),
            np.load("stack.npy", mmap_mode="r"),
            file.create_dataset("images", data=RGB),
        ]:
            assert_same_bits(small(images), wanted)
    assert_same_bits(small(RGB.astype(float), range=(0, 255)), wanted)
    assert_same_bits(small(RGB.astype(int), range=(0, 255)), wanted)
    assert_same_bits(small(GREY[1]), small(GREY)[1:2])


def test_torch_tensors_datasets_and_loaders(small):
    np.save("stack.npy", RGB)
    extracted("stack.npy")
    script = """
import hmax, numpy as np, torch
from torch.utils.data import DataLoader, TensorDataset
model, wanted = hmax.Model("small.json"), np.load("cli.npz")["c2"]
levels = torch.from_numpy(np.load("stack.npy")).permute(0, 3, 1, 2)
floats = (levels / 255).contiguous()
for images in levels, floats, floats.clone().requires_grad_(), list(floats):
    assert np.array_equal(model(images), wanted)
assert np.array_equal(model(levels.bfloat16(), range=(0, 255)), wanted)
dataset = TensorDataset(floats, torch.arange(5) % 2)
for images in dataset, DataLoader(dataset, batch_size=3):
    features = model.extract(images)
    assert np.array_equal(features["c2"], wanted) and list(features.labels) == list("01010")

class Features(torch.utils.data.Dataset):
    def __len__(self): return 5
    def __getitem__(self, i): return model(floats[i][None])[0]
assert np.array_equal(torch.cat(list(DataLoader(Features(), 2, num_workers=2))), wanted)
"""
    run_python(script, python_with("torch"))


@pytest.mark.parametrize(
    "mode", ["1", "L", "LA", "P", "P with a clear colour", "RGBA", "I;16", "F"]
)
def test_a_pillow_image_is_read_as_its_file_is(small, mode):
    image = Image.fromarray(STACKS["alpha"][0])
    image = {
        "I;16": Image.fromarray(STACKS["uint16"][0, ..., 0]),
        "F": Image.fromarray(STACKS["float32"][0]),
    }.get(mode) or (image if "A" in mode else image.convert("RGB")).convert(mode.split()[0])
    name = "x.tif" if mode == "F" else "x.png"
    image.save(name, **({"transparency": image.getpixel((9, 9))} if "clear" in mode else {}))
    assert_same_bits(small(Image.open(name), "c0"), extracted(f"{name} --layers c0")["c0"])


def test_a_pillow_image_is_turned_upright(small):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(RGB[0]).save("x.jpg", exif=exif)
    assert_same_bits(small(Image.open("x.jpg"), "c0"), extracted("x.jpg --layers c0")["c0"])


def test_images_of_mixed_sizes(small):
    images = [RGB[0], RGB[1, :32], GREY[2, :, :36]]
    save_folder("photos", images)
    assert_same_bits(small(images), extracted("photos")["c2"])
    many = [RGB[0]] * (hmax._inputs.BATCH_IMAGES + 1) + images
    with pytest.raises(
        hmax.UsageError, match=rf'#0 \(48x40\) and array#{len(many) - 2} \(48x32\).*resize="WxH"'
    ):
        small(iter(many), "c1")


def test_a_contiguous_array_is_not_copied(small):
    for images in (np.zeros((400, 64, 64), np.uint8), np.zeros((100, 3, 64, 64), np.float32)):
        tracemalloc.start()
        small(images)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < images.nbytes / 8


def test_a_generator_is_streamed_and_may_reuse_its_buffer(small, monkeypatch):
    monkeypatch.setattr(hmax._inputs, "BATCH_IMAGES", 4)
    images, alive = crops(40), weakref.WeakValueDictionary()
    borrow = hmax._native.borrow_stacks

    def watched(stacks, first):
        alive.update(enumerate(stacks, first))
        return borrow(stacks, first)

    def frames():
        buffer = np.empty_like(images[0])
        for image in images:
            assert len(alive) <= 12
            buffer[:] = image
            yield buffer

    wanted = small(images)
    monkeypatch.setattr(hmax._native, "borrow_stacks", watched)
    features = small.extract(frames(), labels=range(40))
    assert_same_bits(features["c2"], wanted)
    assert list(features.paths) == [f"array#{label}" for label in features.labels]


def test_items_may_bring_their_labels(small):
    items = [(RGB[:3], "cat"), (RGB[3], 7), (RGB[:2], np.array([1.0, np.nan]))]
    assert list(small.extract(items).labels) == ["cat", "cat", "cat", "7", "1", ""]


def test_a_table_never_takes_the_number_of_an_array_for_a_files_name(small):
    Path("named.csv").write_text("file,label\n" + "".join(f"0{i + 1}.png,{i}\n" for i in range(5)))
    with pytest.raises(hmax.UsageError, match="may name others"):
        small.extract(RGB, labels="named.csv")
    Path("in_order.csv").write_text("label\n" + "\n".join("abcde"))
    assert list(small.extract(iter(RGB), labels="in_order.csv").labels) == list("abcde")


def test_an_error_in_a_generator_is_passed_on(small):
    def frames():
        yield from [RGB[0]] * (hmax._inputs.BATCH_IMAGES + 1)
        raise OSError("the camera is gone")

    with pytest.raises(OSError, match="camera"):
        small(frames())
    assert len(small(RGB)) == 5


def test_a_shape_with_two_readings_needs_its_axes(small):
    square, rgba = GREY[:, :, :40].repeat(2, 0), np.dstack([RGB[0], GREY[0]])
    for images, axes, meant in [
        (GREY[:3], "NHW", list(GREY[:3])),
        (RGB[0].transpose(2, 0, 1), "CHW", RGB[0]),
        (square.transpose(1, 2, 0), "HWN", square),
        ([GREY[:4]], "NHW", GREY[:4]),
        ([rgba.transpose(2, 0, 1)], "CHW", rgba),
    ]:
        with pytest.raises(hmax.UsageError, match=f'axes="{axes}"'):
            small(images)
        assert_same_bits(small(images, axes=axes), small(meant))


def test_a_scale_that_the_model_divides_out_draws_no_warning(small):
    assert_same_bits(small(RGB.astype(float)), small(RGB))


class OnAnotherDevice:
    def __init__(self, array):
        self.array, self.shape = array, array.shape

    def __dlpack_device__(self):
        return (2, 0)

    def __dlpack__(self, **options):
        raise BufferError("not in the host's memory")

    def __array__(self, *arguments):
        raise TypeError("use .get()")

    def __getitem__(self, index):
        return OnAnotherDevice(self.array[index])

    def get(self):
        return self.array


def test_a_tensor_on_another_device_is_fetched(small):
    assert_same_bits(small(OnAnotherDevice(RGB)), small(RGB))


@pytest.mark.parametrize(
    ("images", "named"),
    [
        (np.zeros((5, 40, 48, 5)), r"shape is \[5, 40, 48, 5\]"),
        (NOISE[0] * 2 - 1, r"array#0: .* run from -.* range=\(-1, 1\)"),
        (np.zeros((0, 40, 48)), r"shape is \[0, 40, 48\]"),
        (np.zeros((2, 2, 40, 48, 3)), r"shape is \[2, 2, 40, 48, 3\]"),
        (np.zeros(50), "array#0: .* not float64"),
        ([RGB[0], GREY[:, :5]], r"array#1: its shape is \[5, 5, 48\]"),
        ([RGB[0], None], "array#1: .* not NoneType"),
        ([RGB[0], "cat.jpg"], "array#1: .* not str"),
        ([RGB[0], GREY[0, :9, :9]], "array#1: .*9x9"),
        (RGB.astype(np.int64), r"array#0: .* no agreed white; give range=\(LOW, HIGH\)"),
        (NOISE.astype(complex), "not complex128"),
        (np.ma.masked_less(NOISE, 0.1), "masked"),
        ([NOISE[0], NOISE[1] * np.nan], "array#1: a pixel is NaN"),
    ],
)
def test_pixels_that_cannot_be_used_are_named(small, images, named):
    with pytest.raises(hmax.ImageError, match=named):
        small.extract(images)

"""A frame is what a player shows: colours against the standards' formulas, alpha, and sizes."""

import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from stimuli import HEIGHT, WIDTH, ffmpeg, moving_scene, pictures, pixel_model, read, save_video

# The weights of red and blue in luma.
MATRICES = {"smpte170m": (0.299, 0.114), "bt709": (0.2126, 0.0722), "bt2020nc": (0.2627, 0.0593)}
RGB = np.random.default_rng(0).random((2, HEIGHT, WIDTH, 3))
RGB[:, 0, :2] = [[0], [1]]


def save_raw(name, samples, layout, options):
    source = f"-f rawvideo -pix_fmt {layout} -s {WIDTH}x{HEIGHT} -i -"
    ffmpeg(*source.split(), *options.split(), name, data=samples.tobytes())


def intensities(found):
    return found["c0"].reshape(-1, 3, HEIGHT, WIDTH).transpose(0, 2, 3, 1)


@pytest.mark.parametrize("bits", [8, 10])
@pytest.mark.parametrize("span", ["tv", "pc"])
@pytest.mark.parametrize("matrix", MATRICES)
def test_colours_follow_the_stated_matrix_range_and_bits(hmax, matrix, span, bits):
    red, blue = MATRICES[matrix]
    y = RGB @ [red, 1 - red - blue, blue]
    cb, cr = (RGB[..., 2] - y) / (2 - 2 * blue), (RGB[..., 0] - y) / (2 - 2 * red)
    step, top = 1 << (bits - 8), (1 << bits) - 1
    black, luma, chroma = (16 * step, 219 * step, 224 * step) if span == "tv" else (0, top, top)
    planes = np.stack([black + luma * y, 128 * step + chroma * cb, 128 * step + chroma * cr], 1)
    stored = np.rint(planes).clip(0, top).astype("u1" if bits == 8 else "<u2")
    tags = f"-vf setparams=range={span}:colorspace={matrix}"
    tags += f" -colorspace {matrix} -color_range {span}"
    save_raw("x.mkv", stored, "yuv444p" if bits == 8 else "yuv444p10le", f"{tags} -c:v ffv1")
    found = read(hmax, "x.mkv")
    # Half a step of luma and of chroma, times the matrix, and half one of the result.
    np.testing.assert_allclose(intensities(found), RGB, atol=2.2 / top, rtol=0)
    assert abs((intensities(found) - RGB).mean()) < 0.2 / top and "warning" not in found["stderr"]


@pytest.mark.parametrize(
    ("name", "layout", "channels", "options"),
    [
        ("x.mov", "rgba", 4, "-c:v png"),
        ("x.mkv", "rgba", 4, "-c:v ffv1"),
        ("x.mkv", "gray", None, "-c:v ffv1"),
        ("x.mkv", "gray16le", None, "-c:v ffv1"),
        ("x.mkv", "rgb48le", 3, "-c:v ffv1"),
    ],
)
def test_alpha_grey_and_depth_give_the_bits_of_a_stack(hmax, name, layout, channels, options):
    frames = pictures(2, channels)
    if layout.endswith("le"):
        frames = frames.astype("<u2") * 256 + pictures(2, channels, seed=1)
    np.save("x.npy", frames)
    save_raw(name, frames, layout, options)
    np.testing.assert_array_equal(*np.split(read(hmax, name, "x.npy")["c0"], 2))


def test_webm_keeps_its_transparency(hmax):
    frames = np.full((2, HEIGHT, WIDTH, 4), 255, np.uint8)
    frames[:, :, : WIDTH // 2, 3] = 0
    save_raw("x.webm", frames, "rgba", "-c:v libvpx-vp9 -lossless 1 -pix_fmt yuva420p")
    shown = intensities(read(hmax, "x.webm"))
    np.testing.assert_allclose(shown, 0.5 + frames[..., 3:].repeat(3, -1) / 510, atol=0.005)


@pytest.mark.parametrize("curve", ["smpte2084", "arib-std-b67"])
def test_hdr_is_refused_unless_its_samples_are_wanted(hmax, curve):
    options = f"-vf setparams=color_trc={curve} -color_trc {curve} -c:v ffv1 -pix_fmt yuv444p10le"
    save_video("x.mkv", pictures(2), options)
    message = hmax("extract", "x.mkv", *pixel_model(), "-o", "f.npz", code=1).stderr
    assert "HDR" in message and "--range 0,1023" in message
    np.testing.assert_allclose(
        read(hmax, "x.mkv", "--range", "0,1023")["levels"], pictures(2), atol=1
    )


def test_pixels_become_square(hmax):
    frames = moving_scene(2)
    save_video("x.mkv", frames, "-vf setsar=2 -c:v ffv1")
    wide = [Image.fromarray(frame).resize((2 * WIDTH, HEIGHT)) for frame in frames]
    assert np.abs(read(hmax, "x.mkv")["levels"] - np.stack(wide)).mean() < 1.5


def test_size_and_format_may_change_midway(hmax):
    frames = moving_scene(9)
    x264 = "-c:v libx264 -crf 1 -bf 0 -pix_fmt"
    save_video("0.h264", frames[:3], f"{x264} yuv420p")
    save_video("1.h264", frames[3:6].repeat(2, 1).repeat(2, 2), f"{x264} yuv444p")
    save_video("2.h264", frames[6:, :, :HEIGHT], f"{x264} yuv444p")
    Path("x.h264").write_bytes(b"".join(Path(f"{i}.h264").read_bytes() for i in range(3)))
    found = read(hmax, "x.h264", "--resize", "16x16")
    np.save("x.npy", frames[:6])
    np.save("square.npy", frames[6:, :, :HEIGHT])
    wanted = read(hmax, "x.npy", "square.npy", "--resize", "16x16")
    assert np.abs(found["levels"] - wanted["levels"]).mean((1, 2, 3)).max() < 5
    assert json.loads(hmax("info", "x.h264", "--json").stdout)["images"] == 9

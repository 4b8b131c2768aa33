"""The still formats that OpenCV alone reads, and PAM."""

import struct
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from stimuli import HEIGHT, WIDTH, cut, ffmpeg, pictures, pixel_model, read, save_folder


def pam(image, kind, maximum=255):
    header = f"P7\nWIDTH {WIDTH}\nHEIGHT {HEIGHT}\nDEPTH {image.size // WIDTH // HEIGHT}\n"
    return f"{header}MAXVAL {maximum}\nTUPLTYPE {kind}\nENDHDR\n".encode() + image.tobytes()


def exr(planes):
    """Uncompressed, from {channel: floats}."""

    def attribute(name, kind, value):
        return f"{name}\0{kind}\0".encode() + struct.pack("<i", len(value)) + value

    names = sorted(planes)
    box = struct.pack("<4i", 0, 0, WIDTH - 1, HEIGHT - 1)
    channels = b"".join(f"{name}\0".encode() + struct.pack("<4i", 2, 0, 1, 1) for name in names)
    header = b"v/1\1\2\0\0\0" + attribute("channels", "chlist", channels + b"\0")
    header += attribute("compression", "compression", b"\0")
    header += attribute("dataWindow", "box2i", box) + attribute("displayWindow", "box2i", box)
    header += attribute("lineOrder", "lineOrder", b"\0") + b"\0"
    rows = [
        b"".join(planes[name][y].astype("<f4").tobytes() for name in names) for y in range(HEIGHT)
    ]
    rows = [struct.pack("<2i", y, len(row)) + row for y, row in enumerate(rows)]
    offsets = len(header) + 8 * HEIGHT + len(rows[0]) * np.arange(HEIGHT)
    return header + offsets.astype("<u8").tobytes() + b"".join(rows)


def test_lossless_colour_formats_give_the_bits_of_png(hmax):
    image = pictures(1)[0]
    save_folder("in", [image])
    Path("in/x.exr").write_bytes(exr(dict(zip("RGB", image.transpose(2, 0, 1) / 255, strict=True))))
    Path("in/x.pam").write_bytes(pam(image, "RGB"))
    Path("in/x.pfm").write_bytes(b"PF\n48 32\n-1.0\n" + (image[::-1] / 255).astype("<f4").tobytes())
    sun = struct.pack(">8I", 0x59A66A95, WIDTH, HEIGHT, 24, image.size, 1, 0, 0)
    Path("in/x.ras").write_bytes(sun + image[..., ::-1].tobytes())
    found = read(hmax, "in")
    assert len(found["paths"]) == 5 and len(found["stderr"].splitlines()) == 2
    np.testing.assert_array_equal(found["c0"], found["c0"][[0] * 5])


def test_alpha_is_straight_but_in_openexr(hmax):
    image = pictures(1, 4)[0]
    save_folder("in", [image])
    Path("in/x.pam").write_bytes(pam(image, "RGB_ALPHA"))
    *colours, alpha = image.transpose(2, 0, 1) / 255
    Path("in/x.exr").write_bytes(exr(dict(zip("RGBA", [*(colours * alpha), alpha], strict=True))))
    rows = read(hmax, "in")["c0"]
    np.testing.assert_allclose(rows, rows[[0] * 3], atol=1e-6)


@pytest.fixture
def jpeg_2000(hmax):
    Image.fromarray(pictures(1)[0]).save("probe.jp2")
    result = hmax("layers", "probe.jp2", *pixel_model(), "-o", "probe.png", code=None)
    if "codec is disabled" in result.stderr:
        pytest.skip("this OpenCV, like conda-forge's, has JPEG 2000 turned off")


@pytest.mark.parametrize(("name", "channels"), [("x.jp2", 3), ("x.j2k", 3), ("x.jp2", 4)])
def test_jpeg_2000_gives_the_bits_of_png_unless_it_is_refused(hmax, jpeg_2000, name, channels):
    image = pictures(1, channels)[0]
    save_folder("in", [image])
    Image.fromarray(image).save(f"in/{name}")
    found = read(hmax, "in")
    assert len(found["stderr"].splitlines()) == 2
    np.testing.assert_array_equal(found["c0"], found["c0"][[0, 0]])
    cut(f"in/{name}", 2000)
    Image.fromarray(image[:4]).save(f"in/tiny{name}")
    refused = read(hmax, "in", code=3)["refused"]
    assert "cut" in refused[f"in/{name}"] and "too small" in refused[f"in/tiny{name}"]


def test_samples_of_twelve_bits_are_scaled_by_their_own_maximum(hmax, jpeg_2000):
    samples = pictures(1, None)[0].astype(np.uint16) * 16 + 7
    Path("x.pam").write_bytes(pam(samples.astype(">u2"), "GRAYSCALE", 4095))
    source = "-f rawvideo -pix_fmt gray12le -s 48x32 -i - -c:v libopenjpeg x.jp2"
    if b"libopenjpeg" not in ffmpeg("-encoders"):
        pytest.skip("this ffmpeg cannot write 12 bits")
    ffmpeg(*source.split(), data=samples.astype("<u2").tobytes())
    rows = read(hmax, "x.pam", "x.jp2")["c0"]
    np.testing.assert_allclose(rows, np.tile(samples.ravel() / 4095, (2, 3)), atol=1e-6)


def test_radiance(hmax):
    image = pictures(1)[0] | 0x80
    rgbe = np.dstack([image, np.full((HEIGHT, WIDTH), 128, np.uint8)])
    Path("x.hdr").write_bytes(
        b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 32 +X 48\n" + rgbe.tobytes()
    )
    np.testing.assert_array_equal(
        read(hmax, "x.hdr")["c0"][0], image.transpose(2, 0, 1).ravel() / 256
    )
    assert "48x32" in hmax("info", "x.hdr").stdout


def test_dicom_never_reaches_the_reader_that_would_abort(hmax):
    save_folder("in", pictures(1))
    Path("in/x.dcm").write_bytes(bytes(128) + b"DICM" + struct.pack("<2H2sH", 2, 0, b"UL", 4))
    assert len(read(hmax, "in")["paths"]) == 1
    assert "in/x.dcm" in read(hmax, "in", "in/x.dcm", code=3)["refused"]


def test_limits_are_judged_from_the_header_and_damage_is_refused(hmax):
    image = pictures(1)[0]
    save_folder("in", [image])
    Path("in/tiny.pfm").write_bytes(b"Pf\n48 4\n-1.0\n" + bytes(48 * 4 * 4))
    Path("in/cut.exr").write_bytes(exr({"Y": image[..., 0] / 255})[:3000])
    Path("in/huge.pfm").write_bytes(b"Pf\n20000 20000\n-1.0\n" + bytes(64))
    sun = struct.pack(">8I", 0x59A66A95, WIDTH, HEIGHT, 8, WIDTH * HEIGHT, 1, 0, 0)
    Path("in/grey.ras").write_bytes(sun + image[..., 0].tobytes())
    causes = {"tiny.pfm": "too small", "cut.exr": "cut", "huge.pfm": "too large"}
    refused = read(hmax, "in", code=3)["refused"]
    for name, cause in (causes | {"grey.ras": "palette"}).items():
        assert cause in refused[f"in/{name}"]

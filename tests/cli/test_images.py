"""The pixels that the program reads from image files."""

import csv
import io
import itertools
import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from conftest import FOR_WINDOWS
from image_writers import bit_field_bmp, bmp, run_length_bmp, stored_for, tiff
from PIL import Image

CORPUS = Path(__file__).parents[1] / "data" / "inputs.tar.gz"
PIXELS_MODEL = {
    "version": 1,
    "input": {"resize": "none"},
    "stages": [{"name": "c0", "type": "pyramid", "scales": 1}],
}
WEIGHTS = np.array([0.298936, 0.587043, 0.114021])
BACKGROUND = 0.3
SHAPE = (19, 26)


def noise(channels, top=255, seed=0):
    values = np.random.default_rng(seed).integers(0, top + 1, (*SHAPE, channels))
    return values.astype(np.uint8 if top < 256 else np.uint16)


def grey(samples, top=255):
    """What docs/images.md promises for grey or RGB samples, with or without alpha."""
    values = np.atleast_3d(samples) / top
    channels = values.shape[2]
    level = values[..., :3] @ WEIGHTS if channels >= 3 else values[..., 0]
    alpha = values[..., -1] if channels % 2 == 0 else np.ones(SHAPE)
    if np.all(alpha == 1) and np.allclose(values * 255, np.round(values * 255), 0, 1e-4):
        return np.floor(level * 255 + 0.5) / 255
    return level * alpha + BACKGROUND * (1 - alpha)


def picture(samples, mode=None):
    return Image.fromarray(samples.squeeze(), mode)


def saved(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def by_pillow(file):
    return grey(np.array(Image.open(io.BytesIO(file)).convert("RGBA")))


def failures(output):
    path = Path(f"{output}.failures.tsv")
    lines = path.read_text().splitlines() if path.exists() else []
    return dict(line.split("\t")[:2] for line in lines)


@pytest.fixture
def read(hmax):
    """From {name: bytes} to {name: pixels, or the cause of a refusal} and the messages."""

    def read_files(files):
        Path("pixels.json").write_text(json.dumps(PIXELS_MODEL))
        files = {"sound": saved(picture(noise(1)), "PNG"), **files}
        for name, content in files.items():
            Path(name).write_bytes(content)
        options = ["--model", "pixels.json", "--background", BACKGROUND, "--force", "--list", "-"]
        result = hmax("extract", *options, "-o", "x.npz", input="\n".join(files), code=None)
        assert result.returncode in (0, 3), result.stderr
        assert all(line.startswith("hmax: ") for line in result.stderr.splitlines()), result.stderr
        stored = np.load("x.npz")
        rows = dict(zip(stored["paths"], stored["c0"].reshape(-1, *SHAPE), strict=True))
        return rows | failures("x.npz"), result.stderr

    return read_files


def check(read, cases):
    """`cases` maps a name to a file and its pixels."""
    found, messages = read({name: file for name, (file, _) in cases.items()})
    wrong = {
        name: found[name] if isinstance(found[name], str) else abs(found[name] - expected).max()
        for name, (_, expected) in cases.items()
        if isinstance(found[name], str) or not np.allclose(found[name], expected, 0, 1e-6)
    }
    assert not wrong
    return messages


def test_every_file_of_the_corpus_gives_its_expected_result(hmax):
    subprocess.run(["tar", "xzf", CORPUS], check=True)
    with open("inputs/expected.tsv", encoding="utf-8") as file:
        cases = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    assert len(cases) == 106
    options = ["--model", "cbcl", "--layers", "c0,c1,c2"]
    result = hmax("extract", "inputs", *options, "-o", "x.npz", code=3)
    assert "2 hidden" in result.stderr and "3 files that are not images" in result.stderr
    stored, refused = dict(np.load("x.npz")), failures("x.npz")
    rows = {path: row for row, path in enumerate(stored["paths"])}

    def apart(layer, case):
        a, b = (stored[layer][rows["inputs/" + case[key]]] for key in ("file", "reference"))
        return np.linalg.norm(a - b) / np.linalg.norm(b)

    for case in cases:
        if FOR_WINDOWS and '"' in case["file"]:  # No name can have one there.
            continue
        path, expectation = "inputs/" + case["file"], case["expectation"]
        assert (path in refused) == (expectation == "refuse"), case
        assert (path in rows) == (expectation not in ("refuse", "skip")), case
        if expectation == "same":
            assert max(apart(layer, case) for layer in ("c0", "c1", "c2")) < 1e-4, case
        elif expectation == "close":
            assert max(apart(layer, case) for layer in ("c0", "c1", "c2")) < 0.06, case
        elif expectation == "differ":
            assert apart("c1", case) > 0.2, case
    assert all(np.isfinite(stored[layer]).all() for layer in ("c0", "c1", "c2"))


def test_orientation_and_transparency_combine_in_every_format(read):
    cases = {}
    for orientation, channels in itertools.product(range(1, 9), range(1, 5)):
        samples = noise(channels)
        image = picture(stored_for(samples, orientation))
        exif = Image.Exif()
        exif[274] = orientation
        name = f"{orientation}-{channels}"
        cases[name + ".png"] = saved(image, "PNG", exif=exif), grey(samples)
        lzw = saved(image, "TIFF", tiffinfo={274: orientation}, compression="tiff_lzw")
        cases[name + ".tif"] = lzw, grey(samples)
        cases[name + ".webp"] = saved(image, "WEBP", exif=exif, lossless=True), grey(samples)
        if channels % 2:
            plain = np.array(Image.open(io.BytesIO(saved(image, "JPEG"))))
            upright = stored_for(plain, {6: 8, 8: 6}.get(orientation, orientation))
            file = saved(image, "JPEG", exif=exif, progressive=orientation % 3 == 0)
            cases[name + ".jpg"] = file, grey(upright)
    check(read, cases)


def test_tiff_layouts_combine(read):
    cases = {}
    layouts = itertools.product((4, 8, 12, 16, 32), range(1, 5), (False, True), (False, True))
    for i, (bits, channels, planar, tiled) in enumerate(layouts):
        top = 1 if bits == 32 else 2**bits - 1
        samples = noise(channels, 999) / np.float32(999) if bits == 32 else noise(channels, top)
        samples = samples.astype(np.float32) if bits == 32 else samples
        orientation, order = i % 7 + 2, "<>"[i % 3 % 2]
        tags = {274: [orientation]} | ({338: [2]} if channels % 2 == 0 else {})
        name = f"{bits}-{channels}-{planar}-{tiled}"
        stored, layout = stored_for(samples, orientation), (bits, planar, tiled, order, tags)
        cases[name] = tiff(stored, 1 + (channels > 2), *layout), grey(samples, top)
        if channels <= 2:
            stored[..., 0] = top - stored[..., 0]
            cases[name + "-white"] = tiff(stored, 0, *layout), grey(samples, top)
    check(read, cases)


def test_tiff_colour_spaces_and_sample_types(read):
    rgba, palette, indices = noise(4), noise(3).reshape(-1, 3)[:16], noise(1, 15)
    premultiplied = rgba / 255
    premultiplied[..., :3] *= premultiplied[..., 3:]
    half, signed = (noise(1) / 200).astype(np.float16), noise(1, 32767).astype(np.int16) - 99
    cases = {
        "premultiplied": (tiff(premultiplied, 2, tags={338: [1]}), grey(rgba)),
        "untagged alpha": (tiff(rgba, 2), grey(rgba)),
        "padding": (tiff(rgba, 2, tags={338: [0]}), grey(rgba[..., :3])),
        "cmyk": (tiff(rgba, 5), grey((1 - rgba[..., :3] / 255) * (1 - rgba[..., 3:] / 255), 1)),
        "half": (tiff(half, 1), half[..., 0]),
        "signed": (tiff(signed, 1), signed[..., 0] / 32767),
    }
    for gain in (1, 256, 257):
        table = (palette.T.astype(int) * gain).ravel().tolist()
        cases[f"map{gain}"] = tiff(indices, 3, 4, tags={320: table}), grey(palette[indices[..., 0]])
    for mode, compression in [("1", "group4"), ("RGB", "jpeg"), ("YCbCr", "jpeg"), ("P", "raw")]:
        file = saved(picture(noise(3)).convert(mode), "TIFF", compression=compression)
        cases[mode] = file, by_pillow(file)
    check(read, cases)


def test_bmp_netpbm_and_gif_variants(read):
    cases = {}
    for widths in ([5, 6, 5], [4, 4, 4, 4], [8, 8, 8], [8, 8, 8, 8], [10, 10, 10, 2]):
        tops = 2 ** np.array(widths) - 1
        samples = noise(len(widths), 1023) & tops
        cases[f"bmp{widths}"] = bit_field_bmp(samples, widths), grey(samples, tops)
    palette, indices = noise(3).reshape(-1, 3)[:16], noise(1, 15)[..., 0]
    for bits in (4, 8):
        cases[f"runs{bits}"] = run_length_bmp(indices, bits, palette), grey(palette[indices])
    jumped = np.zeros(SHAPE, int)
    jumped[-3, 5:8] = 1, 2, 1
    codes = b"\0\2\5\2" + b"\3\x12" + b"\0\1"  # A jump, a run of three, and the end.
    table = np.pad(palette[:, ::-1], [(0, 0), (0, 1)]).tobytes()
    cases["jump"] = bmp(SHAPE, 4, 2, codes, palette=table), grey(palette[jumped])

    for top, (kind, channels) in itertools.product((1, 100, 255, 300, 65535), ((2, 1), (3, 3))):
        samples = noise(channels, top)
        header = f" # made by hand\r\n{SHAPE[1]}\t{SHAPE[0]}#size\n{top}\r\n"
        numbers = " # a remark\n".join(" ".join(map(str, row.ravel())) for row in samples)
        binary = samples.astype(">u2" if top > 255 else "u1").tobytes()
        cases[f"P{kind}-{top}"] = f"P{kind}{header}{numbers}".encode(), grey(samples, top)
        cases[f"P{kind + 3}-{top}"] = f"P{kind + 3}{header}".encode() + binary, grey(samples, top)
    ink = noise(1, 1)[..., 0]
    cases["P1"] = f"P1 26 19 {''.join(map(str, ink.ravel()))}".encode(), 1 - ink
    cases["P4"] = b"P4 26 19\n" + np.packbits(ink, axis=1).tobytes(), 1 - ink

    indexed = picture(noise(3)).quantize(20)
    for name, file in {
        "interlaced": saved(indexed, "GIF", interlace=True),
        "clear": saved(indexed, "GIF", interlace=False, transparency=3),
        "bitmap": saved(indexed.convert("1"), "BMP"),
        "lossy": saved(picture(noise(4)), "WEBP"),
        "uniform": saved(picture(noise(3, 0)), "WEBP", lossless=True),
    }.items():
        cases[name] = file, by_pillow(file)
    check(read, cases)


@pytest.mark.parametrize("kind", ["GIF", "PNG", "TIFF", "WEBP", "MPO"])
def test_only_the_first_frame_is_used_and_the_user_is_told(read, kind):
    first, second = picture(noise(3)), picture(noise(3, seed=1))
    options = {"lossless": True} if kind == "WEBP" else {}
    single = saved(first, kind, **options)
    several = saved(first, kind, save_all=True, append_images=[second], **options)
    if single == several:
        pytest.skip(f"this Pillow writes no {kind} of several frames")
    assert "only the first" in check(read, {"several": (several, by_pillow(single))})
    assert "only the first" not in check(read, {"single": (single, by_pillow(single))})


def test_a_file_cut_anywhere_is_refused_or_still_whole(read):
    image = picture(noise(3))
    files = {kind: saved(image, kind) for kind in "JPEG PNG TIFF GIF BMP WEBP PPM".split()}
    files["progressive"] = saved(image, "JPEG", progressive=True)
    files["lzw"] = saved(image, "TIFF", compression="tiff_lzw")
    files["runs"] = run_length_bmp(noise(1, 15)[..., 0], 8, noise(3)[0])
    cuts = {
        f"{kind} {size}": file[:size]
        for kind, file in files.items()
        for size in [*range(0, len(file), 13), *range(len(file) - 20, len(file))]
    }
    found, _ = read(files | cuts)
    for name in cuts:
        whole = found[name.split()[0]]
        assert isinstance(found[name], str) or np.array_equal(found[name], whole), name


def test_jpeg_is_judged_by_whether_data_was_lost(read, hmax, small):
    file = saved(picture(noise(3)), "JPEG")
    tables = file.index(b"\xff\xdb")
    harmless = {
        "bytes between segments": file[:tables] + b"some stray bytes" + file[tables:],
        "padded scan": file[:-2] + bytes(300) + file[-2:],
        "future version": file.replace(b"JFIF\0\1", b"JFIF\0\7"),
        "bad metadata": file[:2] + b"\xff\xe1\0\x10Exif\0\0II*\0\xff\xff\xff\xff" + file[2:],
    }
    check(read, {name: (content, by_pillow(file)) for name, content in harmless.items()})
    photo = (Path(__file__).parents[2] / "data" / "samples" / "cat.jpg").read_bytes()
    Path("lost.jpg").write_bytes(photo[:9000] + photo[9512:])
    Path("doubled.jpg").write_bytes(photo[:9512] + photo[9000:])
    result = hmax("extract", "sound", "lost.jpg", "doubled.jpg", *small, "-o", "y.npz", code=3)
    assert "Corrupt JPEG data" in failures("y.npz")["lost.jpg"]
    assert "doubled.jpg: it has stray bytes" in result.stderr  # As padding would.


def test_what_cannot_be_read_right_is_refused_with_its_cause(read):
    png = bytearray(saved(picture(noise(1)), "PNG"))
    png[100] ^= 1
    cases = {
        "PNG: ": bytes(png),
        "no agreed white": tiff(noise(1).astype(np.int32), 1),
        "NaN": tiff(np.full((*SHAPE, 1), np.inf, np.float32), 1),
        "above the maximum": b"P5 26 19 15\n" + noise(1).tobytes(),
        "convert it to PNG": b"\0\0\0\x18ftypheic" + bytes(40),
        "git lfs pull": b"version https://git-lfs.github.com/spec/v1\n",
    }
    found, _ = read({f"file{i}": file for i, file in enumerate(cases.values())})
    for i, cause in enumerate(cases):
        assert cause in found[f"file{i}"]


def test_a_huge_file_is_judged_by_its_header(hmax, small, draw):
    shutil.copy(draw("a.png"), "b.png")
    with open("b.png", "ab") as padded, open("c.pgm", "wb") as huge:
        padded.truncate(40 << 20)
        huge.write(b"P5 20000 20000 255\n")
        huge.truncate(40 << 20)
    hmax("extract", "a.png", "b.png", "c.pgm", *small, "-o", "x.npz", code=3)
    first, second = np.load("x.npz")["c2"]
    assert np.array_equal(first, second)
    assert "20000x20000 is too large" in failures("x.npz")["c.pgm"]

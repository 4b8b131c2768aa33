"""Tar and zip files, against the folders that they were made from."""

import io
import os
import shutil
import subprocess
import tarfile
import zipfile
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from stimuli import cut, flip_bytes, pictures, pixel_model, read, save_folder, save_video

NAMES = ["10.png", "2.png", "cats/b/1.png", "cats/bare", "cats-2/é 1.png", "dogs/02.png"]
NAMES += [f"dogs/{'long' * 30}.png", ".git/1.png", "dogs/._1.png", "__MACOSX/dogs/1.png"]


@pytest.fixture
def folder(hmax):
    save_folder("set", pictures(len(NAMES)), NAMES)
    Path("set/dogs/notes.txt").write_text("no picture")
    return read(hmax, "set")


def assert_like(found, folder, prefix):
    assert found["paths"] == [prefix + path.removeprefix("set/") for path in folder["paths"]]
    assert found["labels"] == folder["labels"]
    np.testing.assert_array_equal(found["c0"], folder["c0"])


def png(image):
    Image.fromarray(image).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def make(name, members):
    """`members` are pairs of a name and bytes."""
    if name.endswith(".zip"):
        with zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED) as archive:
            for member, data in members:
                archive.writestr(member, data)
        return
    with tarfile.open(name, "w:" + name.partition(".tar")[2].lstrip(".")) as archive:
        for member, data in members:
            info = tarfile.TarInfo(member)
            info.size = len(data)
            archive.addfile(info, io.BytesIO(data))


def run(command):
    if not shutil.which(command.split()[0]):
        pytest.skip(f"{command.split()[0]} is not installed")
    subprocess.run(command.split(), check=True)


@pytest.mark.parametrize("name", ["x.zip", "x.tar", "x.tar.gz", "x.tar.bz2", "x.tar.xz"])
def test_members_in_any_order_give_the_rows_of_their_folder(hmax, folder, name):
    files = sorted(path for path in Path("set").rglob("*") if path.is_file())
    make(name, [(str(path.relative_to("set")), path.read_bytes()) for path in reversed(files)])
    before = set(os.listdir())
    found = read(hmax, name)
    assert_like(found, folder, name + "#")
    assert "warning" not in found["stderr"] and "1 file that is not an image" in found["stderr"]
    assert set(os.listdir()) == before


@pytest.mark.parametrize(
    ("command", "prefix"),
    [
        ("tar cf x.tar -C set .", "x.tar#"),
        ("tar czf x.tgz --format=pax set", "x.tgz#set/"),
        ("zip -qry x.zip set", "x.zip#set/"),
    ],
)
def test_archives_as_the_tools_make_them_with_links(hmax, folder, command, prefix):
    os.link("set/2.png", "set/dogs/hard.png")
    os.symlink("../10.png", "set/cats/soft.png")
    run(command)
    assert_like(read(hmax, prefix.partition("#")[0]), read(hmax, "set"), prefix)


def test_labels_of_archives_that_hold_one_class(hmax):
    one, other = map(png, pictures(2))
    make("cats.zip", [("1.png", one)])
    make("dogs.tar.gz", [("dogs/1.png", other)])
    make("part.tar", [("birds/1.png", other)])
    assert read(hmax, "cats.zip", "dogs.tar.gz", "part.tar")["labels"] == ["cats", "dogs", "birds"]
    assert read(hmax, "dogs.tar.gz")["labels"] == [""]
    Path("list").write_text("part.tar\tmine\npart.tar#birds/1.png\n")
    assert read(hmax, "--list", "list")["labels"] == ["mine", "birds"]


@pytest.mark.parametrize("name", ["x.zip", "x.tar", "x.tar.gz"])
def test_a_bad_member_is_refused_by_name_and_a_name_is_only_text(hmax, name, tmp_path):
    images = pictures(3)
    huge = bytearray(b"P5 60000 60000 255 " + bytes(100))
    members = [("../up.png", png(images[0])), (f"{tmp_path}/root.png", png(images[1]))]
    members += [
        ("zeros.png", bytes(10_000_000)),
        ("huge.pgm", huge),
        ("tiny.png", png(images[0, :4])),
    ]
    members += [("cut.png", png(images[0])[:900]), ("z.png", png(images[2]))]
    make(name, members)
    found = read(hmax, name, code=3)
    np.testing.assert_array_equal(found["levels"], images)
    assert found["paths"][0] == f"{name}#../up.png"
    assert not Path("../up.png").exists() and not Path("root.png").exists()
    causes = {
        "zeros.png": "not a",
        "huge.pgm": "too large",
        "tiny.png": "too small",
        "cut.png": "cut",
    }
    for member, cause in causes.items():
        assert cause in found["refused"][f"{name}#{member}"]


def test_a_link_never_leads_out_of_the_archive(hmax):
    save_folder(".", pictures(2), ["outside.png", "in/1.png"])
    os.symlink(Path("outside.png").resolve(), "in/link.png")
    run("tar cf x.tar -C in .")
    assert "no image in the archive" in read(hmax, "x.tar", code=3)["refused"]["x.tar#link.png"]


def test_the_later_of_two_members_with_one_name_counts(hmax):
    make("x.tar", [("1.png", png(image)) for image in pictures(2)])
    np.testing.assert_array_equal(read(hmax, "x.tar")["levels"], pictures(2)[1:])


@pytest.mark.parametrize("name", ["x.tar", "x.tar.gz"])
def test_a_cut_tar_file_gives_what_is_whole_and_says_so(hmax, name):
    images = pictures(40)
    make(name, [(f"{i}.png", png(image)) for i, image in enumerate(images)])
    with tarfile.open(name) as archive:
        between_members = archive.getmembers()[20].offset
    for size in (Path(name).stat().st_size * 3 // 4, between_members):
        cut(name, size)
        found = read(hmax, name, code=3)
        assert "cut short" in found["refused"][name] and len(found["paths"]) >= 15
        np.testing.assert_array_equal(found["levels"], images[: len(found["paths"])])


def test_checksums_are_heeded_where_the_images_have_none(hmax):
    members = [
        (f"{i}.ppm", b"P6 48 32 255 " + image.tobytes()) for i, image in enumerate(pictures(9))
    ]
    for name in ("x.zip", "x.tar.gz", "cut.zip"):
        make(name, members)
        flip_bytes(name, Path(name).stat().st_size // 2)
    cut("cut.zip", 9000)
    found = read(hmax, "x.zip", "x.tar.gz", "cut.zip", code=3)
    assert found["paths"] == [f"x.zip#{i}.ppm" for i in range(9) if i != 4]
    assert (
        "damaged" in found["refused"]["x.zip#4.ppm"] and "damaged" in found["refused"]["x.tar.gz"]
    )
    assert "cut short" in found["refused"]["cut.zip"]


@pytest.mark.parametrize("name", ["x.zip", "x.tar.gz"])
def test_frames_all_opens_the_pages_and_videos_within(hmax, name):
    images = pictures(7)
    save_folder("set", images[:1], ["a/1.png"])
    first, *rest = map(Image.fromarray, images[1:4])
    first.save("set/a/2.tif", save_all=True, append_images=rest)
    Path("set/b").mkdir()
    save_video("set/b/clip.mkv", images[4:], "-c:v ffv1")
    files = ["b/clip.mkv", "a/2.tif", "a/1.png"]
    make(name, [(file, Path("set", file).read_bytes()) for file in files])
    found = read(hmax, name, "--frames", "all")
    assert_like(found, read(hmax, "set", "--frames", "all"), name + "#")
    np.testing.assert_array_equal(found["levels"], images)
    np.testing.assert_array_equal(read(hmax, f"{name}#b/clip.mkv#1")["levels"], images[5:6])
    assert "--frames all takes the videos" in read(hmax, name)["stderr"]


def test_containers_in_a_folder_are_skipped_and_never_replaced(hmax):
    save_folder("set", pictures(1))
    make("set/more.zip", [("1.png", png(pictures(1)[0]))])
    np.savez("set/more.npz", pictures(2))
    found = read(hmax, "set", "--frames", "all")
    assert found["paths"] == ["set/0.png"] and "only if it is named" in found["stderr"]
    command = ["extract", "set/more.npz#1", *pixel_model(), "--force", "-o", "set/more.npz"]
    assert "would replace an input" in hmax(*command, code=2).stderr

"""Videos, against the frames that went in and those that the ffmpeg program decodes."""

import json
import os
import socket
import subprocess
from pathlib import Path

import numpy as np
import pytest
from conftest import PROGRAM, needs_linux
from stimuli import (
    HEIGHT,
    WIDTH,
    cut,
    ffmpeg,
    flip_bytes,
    moving_scene,
    pictures,
    read,
    save_folder,
    save_video,
)

COUNT = 120
H264 = "-c:v libx264 -pix_fmt yuv420p -crf 14 -g 24 -x264-params bframes=3:b-adapt=0:scenecut=0"


def numbers_of(found):
    return [int(path.rpartition("#")[2]) for path in found["paths"]]


def nearest(levels, frames):
    """For each decoded frame, which of the originals it is."""
    return [int(np.abs(frames - one).mean((1, 2, 3)).argmin()) for one in levels]


@pytest.mark.parametrize(
    ("name", "options"),
    [("x.mkv", "-c:v ffv1"), ("x.mov", "-c:v png"), ("x.mp4", "-c:v libx264rgb -qp 0")],
)
def test_a_lossless_video_gives_the_bits_of_a_folder(hmax, small, name, options):
    images = pictures(6)
    save_folder("folder", images)
    save_video(name, images, options)
    found = read(hmax, "folder", name)
    np.testing.assert_array_equal(found["c0"][:6], found["c0"][6:])
    np.testing.assert_allclose(found["times"], [np.nan] * 6 + list(np.arange(6) / 25))
    hmax("extract", "folder", name, *small, "-o", "f.npz")
    np.testing.assert_array_equal(*np.split(np.load("f.npz")["c2"], 2))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        *[(f"x.{kind}", H264) for kind in ("mp4", "mkv", "ts", "avi", "h264", "flv")],
        ("open_gop.mp4", H264 + ":open-gop=1"),
        ("interlaced.mts", H264 + ":interlaced=1"),
        ("with_sound.mp4", "-f lavfi -i sine=d=7 " + H264),
        ("hevc.mp4", "-c:v libx265 -pix_fmt yuv420p -crf 14 -g 24 -x265-params log-level=none"),
        ("xvid.avi", "-c:v mpeg4 -bf 2 -q 2"),
        ("mjpeg.avi", "-c:v mjpeg -q 2"),
        ("x.mpg", "-c:v mpeg2video -bf 2 -q 2"),
        ("x.webm", "-c:v libvpx -b:v 1M"),
    ],
)
def test_every_frame_comes_once_and_in_order_also_when_sought(hmax, name, options):
    frames = moving_scene(COUNT)
    if "libx265" in options:  # Its version 4.1 crashes on so small a frame.
        frames = np.tile(frames, (1, 2, 2, 1))
    save_video(name, frames, options)
    found = read(hmax, name)
    assert found["paths"] == [f"{name}#{i}" for i in range(COUNT)]
    assert nearest(found["levels"], frames) == list(range(COUNT))
    np.testing.assert_allclose(found["times"], np.arange(COUNT) / 25, atol=1e-6)
    assert len(found["stderr"].splitlines()) == 2
    for chosen in ([119], [95, 1, 47], [70, 118]):
        sought = read(hmax, *(f"{name}#{i}" for i in chosen))
        np.testing.assert_array_equal(sought["c0"], found["c0"][chosen])


def test_frames_that_a_trim_hides_are_not_counted(hmax):
    frames = moving_scene(COUNT)
    save_video("x.mp4", frames, H264)
    ffmpeg(*"-ss 0.4 -i x.mp4 -c copy trimmed.mp4".split())
    found = read(hmax, "trimmed.mp4")
    assert nearest(found["levels"], frames) == list(range(10, COUNT)) and found["times"][0] == 0


def test_times_and_fps_follow_a_changing_rate(hmax):
    frames = moving_scene(COUNT)
    kept = np.array([i for i in range(COUNT) if not 20 <= i < 50])
    save_video("x.mp4", frames, H264 + " -vf select=not(between(n\\,20\\,49)) -vsync vfr")
    found = read(hmax, "x.mp4")
    np.testing.assert_allclose(found["times"], kept / 25)
    assert nearest(found["levels"], frames) == kept.tolist()
    np.testing.assert_array_equal(read(hmax, "x.mp4#75")["c0"], found["c0"][[75]])
    for fps in (2, 0.3, 60):
        showing = np.searchsorted(kept / 25, np.arange(0, 4.8 - 1e-9, 1 / fps) + 1e-9) - 1
        sampled = read(hmax, "x.mp4", "--fps", fps)
        assert numbers_of(sampled) == showing.tolist()
        np.testing.assert_array_equal(sampled["c0"], found["c0"][showing])
        np.testing.assert_array_equal(sampled["times"], np.arange(len(showing)) / fps)


@pytest.mark.parametrize(("rate", "fps"), [(30, 30), (24, 24), ("30000/1001", "30000/1001")])
def test_the_videos_own_rate_takes_every_frame_though_its_times_are_rounded(hmax, rate, fps):
    for count in (29, 30, 31):
        save_video("x.mkv", pictures(count), "-c:v ffv1", rate)
        assert numbers_of(read(hmax, "x.mkv", "--fps", fps)) == list(range(count))


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_rotation_is_that_of_the_ffmpeg_program(hmax, degrees):
    save_video("x.mov", pictures(2), "-c:v png")
    if b"display_rotation" in ffmpeg("-h", "full"):
        ffmpeg("-display_rotation", degrees, *"-i x.mov -c copy turned.mov".split())
    else:
        ffmpeg(*f"-i x.mov -c copy -metadata:s:v rotate={degrees} turned.mov".split())
    levels = read(hmax, "turned.mov")["levels"]
    shown = ffmpeg(*"-i turned.mov -f rawvideo -pix_fmt rgb24 -".split())
    assert levels.astype(np.uint8).tobytes() == shown
    np.testing.assert_array_equal(levels, np.rot90(pictures(2), degrees // 90, (1, 2)))


@pytest.mark.parametrize("name", ["x.mp4", "x.mkv", "x.avi", "x.flv"])
@pytest.mark.parametrize("share", [0.6, 0.8])
def test_a_cut_video_gives_right_frames_and_is_reported(hmax, name, share):
    save_video(name, moving_scene(COUNT), H264 + " -movflags faststart" * name.endswith("mp4"))
    whole = read(hmax, name)
    cut(name, int(Path(name).stat().st_size * share))
    found = read(hmax, name, code=3)
    assert "cut short" in found["refused"][name] and 10 < len(found["paths"]) < COUNT
    np.testing.assert_array_equal(found["c0"], whole["c0"][numbers_of(found)])


def test_damage_costs_the_frames_up_to_the_next_key_frame_in_every_shard(hmax):
    save_video("x.mp4", moving_scene(COUNT), H264)
    whole = read(hmax, "x.mp4")
    data = Path("x.mp4").read_bytes()
    key_frames = [i for i in range(len(data)) if data[i : i + 2] == b"\x65\x88"]
    flip_bytes("x.mp4", key_frames[2] + 40, 200)
    found = read(hmax, "x.mp4", code=3)
    assert numbers_of(found) == [i for i in range(COUNT) if not 48 <= i < 72]
    np.testing.assert_array_equal(found["c0"], whole["c0"][numbers_of(found)])
    assert "damaged" in found["refused"]["x.mp4#60"] and "h264" not in found["stderr"]
    parts = [read(hmax, "x.mp4", "--shard", f"{i}/2", code=3)["paths"] for i in range(2)]
    assert parts[0] + parts[1] == found["paths"]


def test_what_is_no_local_video_is_not_opened(hmax):
    save_video("x.mp4", moving_scene(10), H264)
    ffmpeg(*"-f lavfi -i sine=d=1 sound.mp4".split())
    Path("no_index.mp4").write_bytes(Path("x.mp4").read_bytes()[:900])
    Path("script.mp4").write_text("ffconcat version 1.0\nfile x.mp4\n")
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/x.mp4"
        Path("playlist.mp4").write_text(f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{url}\n")
        Path("list").write_text(f"{url}\nconcat:x.mp4\n")
        hmax("extract", url, "-o", "f.npz", code=2)
        names = ["x.mp4", "sound.mp4", "no_index.mp4", "script.mp4", "playlist.mp4"]
        found = read(hmax, *names, "--list", "list", code=3)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert len(found["paths"]) == 10 and len(found["refused"]) == 6
    assert "holds no video" in found["refused"]["sound.mp4"]
    assert "playlist" in found["refused"]["script.mp4"]


def test_videos_in_a_folder_need_frames_all_and_take_its_labels(hmax):
    save_folder("set", pictures(1), ["b/1.png"])
    Path("set/a").mkdir()
    save_video("set/a/100%d.mkv", pictures(2), "-c:v ffv1")
    assert read(hmax, "set")["paths"] == ["set/b/1.png"]
    assert read(hmax, "set", "--frames", "all")["labels"] == ["a", "a", "b"]
    assert "no effect" in read(hmax, "set", "--fps", 1)["stderr"]


@pytest.mark.parametrize("name", ["cut.mp4", "cut.mkv", "cut.ts", "cut.h264"])
def test_a_cut_at_an_open_key_frame_is_no_damage(hmax, name):
    save_video("x.mp4", moving_scene(COUNT), H264 + ":open-gop=1:keyint=22:repeat-headers=1")
    ffmpeg(*f"-ss 0.88 -i x.mp4 -c copy {name}".split())
    whole, found = read(hmax, "x.mp4"), read(hmax, name)
    np.testing.assert_array_equal(found["c0"], whole["c0"][22:])
    np.testing.assert_array_equal(read(hmax, f"{name}#50")["c0"], whole["c0"][[72]])


@pytest.mark.parametrize(
    ("first", "options", "name"),
    [
        ("x.avi", H264, "stamps_of_decoding.mp4"),
        ("x.ts", H264 + ":intra-refresh=1", "refreshed.ts"),
        ("x.avi", "-c:v rawvideo -pix_fmt pal8", "palette.mov"),
    ],
)
def test_a_leap_lands_on_the_frame_that_ffmpeg_shows(hmax, first, options, name):
    save_video(first, moving_scene(COUNT), options)
    ffmpeg(*f"-i {first} -c copy {name}".split())
    shown = ffmpeg(*f"-i {first} -vsync 0 -f rawvideo -pix_fmt rgb24 -".split())
    frames = np.frombuffer(shown, np.uint8).reshape(COUNT, HEIGHT, WIDTH, 3)
    chosen = [26, 49, 50, 99]
    assert nearest(read(hmax, *(f"{name}#{i}" for i in chosen))["levels"], frames) == chosen


def test_the_film_is_taken_and_not_a_cover_or_a_preview(hmax):
    save_video("film.mkv", pictures(3), "-c:v ffv1")
    save_video("still.mkv", np.tile(pictures(1), (1, 2, 2, 1)), "-c:v ffv1")
    save_video("preview.mkv", pictures(3)[:, :16, :16], "-c:v ffv1")
    tracks = "-i still.mkv -i preview.mkv -i film.mkv -map 0 -map 1 -map 2 -c copy"
    ffmpeg(*f"{tracks} -disposition:v default x.mkv".split())
    np.testing.assert_array_equal(read(hmax, "x.mkv")["levels"], pictures(3))


def test_sampled_times_are_the_moments_that_were_asked_for(hmax):
    save_video("x.mp4", moving_scene(200), H264, "30000/1001")
    found = read(hmax, "x.mp4", "--fps", "1/2")
    assert found["times"].tolist() == [0, 2, 4, 6] and numbers_of(found) == [0, 59, 119, 179]
    for fps in ("1/0", "0/0", "1/2/3", "half"):
        assert "--fps" in hmax("extract", "x.mp4", "--fps", fps, "-o", "f.npz", code=2).stderr


@needs_linux
def test_one_thread_decodes_if_one_is_given(hmax, small):
    save_video("x.mp4", np.tile(moving_scene(COUNT), (1, 8, 8, 1)), H264)
    command = [PROGRAM, "extract", "x.mp4", *small, "--device", "cpu", "--threads", "1"]
    most = 0
    with subprocess.Popen([*command, "-qo", "f.npz"]) as run:
        while run.poll() is None:
            most = max(most, len(os.listdir(f"/proc/{run.pid}/task")))
    assert (run.returncode, most) == (0, 1)


def test_info_describes_a_video(hmax):
    save_video("x.mp4", moving_scene(26), H264)
    facts = json.loads(hmax("info", "x.mp4", "--json").stdout)
    assert (facts["images"], facts["last_time"]) == (26, 1)

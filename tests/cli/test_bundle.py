"""The archive for GPU hosts, and the report that it writes."""

import os
import re
import shutil
import subprocess

import numpy as np
import pytest
from conftest import GPU_PRESETS, PROGRAM, ROOT

SAMPLES = ROOT / "data/samples"


def run(*command, **options):
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    if not (PROGRAM.parent / "bundle").exists():
        pytest.skip("this build has no CUDA")
    packed = run(ROOT / "scripts/bundle.sh", PROGRAM.parent)
    assert packed.returncode == 0, packed.stderr
    archive = PROGRAM.parent / "hmax-bundle.tar.xz"
    assert archive.stat().st_size <= 35 << 20
    folder = tmp_path_factory.mktemp("a host")
    shutil.unpack_archive(archive, folder)
    return folder / "hmax-bundle"


def test_the_unpacked_program_brings_its_libraries_and_gives_the_same_bits(bundle, hmax):
    libraries = re.findall(r"(\S+) => (.*) \(", run("ldd", bundle / "bin/hmax").stdout)
    outside = {name.split(".")[0] for name, path in libraries if not path.startswith(str(bundle))}
    assert outside <= {"libc", "libm", "libresolv", "libstdc++", "libgcc_s"}
    hmax("extract", SAMPLES, "-o", "built.npy")
    assert run(bundle / "bin/hmax", "extract", SAMPLES, "-o", "packed.npy").returncode == 0
    np.testing.assert_array_equal(np.load("packed.npy"), np.load("built.npy"))


def test_an_edit_to_the_back_end_reaches_the_rebuilt_program(bundle):
    source = bundle / "src/cuda/cards.cpp"
    edited = source.read_text().replace("return found;", 'return {{}, {}, "an edit"};')
    source.write_text(edited)
    rebuilt = run(bundle / "rebuild.sh", "90")
    assert rebuilt.returncode == 0, rebuilt.stderr
    assert "cuda: none (an edit)" in run(bundle / "bin/hmax", "info").stdout


@pytest.fixture
def mock(tmp_path):
    """Copies the bundle's scripts to tmp_path, and gives a way to mock its programs and tools."""
    shutil.copytree(ROOT / "scripts/bundle", tmp_path, dirs_exist_ok=True)
    shutil.copytree(ROOT / "configs", tmp_path / "configs")
    shutil.copytree(SAMPLES, tmp_path / "data/samples")
    for folder in ("bin", "tests"):
        (tmp_path / folder).mkdir()

    def put(name, script):
        (tmp_path / "bin" / name).write_text(f"#!/bin/bash\n{script}\n")
        (tmp_path / "bin" / name).chmod(0o755)

    return put


def run_script(folder, *command, **variables):
    variables["PATH"] = f"{folder / 'bin'}:{os.environ['PATH']}"
    return run(folder / command[0], *command[1:], cwd=folder, env=os.environ | variables)


def test_no_failure_crash_or_hang_cuts_the_report_short(mock, tmp_path):
    mock("hmax", "echo 'cannot be trusted'; exit 1")
    mock("test_cpu", "kill -SEGV $$")
    mock("test_cuda", "echo 'stuck here'; trap '' TERM; sleep 1000")
    mock("compute-sanitizer", 'echo "$2 ran"')
    mock("ncu", "exit 3")
    mock("mkdir", "echo 'the disk is full'; exit 1")  # Making 100,000 files could time out.
    result = run_script(tmp_path, "report.sh", REPORT_SECONDS="20", PYTHON="false")
    report = (tmp_path / "hmax-report.txt").read_text()

    assert result.returncode == 1
    expected = ["FAILED +CPU tests", "TIMED OUT +GPU tests", "stuck here", "FAILED +100000 files"]
    expected += ["FAILED +ncu", "skipped +from files to file, beside PyTorch"]
    for tool in ("memcheck", "initcheck", "synccheck", "racecheck"):
        expected += [f"ok +compute-sanitizer {tool}", f"{tool} ran"]
    for preset in GPU_PRESETS:
        expected += [f"{preset} on photographs, {kind}" for kind in ("tensor", "float32")]
    assert [line for line in expected if not re.search(line, report)] == []


@pytest.mark.parametrize(("sigma", "code"), [("0.70711", 0), ("0.71", 1)])
def test_the_report_notices_a_card_that_differs_from_the_cpu(mock, tmp_path, sigma, code):
    card = f'[[ $* == *cuda* ]] && set -- "$@" --set s2.sigma={sigma}'
    mock("hmax", f'{card}\nexec "{PROGRAM}" "${{@/#cuda/cpu}}"')
    result = run_script(tmp_path, "steps.sh", "agree", tmp_path, "cbcl")
    assert result.returncode == code
    assert re.match(r"\d+ of 12000 values", result.stdout)


@pytest.mark.parametrize(("offset", "code"), [(None, 0), (200, 1), (30_000, 1)])
def test_the_report_notices_one_wrong_byte_among_many_files(mock, tmp_path, offset, code):
    spoil = f"printf x | dd of=$6 bs=1 seek={offset} conv=notrunc" if offset else ""
    mock("hmax", f'"{PROGRAM}" "$@"\n{spoil}')
    options = ["--layers", "c1", "--set", "c0.scales=2", "--set", "c1.step=60"]
    result = run_script(tmp_path, "steps.sh", "many_files", tmp_path, "200", *options)
    assert result.returncode == code
    assert "images/s" in result.stdout and ("differ" in result.stdout) == bool(code)


def test_the_profile_sums_the_launches_of_a_batch_by_kernel(mock, tmp_path):
    launches = [
        ("unnamed>::screen(hmax::cuda::Batch)", "(9, 2, 1)", "900,000", 1),
        ("unnamed>::pool(hmax::cuda::Batch)", "(9, 32, 1)", "2,000", 5),
        ("unnamed>::screen(hmax::cuda::Batch)", "(9, 32, 1)", "1,000", 20),
        ("unnamed>::screen(hmax::cuda::Batch)", "(5, 32, 1)", "3,000", 60),
    ]
    rows = [
        f'"{i}","hmax::cuda::<{name}","{grid}","{time}","244"' + f',"{busy}"' * 5
        for i, (name, grid, time, busy) in enumerate(launches)
    ]
    (tmp_path / "rows.csv").write_text("\n".join(['"","","","ns"', *rows, ""]))
    header = r'echo "\"ID\",\"Kernel Name\",\"Grid Size\",\"${4//,/\",\"}\""'
    mock("ncu", f"{{ {header}; cat rows.csv; }} >ncu.csv")
    lines = run_script(tmp_path, "steps.sh", "profile", tmp_path).stdout.splitlines()
    assert [line.split() for line in lines[2:]] == [
        ["4.0", "2", "244", *["50.0"] * 5, "screen"],
        ["2.0", "1", "244", *["5.0"] * 5, "pool"],
    ]

"""The scripts, among stand-ins for what real machines and clusters have."""

import os
import pty
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from conftest import PROGRAM, ROOT

NOBODY = 65534


@pytest.fixture
def site():
    """A folder that any user may enter, and a function that puts a shell script on its PATH."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o777)

        def program(called, body):
            (folder / called).write_text(f'#!/bin/sh\ncd "{folder}"\n{body}\n')
            (folder / called).chmod(0o755)

        yield (
            folder,
            program,
            os.environ | {"PATH": f"{folder}:{os.environ['PATH']}", "CONDA_PREFIX": ""},
        )


def run_on_terminal(command, environment, typed):
    """As a user who is not root. Returns what the terminal showed."""
    child, terminal = pty.fork()
    if child == 0:
        try:
            if os.geteuid() == 0:
                os.setuid(NOBODY)
            os.execve(command[0], command, environment)
        finally:
            os._exit(127)
    os.write(terminal, typed)
    shown = b""
    try:
        while piece := os.read(terminal, 4096):
            shown += piece
    except OSError:  # The other side has closed.
        pass
    os.waitpid(child, 0)
    return shown.decode()


@pytest.mark.skipif(not shutil.which("dpkg"), reason="needs dpkg")
@pytest.mark.parametrize("highway", ["1.0.3-3", "0.16.0-1"])
def test_the_first_command_asks_for_the_password_unless_that_is_in_vain(site, highway):
    folder, program, environment = site
    shutil.copytree(ROOT / "scripts", folder / "scripts")
    program("dpkg-query", "exit 1")
    program("apt-cache", f"echo '  Candidate: {highway}'")
    program("apt-get", 'echo "$@" >>installed')
    program("cmake", "echo configuring; exit 1")
    asking = "printf password: >/dev/tty; read -r word </dev/tty; echo $word >given"
    program(
        "sudo", f'case $1 in -n) exit 1 ;; -v) {asking} ;; *) [ -f given ] && exec "$@" ;; esac'
    )
    shown = run_on_terminal([str(folder / "scripts/run.sh"), "--version"], environment, b"open\n")
    if highway.startswith("1"):
        assert "password:" in shown and "configuring" in shown
        assert "libhwy-dev" in (folder / "installed").read_text()
    else:
        assert "offers 0.16.0-1" in shown and "password:" not in shown
        assert not (folder / "installed").exists()


def test_on_a_mac_the_first_command_gets_what_is_missing_from_homebrew(site):
    folder, program, environment = site
    shutil.copytree(ROOT / "scripts", folder / "scripts")
    (folder / "brewed/opt/cmake").mkdir(parents=True)
    program("uname", "echo Darwin")
    program("cmake", "echo configuring; exit 1")
    program("brew", 'if [ "$1" = --prefix ]; then echo "$PWD/brewed"; else echo "$@" >>calls; fi')
    run = subprocess.run([folder / "scripts/run.sh"], env=environment, capture_output=True)
    calls = (folder / "calls").read_text().splitlines()
    assert b"configuring" in run.stderr
    assert "install highway" in calls and "install cmake" not in calls


@pytest.fixture(params=["for_hmax", "for_opencv"])
def conda(request, site):
    """Activates a conda environment, and says whether it has the packages of environment.yml."""
    folder, _, environment = site
    prefix = folder / "env"
    complete = request.param == "for_hmax"
    for header in ["hwy/highway.h", "utf8.h", *(["CLI/CLI.hpp"] if complete else [])]:
        (prefix / "include" / header).parent.mkdir(parents=True, exist_ok=True)
        (prefix / "include" / header).touch()
    (prefix / "bin").mkdir()
    environment |= {"CONDA_PREFIX": str(prefix), "PATH": f"{prefix}/bin:{environment['PATH']}"}
    return prefix, complete


def test_packages_are_installed_unless_conda_has_them_all(site, conda):
    folder, program, environment = site
    _, complete = conda
    program("dpkg-query", "exit 1")
    program("apt-cache", "")
    program("apt-get", "touch installed")
    program("sudo", '[ "$1" = -n ] || exec "$@"')
    subprocess.run([ROOT / "scripts/install_packages.sh", "build"], env=environment, check=True)
    assert (folder / "installed").exists() != complete


@pytest.mark.skipif(not Path("/usr/include/hwy").exists(), reason="needs the system's packages")
def test_a_build_takes_all_that_it_can_from_conda_or_nothing(site, conda):
    folder, _, environment = site
    prefix, complete = conda
    (prefix / "bin/pkg-config").symlink_to("/usr/bin/pkg-config")
    (prefix / "lib/cmake/TBB").mkdir(parents=True)
    (prefix / "lib/cmake/TBB/TBBConfig.cmake").write_text(
        "add_library(TBB::tbb INTERFACE IMPORTED)"
    )
    command = ["cmake", "-S", ROOT, "-B", folder / "build", "-DHMAX_CUDA=OFF", "-DHMAX_TESTS=OFF"]
    subprocess.run(command, env=environment, check=True)
    cache = (folder / "build/CMakeCache.txt").read_text()
    taken = set(re.findall(rf"^(\w+):\w+={re.escape(str(prefix))}", cache, re.MULTILINE))
    assert taken == (
        {"PKG_CONFIG_EXECUTABLE", "TBB_DIR", "UTFCPP_INCLUDE_DIR"} if complete else set()
    )


@pytest.mark.parametrize(
    ("options", "device"),
    [
        ([], "'--device' 'cpu'"),
        (["--gpu"], "'--device' 'cuda'"),
        (["--gpus", "4"], "'--device' 'cuda:all'"),
        (["--task-sbatch", "--gpus=1"], ""),
    ],
)
def test_submitting_where_sbatch_has_a_banner(hmax, site, small, photos, options, device):
    folder, program, environment = site
    banner = "echo 'Welcome; 3 nodes are down'; echo '4711;main'; echo 'You have 20 hours left'"
    program("sbatch", f'cat >>scripts; echo "$@" >>calls; {banner}')
    command = [ROOT / "scripts/slurm/submit.sh", *options, "-o", "f.npz", "--", "photos", *small]
    environment["HMAX"] = str(PROGRAM)
    assert subprocess.check_output(command, env=environment, text=True) == "4711\n4711\n"
    assert "--dependency=afterok:4711 " in (folder / "calls").read_text()
    scripts = (folder / "scripts").read_text()
    assert device in scripts and ("--device" in scripts) == bool(device)


@pytest.mark.parametrize(("compilers", "said"), [("new;old", "found /"), ("new", "older compiler")])
def test_nvcc_gets_a_host_compiler_that_it_accepts(site, compilers, said):
    folder, program, environment = site
    refusal = "echo 'error: #error -- unsupported GNU version!' >&2; exit 1"
    program("nvcc", f'case "$*" in */old\\ *) ;; *) {refusal} ;; esac')
    for name in ("new", "old"):
        program(name, "")
    (folder / "probe.cmake").write_text(
        f"include({ROOT}/cmake/CudaHostCompiler.cmake)\n"
        f"find_cuda_host_compiler(host nvcc {folder} {compilers})\n"
        'message(STATUS "found ${host}")\n'
    )
    shown = subprocess.check_output(
        ["cmake", "-P", folder / "probe.cmake"], env=environment, text=True
    )
    assert said in shown and "CUDA 12" not in shown

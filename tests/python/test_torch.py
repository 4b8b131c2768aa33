"""hmax.torch. PyTorch may be in another interpreter, which then runs torch_cases.py."""

import subprocess
from pathlib import Path

from conftest import python_with, run_python


def test_the_module():
    cases = Path(__file__).with_name("torch_cases.py")
    command = [python_with("torch", "pytest"), "-m", "pytest", "-q", cases]
    result = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert result.returncode == 0, result.stdout + result.stderr


def test_the_package_does_not_import_pytorch():
    script = "import sys, hmax\nprint('torch' in sys.modules)"
    assert run_python(script, python_with("torch")).stdout == "False\n"

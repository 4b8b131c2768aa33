#!/usr/bin/env python3
"""Start the hmax program that lies in the Python package, without importing that."""

import os
import signal
import sys

for folder in sys.path:
    program = os.path.join(folder, "hmax", "hmax")
    if os.path.isfile(program):
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it.
        os.environ["LD_ORIGIN_PATH"] = os.path.dirname(program)  # For a root without /proc.
        os.execv(program, ["hmax", *sys.argv[1:]])
sys.exit(f"hmax: its package is not installed for {sys.executable}")

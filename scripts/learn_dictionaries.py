#!/usr/bin/env python3
"""Learn the built-in dictionaries from data/samples again. Rebuild afterwards to use them.

Released features depend on these files, so this is for checking them and for new presets. Another
instruction set rounds differently, which k-means can magnify into other prototypes.
"""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[1]
SAMPLES = "data/samples"
# Each dictionary and the preset that learns it. cbcl shares the one of standard, and
# serre2007-torch that of serre2007.
PRESETS = {
    "cbcl": "standard",
    "serre2007": "serre2007",
    "mutch2008-base": "mutch2008-base",
    "mutch2008": "mutch2008",
    "spatial": "spatial",
    "colour-so": "colour-so",
    "colour-do": "colour-do",
    "multipath": "multipath",
    "detector": "detector",
}


def learn(hmax: Path, preset: str, output: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        learned = Path(scratch, "learned.npz")
        options = ["--model", preset, "--seed", "0", "--device", "cpu"]
        subprocess.run(
            [str(hmax), "learn", SAMPLES, "-o", str(learned), *options], cwd=ROOT, check=True
        )
        # The file must not depend on where the repository lies.
        arrays = dict(np.load(learned))
        for name in [name for name in arrays if name.endswith("provenance")]:
            provenance = json.loads(str(arrays[name]))
            provenance["images"] = [str(Path(p).relative_to(ROOT)) for p in provenance["images"]]
            arrays[name] = np.array(json.dumps(provenance))
        np.savez(learned, **arrays)
        subprocess.run(
            [str(hmax), "filters", str(learned), "-o", str(output), "--force"], check=True
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"of {', '.join(PRESETS)}; default: all")
    parser.add_argument("--hmax", type=Path, default=ROOT / "build/hmax")
    parser.add_argument("--output", type=Path, default=ROOT / "data/dictionaries")
    args = parser.parse_args()
    args.output.mkdir(exist_ok=True)
    for name in args.names or PRESETS:
        learn(args.hmax.resolve(), PRESETS[name], args.output / f"{name}.npz")


if __name__ == "__main__":
    main()

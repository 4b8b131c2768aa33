#!/usr/bin/env bash
# Usage: check_disassembly.sh LIBRARY
# Checks that the searches run on tensor cores in every architecture's machine code, and that no
# kernel uses local memory. Exits with 77 without cuobjdump and nvdisasm.
set -euo pipefail
if ! command -v cuobjdump >/dev/null || ! command -v nvdisasm >/dev/null; then
  echo "Skipped: cuobjdump and nvdisasm are not both on the PATH"
  exit 77
fi
cuobjdump -sass "$1" | awk '
  /^arch = / { architecture = $3; products[architecture] += 0 }
  /Function :/ { kernel = $3 }
  / HMMA\./ && !seen[architecture, kernel]++ { ++products[architecture] }
  / (LDL|STL)[. ]/ { ++locals[architecture] }
  END {
    for (name in products) {
      printf "%s: %d kernels on tensor cores, %d local loads and stores\n", name, products[name], locals[name]
      if (products[name] != 6 || locals[name] > 0) failed = 1
    }
    exit failed || architecture == ""
  }'

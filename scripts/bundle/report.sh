#!/usr/bin/env bash
# Tests and times hmax on this host in under eight minutes, and writes one report.
# It runs from the folder that bundle.sh packs. PYTHON names an interpreter that has PyTorch.
# Usage: report.sh [cuda|cpu] [REPORT]   Exits with 1 if any step failed or ran out of time.
set -uo pipefail
bundle=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
device=${1:-cuda}
report=$(realpath -m "${2:-hmax-report.txt}")
hmax=$bundle/bin/hmax
python=${PYTHON:-python3}
deadline=465

case $device in
  cuda) kernels=(tensor float32) held=32 images=10000 ;;
  cpu) kernels=(screened exhaustive) held=4 images=64 ;;
  *) echo "Usage: report.sh [cuda|cpu] [REPORT]" >&2 && exit 2 ;;
esac
if [[ ! -x $hmax ]]; then
  echo "report.sh runs from an unpacked bundle; make one with scripts/bundle.sh" >&2
  exit 2
fi
details=$(mktemp) && : >"$report" || exit 1
summary=()
failed=0

# The report is written whatever ends the run.
trap '{ echo "hmax on $device, $(date -u +%FT%TZ), $SECONDS s"
        printf "%s\n" "${summary[@]}"
        cat "$details"; } >"$report"
      rm -f "$details"
      echo "Wrote $report"' EXIT

note() {
  summary+=("$(printf '%-10s %s' "$1" "$2")")
  echo "${summary[-1]}"
}

# step TITLE SECONDS COMMAND...
step() {
  local title=$1 limit=$(($2 < deadline - SECONDS ? $2 : deadline - SECONDS)) status=124
  printf '\n== %s\n$ %s\n' "$title" "${*:3}" >>"$details"
  if ((limit > 0)); then
    timeout --kill-after=5 "$limit" "${@:3}" >>"$details" 2>&1
    status=$?
  fi
  case $status in
    0) note ok "$title" ;;
    124 | 137) note "TIMED OUT" "$title" ;;
    *) note FAILED "$title (exit code $status)" ;;
  esac
  ((status == 0)) || failed=1
  return "$status"
}

bench() {
  step "bench: $1" 30 "$hmax" bench --device "$device" --images "$held" --seconds 2 "${@:2}"
}

cd "$bundle/tests" || exit 1
step "devices" 20 "$hmax" info
if [[ $device == cuda ]] && command -v nvidia-smi >/dev/null; then step "driver" 20 nvidia-smi; fi
step "the device opens and runs" 30 "$hmax" bench --device "$device" --images 1 --seconds 0 || exit 1
step "tests" 120 "$bundle/bin/test_$device"

for kernel in "${kernels[@]}"; do
  bench "4,000 prototypes, $kernel search" --model cbcl --prototypes 4000 --search "$kernel"
done
for pattern in noise stripes blank; do
  bench "4,000 prototypes, $pattern" --model cbcl --prototypes 4000 --pattern "$pattern"
done
for preset in standard serre2007 mutch2008-base mutch2008 spatial; do
  bench "$preset on photographs" --model "$preset" --resize 256x256 "$bundle/data/samples"
done

sanitizer=$(PATH=$PATH:/usr/local/cuda/bin command -v compute-sanitizer)
if [[ $device == cuda && -n $sanitizer ]]; then
  for tool in memcheck racecheck synccheck; do
    step "compute-sanitizer $tool" 45 "$sanitizer" --tool "$tool" --error-exitcode 1 \
      --target-processes all "$bundle/bin/test_cuda" --source-file='*kernels_test*'
  done
else
  note skipped "compute-sanitizer: it needs the cuda device and the CUDA toolkit"
fi

if timeout 60 "$python" -c "import numpy, PIL, torch; assert '$device' == 'cpu' or torch.cuda.is_available()" 2>/dev/null; then
  step "from files to file, beside PyTorch" 240 "$python" -B "$bundle/scripts/compare_pytorch.py" \
    --hmax "$hmax" --device "$device" --threads "$(nproc)" --count "$images"
else
  note skipped "PyTorch: $python needs numpy, pillow and a torch that can use $device"
fi
exit "$failed"

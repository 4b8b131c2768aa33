#!/usr/bin/env bash
# Tests and times hmax on this host, and writes one report. It runs from an unpacked bundle.
# Usage: report.sh [cuda|cpu] [REPORT]   Exits with 1 if any step failed or ran out of time.
# PYTHON names an interpreter that has PyTorch. REPORT_SECONDS is the time allowed: by default, 530.
set -uo pipefail
bundle=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
device=${1:-cuda}
report=$(realpath -m "${2:-hmax-report.txt}")
hmax=$bundle/bin/hmax
steps=$bundle/steps.sh
PATH=$PATH:/usr/local/cuda/bin

case $device in
  cuda) searches=(cascade tensor float32) held=32 files=100000 crops=10000 ;;
  cpu) searches=(screened exhaustive) held=4 files=1000 crops=64 ;;
  *) echo "Usage: report.sh [cuda|cpu] [REPORT]" >&2 && exit 2 ;;
esac
if [[ ! -x $hmax ]]; then
  echo "report.sh runs from an unpacked bundle; make one with scripts/bundle.sh" >&2
  exit 2
fi
: >"$report" && scratch=$(mktemp -d) || exit 1
# No GPU runs a model that flattens, as the controls do.
mapfile -t presets < <(cd "$bundle/configs" && grep -L '"flatten"' -- *.json | sed 's/.json$//')
summary=()
failed=0
running=

# The details are in the report as soon as they are known. This puts the summary above them.
# shellcheck disable=SC2317
finish() {
  [[ -z $running ]] || kill -KILL -- "-$running"
  { echo "hmax on $device, $(date -u +%FT%TZ), $SECONDS s"
    printf '%s\n' "${summary[@]}"
    cat "$report"; } >"$scratch/report"
  cat "$scratch/report" >"$report"
  rm -rf "$scratch"
  echo "Wrote $report"
}
trap finish EXIT

note() {
  summary+=("$(printf '%-10s %s' "$1" "$2")")
  echo "${summary[-1]}"
}

# A step has its share of the time, in thousandths, and whatever the steps before it left. So one
# that hangs takes nothing from those after it.
now_ms() { date +%s%3N; }
deadline_ms=$(now_ms)
allow() { deadline_ms=$((deadline_ms + $1 * ${REPORT_SECONDS:-530})); }

# step TITLE SHARE COMMAND...   A step is skipped if it exits with 77. Its figure is its first rate.
step() {
  local title=$1 limit_ms status figure
  allow "$2"
  limit_ms=$((deadline_ms - $(now_ms)))
  printf '\n== %s\n$ %s\n' "$title" "${*:3}" >>"$report"
  timeout --signal=KILL "$((limit_ms > 0 ? limit_ms : 1))e-3" "${@:3}" </dev/null >"$scratch/output" 2>&1 &
  running=$!
  wait "$running" 2>/dev/null
  status=$?
  running=
  cat "$scratch/output" >>"$report"
  figure=$(grep -aom 1 '[0-9.]* images/s' "$scratch/output" | head -n 1)
  if ((status == 0)); then
    note ok "$title${figure:+: $figure}"
  elif ((status == 77)); then
    note skipped "$title: $(tail -n 1 "$scratch/output" | sed 's/^Skipped: //')"
  elif ((status == 137 && $(now_ms) >= deadline_ms)); then
    note "TIMED OUT" "$title" && failed=1
  else
    note FAILED "$title (exit code $status)" && failed=1
  fi
}

gpu_step() { if [[ $device == cuda ]]; then step "$@"; else allow "$2"; fi; }

bench() { step "bench: $1" "$2" "$hmax" bench --device "$device" --images "$held" --seconds 1 "${@:3}"; }

# The shares come to 1,000.
cd "$bundle/tests" || exit 1
samples=$bundle/data/samples
workload=(--model cbcl --dictionary "$scratch/4000.npz")
step "devices" 20 "$steps" devices
step "CPU tests" 50 "$bundle/bin/test_cpu" --test-suite-exclude=large
gpu_step "GPU tests" 100 "$bundle/bin/test_cuda"
for preset in "${presets[@]}"; do
  gpu_step "$preset agrees with the CPU" $((70 / ${#presets[@]})) "$steps" agree "$scratch" "$preset"
done

step "learn 4,000 prototypes" 20 "$hmax" learn "$samples" --model cbcl --resize 256x256 \
  --count 4000 --device cpu -o "$scratch/4000.npz"
for search in "${searches[@]}"; do
  bench "4,000 prototypes, $search search" $((20 / ${#searches[@]})) "${workload[@]}" --search "$search"
  for preset in "${presets[@]}"; do
    bench "$preset on photographs, $search search" $((220 / ${#presets[@]} / ${#searches[@]})) \
      --model "$preset" --search "$search" --resize 256x256 "$samples"
  done
done
for pattern in noise stripes blank; do
  for search in "${searches[@]:0:${#searches[@]}-1}"; do
    bench "4,000 prototypes, $pattern, $search search" $((10 / (${#searches[@]} - 1))) \
      "${workload[@]}" --pattern "$pattern" --search "$search"
  done
done
step "$files files" 110 "$steps" many_files "$scratch" "$files" --device "$device" "${workload[@]}"

gpu_step "ncu: the hottest kernels" 70 "$steps" profile "$scratch" "${workload[@]}"
for tool in memcheck initcheck synccheck racecheck; do
  gpu_step "compute-sanitizer $tool" 40 "$steps" sanitize "$tool"
done
step "from files to file, beside PyTorch" 130 "$steps" pytorch "$device" "$crops"
exit "$failed"

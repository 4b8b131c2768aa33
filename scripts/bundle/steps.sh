#!/usr/bin/env bash
# The steps of report.sh that take more than one command. One that cannot run says why, and exits
# with 77.
# Usage: steps.sh STEP [ARGUMENT...]
set -euo pipefail
bundle=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
hmax=$bundle/bin/hmax
export LC_ALL=C

skip() {
  echo "$1"
  exit 77
}

need() { command -v "$1" >/dev/null || skip "$1 is not installed"; }

# copy_samples FOLDER COUNT
copy_samples() {
  local samples=("$bundle"/data/samples/*.{jpg,png}) sample i
  mkdir -p "$1"
  for ((i = 0; i < $2; ++i)); do
    sample=${samples[i % ${#samples[@]}]}
    cp "$sample" "$1/$i.${sample##*.}"
  done
}

devices() {
  lscpu | grep -E '^(Model name|CPU\(s\)|Flags)' || true
  if command -v nvidia-smi >/dev/null; then nvidia-smi || true; fi
  "$hmax" info
}

# agree SCRATCH PRESET   Inhibition is discontinuous, so with it 1 value in 100 may differ.
agree() {
  local allowed=0 device
  ! grep -q '"inhibit"' "$bundle/configs/$2.json" || allowed=0.01
  for device in cpu cuda; do
    "$hmax" extract "$bundle/data/samples" --model "$2" --resize 256x256 --device "$device" \
      --quiet -o "$1/$2-$device.csv"
  done
  awk -F, -v allowed="$allowed" '
    NR == FNR { wanted[FNR] = $0; rows = FNR; next }
    FNR == 1 { for (i = 1; i <= NF; ++i) features += $i ~ /^c2/; next }
    {
      columns = split(wanted[FNR], cpu, ",")
      for (i = 0; i < features; ++i) {
        value = cpu[columns - i]
        error = sqrt(($(NF - i) - value) ^ 2 / (value ^ 2 > 1 ? value ^ 2 : 1))
        if (error > largest) largest = error
        beyond += error > 1e-4 || $(NF - i) !~ /^-?[0-9]/
        ++values
      }
    }
    END {
      printf "%d of %d values differ by over 1e-4; the largest difference is %.1e\n", beyond, values, largest
      exit FNR != rows || values == 0 || beyond > allowed * values
    }' "$1/$2-cpu.csv" "$1/$2-cuda.csv"
}

# many_files SCRATCH COUNT OPTION...   A hundred folders hold the same images, and so must get the
# same bits, in whatever batches they fall.
many_files() {
  local folder=$1/many count=$2 began_ms data_bytes header_bytes i
  copy_samples "$folder/images/0" $((count / 100))
  for ((i = 1; i < 100; ++i)); do cp -al "$folder/images/0" "$folder/images/$i"; done
  began_ms=$(date +%s%3N)
  "$hmax" extract "$folder/images" --resize 256x256 -o "$folder/features.npy" --quiet "${@:3}"
  echo "$((count * 1000 / ($(date +%s%3N) - began_ms))) images/s, from the start to the finished file"

  head -n 1 "$folder/features.npy" | grep -aq "'shape': ($count,"
  header_bytes=$(head -n 1 "$folder/features.npy" | wc -c)
  data_bytes=$(($(stat -c %s "$folder/features.npy") - header_bytes))
  cmp --ignore-initial="$header_bytes:$((header_bytes + data_bytes / 100))" \
    --bytes=$((data_bytes * 99 / 100)) "$folder/features.npy" "$folder/features.npy"
  echo "Every copy of an image has the same features"
  rm -r "$folder"
}

# profile SCRATCH OPTION...   Sums the launches of one batch by kernel. Row y of a grid is image y,
# so the launches with two rows are the self-check's.
profile() {
  need ncu
  local metrics=gpu__time_duration.sum,launch__registers_per_thread unit
  for unit in sm__throughput sm__pipe_tensor_cycles_active l1tex__throughput gpu__dram_throughput \
    sm__warps_active; do
    metrics+=,$unit.avg.pct_of_peak_sustained_elapsed
  done
  copy_samples "$1/batch" 32
  ncu --clock-control none --metrics "$metrics" --csv --page raw --print-units base \
    --print-kernel-base demangled --log-file "$1/ncu.csv" \
    "$hmax" extract "$1/batch" --resize 256x256 --device cuda --quiet -o "$1/batch.npy" "${@:2}" ||
    { cat "$1/ncu.csv"; exit 1; }
  echo "A batch of 32 images, run once with each search. Each unit's figure is its percentage of the peak."
  echo "      us launches registers    SM tensor     L1   DRAM  warps  kernel"
  awk -F'","' -v metrics="$metrics" '
    function metric(i,  value) { value = $column[names[i]]; gsub(/[,"]/, "", value); return value }
    BEGIN { count = split(metrics, names, ",") }
    /^"ID"/ { sub(/"$/, ""); for (i = 1; i <= NF; ++i) column[$i] = i }
    /^"[0-9]/ && $column["Grid Size"] !~ /, 2, / {
      kernel = $column["Kernel Name"]
      gsub(/hmax::|cuda::|<unnamed>::|^void |\([^()]*\)$/, "", kernel)
      ++launches[kernel]
      nanoseconds[kernel] += metric(1)
      registers[kernel] = metric(2)
      for (i = 3; i <= count; ++i) busy[kernel, i] += metric(i) * metric(1)
    }
    END {
      for (kernel in launches) {
        printf "%8.1f %8d %9d", nanoseconds[kernel] / 1000, launches[kernel], registers[kernel]
        for (i = 3; i <= count; ++i) printf " %6.1f", busy[kernel, i] / nanoseconds[kernel]
        print "  " kernel
      }
    }' "$1/ncu.csv" | sort -rn | grep . || { cat "$1/ncu.csv"; exit 1; }
}

# sanitize TOOL
sanitize() {
  need compute-sanitizer
  compute-sanitizer --tool "$1" --error-exitcode 1 --print-limit 20 \
    "$bundle/bin/test_cuda" --source-file='*kernels_test*'
}

# pytorch DEVICE IMAGES
pytorch() {
  local python=${PYTHON:-python3}
  "$python" -c "import numpy, PIL, torch; assert '$1' == 'cpu' or torch.cuda.is_available()" 2>/dev/null ||
    skip "$python needs numpy, pillow and a torch that can use $1"
  "$python" -Bu "$bundle/scripts/compare_pytorch.py" --hmax "$hmax" --device "$1" \
    --threads "$(nproc)" --count "$2"
}

"$@"

#!/usr/bin/env bash
# Submits `hmax extract` as a Slurm job array, and the merge that follows it.
set -euo pipefail

usage() {
  cat <<'END'
Usage: submit.sh [OPTIONS] -o OUT -- INPUT... [OPTIONS OF hmax extract]

  -o, --output FILE      The merged feature file. Shards and logs go in FILE.shards/
  --shards N             Tasks in the array. Default: 8
  --cpus N               CPUs for each task. Default: 8
  --gpu                  Ask for one GPU a task, and compute on it. Default: the CPUs
  --gpus N               Ask for N GPUs a task, and compute on all of them
  --sbatch OPTION        For sbatch, in both jobs, such as --account=lab; repeatable
  --task-sbatch OPTION   For sbatch, in the array only, such as --partition=gpu; repeatable
  --force                Replace outputs made from other inputs or settings

Prints the array's job id, then the merge's. After a failure, the same command resumes.
The program is $HMAX, or else this checkout's build/hmax, or else hmax on the PATH.

Example:
  submit.sh --shards 20 --sbatch --time=2:00:00 -o features.npz -- photos --model serre2007
END
}

die() {
  echo "submit.sh: $*" >&2
  exit 2
}

output='' shards=8 cpus=8 gpus=0
both=() tasks=() device=() force=()
while (($#)); do
  case $1 in
    -o | --output | --shards | --cpus | --gpus | --sbatch | --task-sbatch)
      (($# > 1)) || die "$1 needs a value"
      case $1 in
        --shards) shards=$2 ;;
        --cpus) cpus=$2 ;;
        --gpus) gpus=$2 ;;
        --sbatch) both+=("$2") ;;
        --task-sbatch) tasks+=("$2") ;;
        *) output=$2 ;;
      esac
      shift
      ;;
    --gpu) gpus=1 ;;
    --force) force=(--force) ;;
    -h | --help) usage && exit ;;
    --) shift && break ;;
    *) die "unknown option $1; the inputs and the options of hmax extract go after --" ;;
  esac
  shift
done

[[ $output ]] || die "name the output with -o; see --help"
[[ $shards =~ ^[1-9][0-9]*$ && $cpus =~ ^[1-9][0-9]*$ ]] || die "--shards and --cpus take a whole number from 1"
[[ $gpus =~ ^(0|[1-9][0-9]*)$ ]] || die "--gpus takes a whole number"
if ((gpus > 0)); then
  tasks=(--gres="gpu:$gpus" "${tasks[@]}")
  ((gpus == 1)) && device=(--device cuda) || device=(--device cuda:all)
fi
for argument; do
  case $argument in
    - | --list=- | /dev/stdin | /dev/fd/*) die "tasks cannot share a pipe; put the list in a file" ;;
    -o | --output | --output=* | --shard | --shard=* | --force | --dry-run)
      die "$argument cannot go after --; see --help"
      ;;
  esac
done
# Where Slurm does not confine devices, a task would otherwise take a card that it was not granted.
gpu_request='(^| )((--gres|--tres-per-[a-z]+)[= ][^ ]*gpu|--gpus|-G)'
((${#device[@]})) || [[ "${both[*]} ${tasks[*]}" =~ $gpu_request ]] || device=(--device cpu)
command -v sbatch >/dev/null || die "sbatch is not on the PATH"

built=$(dirname "$(realpath "$0")")/../../build/hmax
[[ -x $built ]] || built=hmax
hmax=$(command -v "${HMAX:-$built}") || die "cannot find hmax; set HMAX to the program"
hmax=$(realpath "$hmax")

# Find mistakes now, not after a wait in the queue. A login node may have no GPU, and little memory.
HMAX_MEMORY=${HMAX_MEMORY:-1T} "$hmax" extract "$@" -o "$output" --device cpu --threads 1 --dry-run "${force[@]}" >&2

folder=$(realpath -m -- "$output.shards")
mkdir -p "$folder"
logs=${folder//%/%%}

# Prints a job script that runs its arguments, followed by the shell text in $1.
job() {
  local rest=$1
  shift
  printf '#!/usr/bin/env bash\n%s %s\n' "${*@Q}" "$rest"
  # Exit code 3 means that some images were refused, which must not hold up the merge.
  # shellcheck disable=SC2016
  echo 'status=$?; exit $((status == 3 ? 0 : status))'
}

# Submits the script on standard input, and prints its job id. Some sites add a banner.
submit() {
  local reply id
  reply=$(sbatch --parsable "$@") || exit
  id=$(sed -nE 's/^(Submitted batch job )?([0-9]+)(;.*)?[[:space:]]*$/\2/p' <<<"$reply" | tail -n 1)
  [[ $id ]] || die "cannot find a job id in what sbatch printed: $reply"
  echo "$id"
}

task="\$SLURM_ARRAY_TASK_ID"
array=$(job "--shard $task/$shards -o ${folder@Q}/$task-of-$shards.npz" \
  "$hmax" extract "${device[@]}" "${force[@]}" "$@" |
  submit --job-name=hmax-extract --array="0-$((shards - 1))" --nodes=1 --ntasks=1 \
    --cpus-per-task="$cpus" --requeue --open-mode=append --output="$logs/%a-of-$shards.log" \
    "${both[@]}" "${tasks[@]}")
echo "$array"

merge=$(job "${folder@Q}/*-of-$shards.npz" "$hmax" merge "${force[@]}" -o "$output" |
  submit --job-name=hmax-merge --dependency="afterok:$array" --kill-on-invalid-dep=yes \
    --open-mode=append --output="$logs/merge.log" "${both[@]}")
echo "$merge"
echo "submit.sh: submitted $shards tasks and their merge; the logs are in $folder" >&2

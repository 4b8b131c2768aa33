#!/usr/bin/env bash
# Runs a command beside a throwaway one-node Slurm that listens on loopback only:
#   local_cluster.sh COMMAND [ARGUMENT...]
# The node has two CPUs and a pretend GPU. Exits with 77 where it cannot start: it needs root, and
# the packages slurmctld, slurmd, slurm-client and munge.
set -euo pipefail
PATH=$PATH:/usr/sbin:/sbin

cannot() {
  echo "local_cluster.sh: $*" >&2
  exit 77
}

((EUID == 0)) || cannot "needs root"
for program in slurmctld slurmd sbatch munged mungekey; do
  command -v "$program" >/dev/null || cannot "needs $program"
done

# A network of its own, where that is allowed, keeps it apart from any real Slurm.
if [[ ${1-} == --isolated ]]; then
  shift
  hostname localhost
  ip link set lo up
  ip address add 127.0.0.2/8 dev lo # Name lookup fails while 127.0.0.1 is the only address.
elif command -v ip >/dev/null && unshare --net --uts true 2>/dev/null; then
  exec unshare --net --uts "$0" --isolated "$@"
fi
host=$(hostname -s)
[[ $(getent ahostsv4 "$host") == 127.* ]] || cannot "the daemons would listen beyond loopback"

state=$(mktemp -d /tmp/hmax-slurm.XXXXXX)
chmod 755 "$state"
daemons=()
stop() {
  timeout 5 scancel --user=root 2>/dev/null || true
  kill "${daemons[@]}" 2>/dev/null || true
  wait
  rm -rf "$state"
}

port=$((20000 + $$ % 5000 * 2))
export SLURM_CONF=$state/slurm.conf
cat >"$SLURM_CONF" <<END
ClusterName=hmax
SlurmctldHost=$host(127.0.0.1)
SlurmctldPort=$port
SlurmdPort=$((port + 1))
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket=$state/munge.socket
StateSaveLocation=$state/controller
SlurmdSpoolDir=$state/node
SlurmctldPidFile=$state/slurmctld.pid
SlurmdPidFile=$state/slurmd.pid
ProctrackType=proctrack/linuxproc
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
GresTypes=gpu
NodeName=$host NodeAddr=127.0.0.1 CPUs=2 Gres=gpu:1
PartitionName=main Nodes=ALL Default=YES
END
echo 'Name=gpu File=/dev/null' >"$state/gres.conf"
mkdir "$state/controller" "$state/node"
trap stop EXIT

# Waits up to 20 seconds for its arguments to succeed.
await() {
  for _ in {1..200}; do
    "$@" && return
    sleep 0.1
  done
  cat "$state/daemons.log" >&2
  echo "local_cluster.sh: Slurm did not start" >&2
  exit 1
}

node_is_idle() { [[ $(sinfo --noheader --format=%t 2>/dev/null) == idle ]]; }

mungekey --create --keyfile="$state/munge.key"
munged --foreground --key-file="$state/munge.key" --socket="$state/munge.socket" \
  --pid-file="$state/munged.pid" --seed-file="$state/munged.seed" &>>"$state/daemons.log" &
daemons+=($!)
await test -S "$state/munge.socket"
for daemon in slurmctld slurmd; do
  "$daemon" -D &>>"$state/daemons.log" &
  daemons+=($!)
done
await node_is_idle

"$@"

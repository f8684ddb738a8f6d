#!/usr/bin/env bash
# Usage: .ci/slurm.sh start|stop FOLDER
# A private one-node Slurm for the tests, with its configuration, key and state in FOLDER. Needs root.
set -euo pipefail
folder=$(realpath "$2")
export SLURM_CONF=$folder/slurm.conf PATH=$PATH:/usr/sbin

install() {
  if ! hash slurmctld slurmd sbatch munged 2>/dev/null; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends munge slurm-client slurmctld slurmd
  fi
}

free_ports() {
  python3 -c 'import socket
sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(2)]
print(*(each.getsockname()[1] for each in sockets))'
}

configure() {
  local host controller_port node_port
  host=$(hostname -s)
  read -r controller_port node_port < <(free_ports)
  cat >"$SLURM_CONF" <<CONF
ClusterName=tests
SlurmctldHost=$host
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmctldPort=$controller_port
SlurmdPort=$node_port
SlurmUser=root
AuthInfo=socket=$folder/munge.socket
StateSaveLocation=$folder/state
SlurmdSpoolDir=$folder/spool
SlurmctldPidFile=$folder/slurmctld.pid
SlurmdPidFile=$folder/slurmd.pid
SlurmctldLogFile=$folder/slurmctld.log
SlurmdLogFile=$folder/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1
SlurmdParameters=config_overrides
KillWait=2
ReturnToService=2
NodeName=$host CPUs=4 RealMemory=16000
PartitionName=main Nodes=ALL Default=YES MaxTime=INFINITE State=UP
CONF
}

start() {
  install
  mkdir -p "$folder/state" "$folder/spool"
  chmod 755 "$folder"
  configure
  (umask 077 && head -c 128 /dev/urandom >"$folder/munge.key")
  munged --force --key-file="$folder/munge.key" --socket="$folder/munge.socket" --pid-file="$folder/munged.pid" \
    --log-file="$folder/munged.log" --seed-file="$folder/munged.seed"
  slurmctld
  slurmd
  for _ in {1..60}; do
    if [[ $(sinfo --noheader --format=%T) == idle ]]; then return; fi
    sleep 0.5
  done
  tail "$folder"/*.log >&2
  return 1
}

stop() {
  local daemon
  for daemon in slurmd slurmctld munged; do
    if [[ -f $folder/$daemon.pid ]]; then kill "$(<"$folder/$daemon.pid")" || true; fi
  done
}

case $1 in
  start) start ;;
  stop) stop ;;
  *) exit 2 ;;
esac

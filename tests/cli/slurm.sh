# Starts a one-node Slurm and grades with it. It runs in namespaces of its own, and all ends with it.
set -euo pipefail
state=$PWD/../slurm
mkdir -p "$state"/{control,node}
chmod 755 .. "$state"
ip link set lo up
# With 127.0.0.1 alone, Slurm's address look-up fails.
ip address add 127.0.0.2/8 dev lo

head -c 128 /dev/urandom >"$state/key"
chmod 400 "$state/key"
munged --foreground --force --key-file "$state/key" --socket "$state/munge" \
    --pid-file "$state/munge.pid" --seed-file "$state/seed" 2>"$state/munge.log" &

export SLURM_CONF=$state/slurm.conf
cat >"$SLURM_CONF" <<CONF
ClusterName=test
SlurmctldHost=$(hostname -s)(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$state/munge
StateSaveLocation=$state/control
SlurmdSpoolDir=$state/node
SlurmctldPidFile=$state/control.pid
SlurmdPidFile=$state/node.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
NodeName=node NodeHostname=$(hostname -s) NodeAddr=127.0.0.1 CPUs=4
PartitionName=short Nodes=node State=UP
CONF

until_so() { until "$@"; do sleep 0.1; done; }
is_idle() { sinfo --noheader --format=%T 2>/dev/null | grep -qx idle; }
bobs_task() { squeue --noheader --array --states=RUNNING --format=%i | grep '_2$'; }
is_queue_empty() { [ -z "$(squeue --noheader)" ]; }
until_so test -S "$state/munge"
slurmctld -D 2>"$state/control.log" &
slurmd -D -N node 2>"$state/node.log" &
until_so is_idle

# There is no default partition, so nothing runs unless the option gets through.
grade=("$AUTOGRADE" grade class --time-limit 10s --slurm 3 -- --partition=short)

"${grade[@]}" --begin=now+1hour >interrupted.log 2>&1 &
grader=$!
until_so grep -q Submitted interrupted.log
kill -INT $grader
if wait $grader; then exit 1; fi
until_so is_queue_empty

"${grade[@]}" >died.log 2>&1 &
grader=$!
scancel --signal=KILL --full "$(until_so bobs_task)"
if wait $grader; then exit 1; fi

"${grade[@]}" >resumed.log 2>&1

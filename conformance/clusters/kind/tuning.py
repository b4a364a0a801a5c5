"""Shell scripts that make a new kind node cheaper to run. They only save time: a node works without them."""

# kubeadm's v1beta3 has no option for the control plane's environment, so it gets patches. They are written into the
# node, since a mount needs a folder that Docker's engine can see. kubeadm ignores the other files in /kind.
COLLECT_GARBAGE_LESS_OFTEN = """
for name in etcd kube-apiserver kube-controller-manager kube-scheduler; do
  echo "{spec: {containers: [{name: $name, env: [{name: GOGC, value: '400'}]}]}}" >"/kind/$name.yaml"
done
true
"""

# With SCHED_BATCH a process that wakes waits its turn, which halves the context switches of a busy node. The pods
# inherit it.
SCHEDULE_IN_BATCHES = """
for process in /proc/[0-9]*; do chrt --all-tasks --batch --pid 0 "${process#/proc/}"; done
true
"""

"""A shell script that makes a new kind node cheaper to run. It only saves time: a node works without it."""

# With SCHED_BATCH a process that wakes waits its turn, which halves the context switches of a busy node. The pods
# inherit it.
SCHEDULE_IN_BATCHES = """
for process in /proc/[0-9]*; do chrt --all-tasks --batch --pid 0 "${process#/proc/}"; done
true
"""

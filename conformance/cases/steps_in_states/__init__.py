"""Each thing that a user or a cluster can do to a job, in each state in which it can happen, as generated cases."""

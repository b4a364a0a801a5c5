"""Drive a cluster and an operator through a case, and record what happens. Nothing here judges."""

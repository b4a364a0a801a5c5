"""One run: its cluster, its operator, which case may run when, and the path of a case."""

"""A correct task queue: a master, and workers that run its tasks in mini-batches."""

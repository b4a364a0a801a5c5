"""This machine: processes, ports, the cache, sandboxes."""

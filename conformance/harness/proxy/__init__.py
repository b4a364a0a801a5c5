"""The fault proxy, between a host-process operator and the API server."""

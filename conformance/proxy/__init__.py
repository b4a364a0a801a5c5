"""The fault proxy, between the operator and the API server."""

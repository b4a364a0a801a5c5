"""A kind cluster."""

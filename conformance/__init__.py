"""Tells whether a Kubernetes job operator reports job status truthfully."""

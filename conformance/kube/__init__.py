"""Talking to an API server: the client, the watch, kubeconfigs."""

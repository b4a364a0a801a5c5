"""Opens a stored run, and checks it against its own evidence. Nothing in a stored run is trusted."""

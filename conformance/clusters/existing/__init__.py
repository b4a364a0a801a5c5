"""A cluster that is the user's. A run creates and deletes only its own labelled namespaces in it."""

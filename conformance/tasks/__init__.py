"""Getting a task driver ready."""

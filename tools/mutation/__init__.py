"""Measure the suite with bugs that nobody chose: mechanical changes to the reference operator's correct code."""

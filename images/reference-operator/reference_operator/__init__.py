"""A small job operator that tells the truth. It uses the standard library, and none of the suite."""

"""Install, stop and restart the operator under test."""

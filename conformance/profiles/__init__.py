"""Load and validate a profile, render a job with it, and read a status with it."""

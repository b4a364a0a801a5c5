"""Search for the bugs that nobody wrote a case for."""

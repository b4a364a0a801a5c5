"""Job shapes, contracts, history entries and verdicts: data, no I/O."""

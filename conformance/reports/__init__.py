"""Everything that is made from results."""

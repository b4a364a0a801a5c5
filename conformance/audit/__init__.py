"""Judge saved or live jobs by the rules that one look at them can decide."""

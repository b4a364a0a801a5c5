"""Try a profile's expressions on real jobs, so that its mistakes are not taken for the operator's."""

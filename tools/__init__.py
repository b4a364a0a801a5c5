"""What the Makefile runs beside the tests: mutants, benchmarks, soak runs and generated docs."""

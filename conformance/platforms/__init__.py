"""Judge every shipped kind of job that a cluster serves, from outside it or from inside."""

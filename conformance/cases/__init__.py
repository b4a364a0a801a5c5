"""The pytest cases. Each drives a job and says how it should end; every rule then judges what happened."""

from conformance.api import Case, Variant, case

__all__ = ["Case", "Variant", "case"]

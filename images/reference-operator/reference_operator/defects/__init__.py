"""Bugs of the kinds that real operators have had. manifests/reference-defects.yaml describes each."""

from reference_operator.defects import (
    claims,
    conditions,
    counts,
    deciding,
    endings,
    nodes,
    order,
    pods,
    policies,
    queueing,
    retries,
    shutdown,
    submitting,
    times,
    timing,
)
from reference_operator.defects.registry import DEFECTS

__all__ = [
    "DEFECTS",
    "claims",
    "conditions",
    "counts",
    "deciding",
    "endings",
    "nodes",
    "order",
    "pods",
    "policies",
    "queueing",
    "retries",
    "shutdown",
    "submitting",
    "times",
    "timing",
]

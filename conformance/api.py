"""All that a case or a rule imports, the shipped cases included. docs/own-cases.md is its manual."""

from conformance.declaring import Case, Variant, case
from conformance.errors import NotApplicable, SetupError
from conformance.expected.ledger import Ledger
from conformance.expected.trace import JobTrace
from conformance.faults.added_container_kill import AddedContainerKill
from conformance.faults.leader import LeaderChange
from conformance.faults.node_loss import LostNode
from conformance.faults.nodes import NodeCutOff, NodeDrain, NodeKill
from conformance.faults.outage import Outage
from conformance.faults.pod_loss import Eviction, PhaseFlip, PodDeletion, PodFailure, Preemption
from conformance.faults.quota import ChildQuota, PodQuota
from conformance.faults.rival import RivalWorkload
from conformance.faults.stuck_pod import StuckPod
from conformance.faults.upgrade import Upgrade
from conformance.faults.watches import WatchExpiry, WatchHold
from conformance.faults.writes import WriteFault, WriteHold
from conformance.harness.faults import Faults, injecting
from conformance.harness.job import Job
from conformance.harness.replica import Replica
from conformance.harness.trial import Refused, Trial
from conformance.model.case import Company, JobRequest, Requirement
from conformance.model.contract import Contract
from conformance.model.fault import Effect, NodeLoss, Target, Watched
from conformance.model.features import Feature
from conformance.model.history import Action, Goal
from conformance.model.ledger import WorkPlan
from conformance.model.premise import Premise
from conformance.model.shape import (
    CLEANUP_FEATURES,
    FIRST_RETRYABLE_EXIT_CODE,
    RESTART_FEATURES,
    Cleanup,
    Hindrance,
    JobOptions,
    JobShape,
    Restart,
    Shutdown,
)
from conformance.model.status import OUTCOMES, Outcome
from conformance.model.timeouts import NEXT_SECOND, Timeouts
from conformance.model.verdict import Level
from conformance.rules.own import rule
from conformance.rules.rule import Finding, Findings

__all__ = [
    "CLEANUP_FEATURES",
    "FIRST_RETRYABLE_EXIT_CODE",
    "NEXT_SECOND",
    "OUTCOMES",
    "RESTART_FEATURES",
    "Action",
    "AddedContainerKill",
    "Case",
    "ChildQuota",
    "Cleanup",
    "Company",
    "Contract",
    "Effect",
    "Eviction",
    "Faults",
    "Feature",
    "Finding",
    "Findings",
    "Goal",
    "Hindrance",
    "Job",
    "JobOptions",
    "JobRequest",
    "JobShape",
    "JobTrace",
    "LeaderChange",
    "Ledger",
    "Level",
    "LostNode",
    "NodeCutOff",
    "NodeDrain",
    "NodeKill",
    "NodeLoss",
    "NotApplicable",
    "Outage",
    "Outcome",
    "PhaseFlip",
    "PodDeletion",
    "PodFailure",
    "PodQuota",
    "Preemption",
    "Premise",
    "Refused",
    "Replica",
    "Requirement",
    "Restart",
    "RivalWorkload",
    "SetupError",
    "Shutdown",
    "StuckPod",
    "Target",
    "Timeouts",
    "Trial",
    "Upgrade",
    "Variant",
    "WatchExpiry",
    "WatchHold",
    "Watched",
    "WorkPlan",
    "WriteFault",
    "WriteHold",
    "case",
    "injecting",
    "rule",
]

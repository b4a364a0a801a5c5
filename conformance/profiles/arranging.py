"""Fit a case's wish for workers and support to the roles that an operator has."""

from typing import Literal

from conformance.errors import NotApplicable
from conformance.model.contract import Contract

# every-role: optional work roles (a chief, a master) get a replica too. required: only the roles that must.
# omitted and zero: the workers are alone, and the other roles are left out or listed at 0 replicas.
Others = Literal["every-role", "required", "omitted", "zero"]


def arrange(contract: Contract, workers: int, support: bool, others: Others) -> dict[str, int]:
    """Replicas by role. The last work role is the main one; it gets as many workers as it can take."""
    *leading, main = contract.roles_that("work")
    sizes: dict[str, int] = {}
    for name, role in contract.roles.items():
        if name == main:
            sizes[name] = 0
        elif others in ("omitted", "zero"):
            if role.min:
                raise NotApplicable(f"Every job needs a replica in role {name}.")
            if role.must_be_listed and others == "omitted":
                raise NotApplicable(f"Every job must list role {name}.")
            if others == "zero" and not role.may_be_empty:
                raise NotApplicable(f"A job may leave role {name} out, but not list it with 0 replicas.")
            if others == "zero":
                sizes[name] = 0
        elif role.min or role.must_be_listed or (support if role.does == "support" else others == "every-role"):
            sizes[name] = max(role.min, 1)
    if others == "zero" and len(sizes) == 1:
        raise NotApplicable("The job API has only one role.")

    role = contract.roles[main]
    wanted = max(workers - sum(sizes.get(name, 0) for name in leading), role.min)
    sizes[main] = min(wanted, role.max or wanted)
    if workers and not sizes[main]:
        del sizes[main]
    return sizes

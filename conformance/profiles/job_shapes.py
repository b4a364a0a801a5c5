"""Fit a case's wish for workers and support to the roles that an operator has."""

from typing import Any, Literal

from conformance.errors import NotApplicable
from conformance.model.case import JobRequest
from conformance.model.contract import Contract
from conformance.model.shape import JobOptions, JobShape
from conformance.model.timeouts import Timeouts

# usual: the roles of a typical job. every-role: all work roles (a chief, a master). required: only the roles that must.
# omitted and zero: the workers are alone, and the other roles are left out or listed at 0 replicas.
Others = Literal["usual", "every-role", "required", "omitted", "zero"]


def requested_shapes(request: JobRequest, contract: Contract, timeouts: Timeouts, **keys: Any) -> list[JobShape]:
    """`keys` take the place of the request's own."""
    return shapes_for(contract, **request.keys(contract, timeouts) | keys)


def shapes_for(
    contract: Contract,
    *,
    workers: int = 2,
    support: bool = False,
    others: Others = "usual",
    replicas: int | None = None,
    each: Literal["policy", "other-shape"] | None = None,
    copies: int = 1,
    **options: Any,
) -> list[JobShape]:
    """One job, or one for `each`. `replicas` counts those of every role. `options` are the fields of JobOptions."""
    if each == "policy":
        return [policy_shape(contract, name, **options) for name in contract.policies] * copies
    if order := options.get("depends_on"):
        sizes = [arrange(contract, len(order), support=False, others="omitted")]
        if list(sizes[0].values()) != [len(order)]:
            raise NotApplicable(f"No job can have {len(order)} workers.")
    elif each == "other-shape":
        sizes = other_shapes(contract, workers)
    else:
        sizes = [_filled_up(contract, replicas, others) if replicas else arrange(contract, workers, support, others)]
    return [JobShape(roles=roles, options=JobOptions(**options)) for roles in sizes] * copies


def arrange(contract: Contract, workers: int, support: bool, others: Others) -> dict[str, int]:
    """Replicas by role. The last work role is the main one; it gets as many workers as it can take."""
    *leading, main = contract.roles_that("work")
    sizes: dict[str, int] = {}
    for name, role in contract.roles.items():
        asked_for = support if role.does == "support" else others == "every-role"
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
        elif role.min or role.must_be_listed or asked_for or (role.usual and others != "required"):
            sizes[name] = max(role.min, 1)
    if others == "zero" and len(sizes) == 1:
        raise NotApplicable("The job API has only one role.")

    role = contract.roles[main]
    fewest = max(role.min, int(role.usual and others == "usual"))
    wanted = max(workers - sum(sizes.get(name, 0) for name in leading), fewest)
    sizes[main] = min(wanted, role.max or wanted)
    if workers and not sizes[main]:
        del sizes[main]
    return sizes


def policy_shape(contract: Contract, name: str, **options: Any) -> JobShape:
    """The usual job, with this policy."""
    chosen = contract.under(name)
    roles = arrange(chosen, chosen.policy.workers, support=False, others="usual")
    return JobShape(roles=roles, options=contract.options_of(name).model_copy(update=options))


def other_shapes(contract: Contract, workers: int) -> list[dict[str, int]]:
    """A job for each success clause that the usual job does not meet, and one for the rule that holds without any."""
    usual, required = (arrange(contract, workers, True, others) for others in ("usual", "required"))
    with_a_leader = [
        {name: required.get(name, 1) for name in contract.roles if name in required or name == leader}
        for leader in contract.roles_that("work")
    ]
    by_clause: dict[int | None, dict[str, int]] = {}
    for roles in [usual, required, *with_a_leader]:
        by_clause.setdefault(contract.deciding_clause(JobShape(roles=roles)), roles)
    if len(by_clause) == 1:
        raise NotApplicable("The contract decides the success of every job as it does that of the usual one.")
    return list(by_clause.values())[1:]


def _filled_up(contract: Contract, replicas: int, others: Others) -> dict[str, int]:
    """Where one launcher is all the work, those that serve it make up the number."""
    roles = arrange(contract, replicas, support=False, others=others)
    unlimited = [name for name in contract.roles_that("support") if contract.roles[name].max is None]
    if (missing := replicas - sum(roles.values())) > 0:
        if not unlimited:
            raise NotApplicable(f"No job can have {replicas} replicas.")
        roles[unlimited[-1]] = roles.get(unlimited[-1], 0) + missing
    return roles

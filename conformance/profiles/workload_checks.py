"""Whether a profile's roles, claims and `workload` section fit together."""

from collections.abc import Iterator

from conformance.errors import nearest
from conformance.model.contract import Contract
from conformance.model.features import Feature
from conformance.profiles.schema import ProfileDocument
from conformance.profiles.templates import names_in
from conformance.profiles.yaml_source import Location

Mistakes = Iterator[tuple[Location, str]]


def mistakes_in_workload(document: ProfileDocument) -> Mistakes:
    workload, contract = document.workload, document.to_contract()
    yield from _in_roles(document, contract, [])
    for name in document.policies:
        yield from _in_roles(document, contract.under(name), ["policies", name])
    for where, keys in (
        (["workload", "creates"], workload.creates),
        (["job", "containerOf"], document.job.container_of),
    ):
        for name in keys.keys() - contract.role_names:
            yield [*where, name], f"is not one of the roles.{nearest(name, contract.role_names) or ' Remove it.'}"
    for name in workload.creates.keys() & {name for name, role in contract.roles.items() if not role.created_by}:
        yield ["workload", "creates", name], f"nothing says who creates them. Give the role {name} `createdBy`."
    if workload.api and not contract.hosts_work:
        yield ["workload", "api"], "no pod would serve it. Give a work role `hostsWork: true`."
    if workload.api and document.install.process and document.install.process.opens_ports:
        yield ["install", "process", "opensPorts"], "from a network of its own it cannot reach the work API. Remove it."
    if workload.submitter and not workload.api:
        yield ["workload", "submitter"], "it has nothing to submit to. Add `workload.api`."
    if (
        workload.submitter
        and not workload.submitter.container
        and "submitterPod" not in names_in(document.job.manifest)
    ):
        yield ["workload", "submitter"], "the job has no such pod. Put {{ submitterPod }} in `job.manifest`."
    for feature, key in ((Feature.WORK_API, "api"), (Feature.SUBMITTER, "submitter")):
        if feature in document.features and not getattr(workload, key):
            yield ["features", feature.value], f"no case could test this claim. Add `workload.{key}`."
    if Feature.POD_COLLECTION in document.features and contract.hosts_work:
        yield ["features", Feature.POD_COLLECTION.value], "a pod that hosts work never finishes. Remove the claim."


def _in_roles(document: ProfileDocument, contract: Contract, within: Location) -> Mistakes:
    for name, role in contract.roles.items():
        where = [*within, "roles", name]
        creator = contract.roles.get(role.created_by or "")
        if (role.kept_up or role.created_by) and (role.does == "work" or role.fatal):
            key = "keptUp" if role.kept_up else "createdBy"
            yield [*where, key], "such a role cannot end the job. Give it `does: support` and `fatal: false`."
        if role.kept_up and role.created_by:
            yield [*where, "keptUp"], "is for pods that the operator creates. Remove it, or `createdBy`."
        if role.created_by and (not creator or creator.created_by or (creator.min, creator.max) != (1, 1)):
            yield [*where, "createdBy"], "must name a role that the operator starts, with `min: 1` and `max: 1`."
        if role.created_by and name not in document.workload.creates:
            yield [*where, "createdBy"], f"nothing describes these pods. Add `workload.creates.{name}`."
        if role.hosts_work and (role.does, role.max) != ("work", 1):
            yield [*where, "hostsWork"], "is for a role with `does: work` and `max: 1`. Correct the role."
        if role.hosts_work and not document.workload.api:
            yield [*where, "hostsWork"], "nothing describes its API. Add `workload.api`."

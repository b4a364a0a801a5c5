"""Whether a profile's job says what the case asked for."""

import json
from dataclasses import astuple

from pydantic.alias_generators import to_camel

from conformance.errors import SetupError
from conformance.harness.admission import lists_an_empty_role
from conformance.model.features import Feature
from conformance.model.history import Submission
from conformance.profiles.profile import Profile
from conformance.profiles.rendering import RenderedJob
from conformance.profiles.workload_pod import Placement

_OPTIONS_WITH_A_VALUE = {
    "retry_limit": Feature.RETRY_LIMIT,
    "deadline": Feature.DEADLINE,
    "ttl": Feature.TTL,
    "suspend": Feature.SUSPEND,
}


def check_rendering(profile: Profile, placement: Placement, submission: Submission, rendered: RenderedJob) -> None:
    """A profile that leaves out what the case is about would have the operator judged on another job."""
    shape, options = submission.shape, submission.shape.options

    def manifests(**changes: object) -> list[object]:
        other = submission.model_copy(update={"shape": shape.model_copy(update=changes)})
        return list(astuple(profile.render(other, placement)))

    for role in (role for role, size in shape.roles.items() if not size and shape.replicas()):
        if not lists_an_empty_role(list(astuple(rendered)), manifests(roles=shape.roles | {role: 1})):
            raise SetupError(
                f"The profile's job does not list role {role} with 0 replicas, as this case needs. Correct `job`. "
                "If no job may list that role so, give it `mayBeEmpty: false`."
            )
    if any(options.depends_on or ()) and manifests(options=options.without_waiting()) == list(astuple(rendered)):
        raise SetupError(
            "The profile's job is the same whatever its workers wait for. "
            "Put {{ dependsOn }} or {{ dependencyList }} into the `role` of that feature."
        )
    if shape.exit_handler and shape.exit_handler.as_role not in json.dumps(astuple(rendered)):
        raise SetupError(
            "The profile's job lacks its exit handler. Put {{ exitHandler }} into that feature's `manifest`."
        )
    for key, feature in () if options.policy else _OPTIONS_WITH_A_VALUE.items():
        if (value := getattr(options, key)) is not None:
            other = options.model_copy(update={key: not value if isinstance(value, bool) else value + 1})
            if manifests(options=other) == list(astuple(rendered)):
                raise SetupError(
                    f"The profile's job is the same whatever its {feature.value!r} is. "
                    f"Put {{{{ {to_camel(key)} }}}} into that feature's fragments."
                )

"""Stop a run whose profile is blind: it would accuse the operator in most cases, and pass it in the rest."""

from conformance.assets import PROFILES
from conformance.errors import SetupError, UsageError
from conformance.profiles.departures import departures
from conformance.profiles.profile import Profile
from conformance.session.case_runner import CaseRunner
from conformance.session.coordinator import Coordinator
from conformance.session.doctor.diagnosis import Diagnosis, Reading
from conformance.session.doctor.probe import probe
from conformance.session.environment import Environment

_TIMES = ("status.startTime", "status.completionTime")


def vet_profile(environment: Environment) -> None:
    profile = environment.plan.profile
    if not profile.document.has_job_api:
        return
    if profile.sources[0].path.parent == PROFILES and not departures(profile):
        return  # its expressions are known to fit, so what they miss is missing
    try:
        sighting = probe(CaseRunner(Coordinator(environment)), "succeeded")
    except SetupError:
        return  # the cases will say whose fault it is
    if blind := _blind(profile, Diagnosis(profile, [sighting]).readings()):
        lines = "".join(f"\n    {each.key}" + (f": write  {each.fix}" if each.fix else "") for each in blind)
        raise UsageError(
            f"No case was run, because these expressions of the profile read nothing from a job that has what they "
            f"look for:{lines}\n`job-conformance doctor` with the same options shows what each expression reads."
        )


def _blind(profile: Profile, readings: list[Reading]) -> list[Reading]:
    """Only where the job shows the thing elsewhere. Where it does not, the operator may be at fault."""
    empty = [each for each in readings if each.mark == "NOTHING"]
    # A field that only repeats a condition may be one that the operator forgets.
    by_condition = "succeeded" in profile.document.status.condition_types
    keys = [
        "status.conditions",
        "status.conditionTypes.succeeded" if by_condition else "status.states.succeeded",
        *_TIMES,
    ]
    if not any(each.key.startswith("status.counts.") and each.mark == "ok" for each in readings):
        keys += ["status.counts.active", "status.counts.succeeded"]
    return [each for each in empty if each.key.startswith("pods.") or (each.key in keys and each.fix)]

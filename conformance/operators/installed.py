"""An operator that was in the cluster before the run, and must be there after it."""

from conformance.errors import NotPermitted
from conformance.model.settings import Settings


def check_disruption_is_allowed(settings: Settings) -> None:
    if not settings.allow_disruption:
        raise NotPermitted("The case stops the operator, or may crash it. Permit that with --allow-disruption.")

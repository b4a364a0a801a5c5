"""What Allure shows of a case beyond pytest's own outcome."""

from conformance.model.history import History
from conformance.model.results import CaseResult
from conformance.profiles.profile import Profile
from conformance.reports.timeline import timeline


def describe_case(result: CaseResult, history: History, history_text: str, profile: Profile) -> None:
    """Call it while the case's test runs."""
    import allure

    allure.dynamic.title(result.id)
    allure.dynamic.description(result.summary)
    allure.dynamic.parent_suite(profile.name)
    allure.dynamic.suite(result.family)
    allure.dynamic.parameter("conformance_case", result.id)
    allure.dynamic.parameter("operator", profile.name)
    allure.dynamic.tag(result.level, *(each.rule for each in [*result.violations, *result.advisories]))
    for moment in timeline(history, profile.reader):
        if moment.lane == "step":
            with allure.step(f"{moment.seconds:.2f}s {moment}"):
                pass
    allure.attach(history_text, name="history", attachment_type="text/plain", extension="jsonl")

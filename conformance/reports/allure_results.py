"""What Allure shows of a case beyond pytest's own outcome."""

from collections.abc import Callable, Generator
from contextlib import suppress

from conformance.model.results import CaseResult
from conformance.model.text import printable
from conformance.reports.explanation import Story
from conformance.reports.markdown import plain

_STEPS_BEFORE = 50
_STEPS_AFTER = 10


def ignore_failed_writes() -> Callable[[], None]:
    """On a full disk Allure would raise inside pytest's hooks. Our own next write names the cause. Returns the undo."""
    import allure_commons

    def write(self: object) -> Generator[None, object, object]:
        with suppress(OSError):
            return (yield)
        return []

    hook = allure_commons.hookimpl(wrapper=True)(write)
    guard = type("Guard", (), dict.fromkeys(("report_result", "report_container", "report_attached_data"), hook))()
    allure_commons.plugin_manager.register(guard)
    return lambda: allure_commons.plugin_manager.unregister(guard)


def describe_case(result: CaseResult, story: Story, history_text: str, operator: str) -> None:
    """Call it while the case's test runs."""
    import allure

    allure.dynamic.title(printable(result.id))
    allure.dynamic.description(plain(result.summary))
    allure.dynamic.parent_suite(printable(operator))
    allure.dynamic.suite(result.family)
    allure.dynamic.severity("critical" if result.level == "core" else "normal")
    allure.dynamic.parameter("conformance_case", result.id)
    allure.dynamic.parameter("operator", operator)
    allure.dynamic.tag(result.level.value, *(each.rule for each in [*result.violations, *result.advisories]))
    for index in story.excerpt(_STEPS_BEFORE, _STEPS_AFTER):
        moment = None if index is None else story.moments[index]
        title = f"{moment.seconds:.2f}s {moment.lane}: {moment}" if moment else "…"
        with suppress(AssertionError), allure.step(title):
            if moment and index == story.here:
                raise AssertionError(printable(f"{result.rules[0]}: {result.violations[0].message}"))
    allure.attach(history_text, name="history", attachment_type="text/plain", extension="txt")

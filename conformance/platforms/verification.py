"""Check a platform's bundle: each run, that they belong together, and all that was concluded from them."""

from collections import Counter
from collections.abc import Iterator

from conformance.errors import UsageError
from conformance.model.platform import PLATFORM_VERSION, Platform
from conformance.platforms.bundle import FRONT_FILES, assessed, front_files
from conformance.profiles.departures import closest_shipped
from conformance.reports.digests import SUMS, parse_sums, suite_digest
from conformance.verify.inspection import Inspection, changed_files
from conformance.verify.stored_run import PLATFORM, StoredRun


def read_platform(bundle: StoredRun) -> Platform:
    return bundle.document(PLATFORM, Platform, PLATFORM_VERSION)


class PlatformInspection:
    """`platform` is as this build concludes it, by its own baselines."""

    def __init__(self, bundle: StoredRun) -> None:
        self.bundle = bundle
        self._said = read_platform(bundle)
        self.is_same_build = self._said.suite_digest == suite_digest()
        self.runs: dict[str, Inspection] = {}
        self.problems = [*self._digests(), *self._runs()]
        self.reports = {name: run.specification.concluded(run.report) for name, run in self.runs.items()}
        self.platform = assessed(self._said, self.reports)
        if self.is_same_build and not self.problems:
            self.problems += self._views()

    def _digests(self) -> Iterator[str]:
        sums = parse_sums((self.bundle.read(SUMS) or b"").decode(errors="replace"))
        due = {*FRONT_FILES, *(f"{each.profile}/{SUMS}" for each in self._said.operators if not each.why_no_run)}
        yield from changed_files(self.bundle, sums)
        yield from (f"{name} is not in {SUMS}." for name in sorted(due - sums.keys()))
        yield from (f"{name} belongs to no run in {PLATFORM}. That was dropped." for name in sorted(sums.keys() - due))

    def _runs(self) -> Iterator[str]:
        names = Counter(each.profile for each in self._said.operators if not each.why_no_run)
        for name, times in names.items():
            try:
                run = self.runs[name] = Inspection(self.bundle.inner(name))
            except UsageError as error:
                yield f"{name}: {error}"
                continue
            yield from (f"{name}: {problem}" for problem in run.problems)
            report, said, shipped = run.report, self._said, run.profile and closest_shipped(run.profile)
            mismatches = {
                f"{PLATFORM} lists it {times} times": times > 1,
                f"its run is of {report.operator.name}": report.operator.name != name,
                "it is compared with another profile": {report.operator.shipped_profile, shipped and shipped.name}
                != {name},
                f"it ran on {report.cluster.kind}, and not on the platform": report.cluster.kind != "existing",
                "it ran on another release of Kubernetes": report.cluster.kubernetes not in (None, said.kubernetes),
                "it names another vendor or product": report.submitter != said.submitter,
                "it began before the platform's runs did": report.started < said.started,
                "another build of the suite made it": report.suite_digest != said.suite_digest,
            }
            yield from (f"{name}: {mismatch}." for mismatch, holds in mismatches.items() if holds)

    def _views(self) -> Iterator[str]:
        for name, data in front_files(self.bundle, self.platform, self.reports).items():
            if self.bundle.read(name) != data and name != SUMS:
                yield f"{name} is not what the runs give."

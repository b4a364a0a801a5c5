"""Join the shards of a run into the folder that one whole run would have written."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import fields, replace
from functools import partial
from pathlib import Path

from conformance.errors import UsageError
from conformance.model.results import Report
from conformance.model.settings import Settings, flag_for
from conformance.model.text import listing, printable
from conformance.reports.allure_results import ALLURE, run_wide_files
from conformance.reports.bundle import FILES, OPERATOR_LOG, PROFILE, write_bundle
from conformance.reports.case_view import CaseView
from conformance.reports.command import for_one_case, options_in, without
from conformance.reports.folder import OutputFolder
from conformance.reports.run_result import concluded
from conformance.verify.inspection import Inspection
from conformance.verify.stored_run import open_run

# The shards must share every other option of a run.
_MAY_DIFFER = (
    *("--shard", "--context"),  # each shard has a cluster of its own
    "--timeout-scale",  # the whole gets the lowest
    *("--operator", "--kubernetes", "--known-failures"),  # what they stand for is among the facts
)
# None stands for a shard whose cluster or operator never started.
_FACTS: dict[str, Callable[[Report], object]] = {
    "the number of shards": lambda report: report.shard and report.shard.of,
    "the operator": lambda report: report.operator.name,
    "the profile": lambda report: report.profile_digest,
    "--set": lambda report: sorted(report.operator.overrides.items()),
    "the operator's version": lambda report: report.operator.version,
    "the cluster": lambda report: report.cluster.kind,
    "the Kubernetes version": lambda report: report.cluster.kubernetes,
    "the known failures": lambda report: [str(each) for each in report.known_failures if not each.defect],
}


def merge(paths: Sequence[Path], out: Path) -> Report:
    """Nothing is written unless every shard is there, verifies, and fits the others."""
    shards = sorted(map(_open_shard, paths), key=lambda each: each.report.shard.number if each.report.shard else 0)
    if any(out.resolve() == shard.run.path.resolve() for shard in shards):
        raise UsageError(f"{out} is one of the shards. Give --out a folder of its own.")
    _check_fit(shards)
    report = _joined(shards)
    run_wide = {f"{ALLURE}/{name}": text for name, text in run_wide_files(report).items()}
    with closing(OutputFolder(out)) as folder:
        folder.open([*FILES, *run_wide, *(case.history for case in report.cases if case.history)], paths)
        log = _copy_files(shards, folder)
        for name, text in run_wide.items():
            folder.write(name, text, with_digest=False)
        write_bundle(folder, report, dict(_case_views(shards, report.command)), log)
        folder.replace_earlier()
    return report


def _open_shard(path: Path) -> Inspection:
    shard = Inspection(open_run(path))
    if shard.report.shard is None:
        raise UsageError(f"{path} is not a shard. Make each with `run --shard I/N`, or compare runs with `matrix`.")
    if shard.problems:
        raise UsageError(f"{path} does not verify: {shard.problems[0]} Run that shard again.")
    if not shard.is_same_build:
        raise UsageError(f"{path} was written by another build of the suite. Run and merge the shards with one build.")
    return shard


def _check_fit(shards: list[Inspection]) -> None:
    flags = [flag for field in fields(Settings) if (flag := flag_for(field.name)) not in _MAY_DIFFER]
    aspects, profile = _FACTS | {flag: partial(_given, flag) for flag in flags if flag not in _FACTS}, shards[0].profile
    if not (profile and profile.builds_its_image):
        aspects["the operator's image or binary"] = lambda report: report.operator.identity
    for name, read in aspects.items():
        values = {str(value): shard.run.path for shard in shards if (value := read(shard.report)) is not None}
        if len(values) > 1:
            told = listing(f"{path} has {value}" for value, path in values.items())
            raise UsageError(f"The shards differ in {name}: {told}. Run them all alike.")
    given = [shard.report.shard for shard in shards if shard.report.shard]
    numbers = Counter(shard.number for shard in given)
    if missing := [f"{number}/{given[0].of}" for number in range(1, given[0].of + 1) if not numbers[number]]:
        raise UsageError(f"The shards lack {listing(missing)}. Give the folder of every shard.")
    if twice := [f"{number}/{given[0].of}" for number, times in numbers.items() if times > 1]:
        raise UsageError(f"The shards hold {listing(twice)} more than once. Give each once.")
    cases = Counter(case.id for shard in shards for case in shard.report.cases)
    if shared := [case_id for case_id, times in cases.items() if times > 1]:
        raise UsageError(f"More than one shard ran {listing(shared)}. Give them all the same --scenarios.")


def _given(flag: str, report: Report) -> str:
    return " ".join(sorted(options_in(report.command).get(flag, []))) or f"no {flag}"


def _case_views(shards: list[Inspection], command: str) -> Iterator[tuple[str, CaseView]]:
    """An explanation ends with the command, which must be the whole run's."""
    for shard in shards:
        for case in (each for each in shard.report.cases if each.id in shard.case_views):
            view = shard.case_views[case.id]
            old, new = (printable(for_one_case(each, case.id)) for each in (shard.report.command, command))
            yield case.id, replace(view, explanation=view.explanation.replace(old, new))


def _joined(shards: list[Inspection]) -> Report:
    reports, required = [shard.report for shard in shards], shards[0].specification.cases
    first = next((report for report in reports if report.operator.identity), reports[0])
    order = {case.id: position for position, case in enumerate(required)}
    # A shard has these only if one of its cases needs them.
    earlier = {"earlier_identity": max(report.operator.earlier_identity or "" for report in reports) or None}
    equipment = {
        "spare_nodes": max(report.cluster.spare_nodes for report in reports),
        "kueue": max(report.cluster.kueue or "" for report in reports) or None,
    }
    builds = dict.fromkeys(report.operator.identity for report in reports if report.operator.identity)
    whole = {
        "shard": None,
        # The whole is only as patient as its most hasty shard.
        "command": without(min(reports, key=lambda report: report.timeout_scale).command, ["--shard"]),
        "started": min(report.started for report in reports),
        "seconds": round(sum(report.seconds for report in reports), 1),
        "operator": first.operator.model_copy(update={"identity": ", ".join(builds) or None, **earlier}),
        "cluster": first.cluster.model_copy(update=equipment),
        "known_failures": list({each.model_dump_json(): each for r in reports for each in r.known_failures}.values()),
        "cases": sorted((c for report in reports for c in report.cases), key=lambda c: order.get(c.id, len(order))),
    }
    return concluded(first.model_copy(update=whole), required)


def _copy_files(shards: list[Inspection], folder: OutputFolder) -> str:
    """Returns the operator's log."""
    logs = []
    for shard in shards:
        for name in [PROFILE, *(case.history for case in shard.report.cases if case.history)]:
            folder.write(name, shard.run.read(name) or b"")
        for name in shard.run.names_in(ALLURE):
            if (data := shard.run.read(name)) is not None:
                folder.write(name, data, with_digest=False)
        if log := shard.run.read(OPERATOR_LOG):
            logs.append(f"=== shard {shard.report.shard} ===\n".encode() + log)
    folder.write(OPERATOR_LOG, joined := b"\n".join(logs))
    return joined.decode(errors="replace")

from conformance.expected.trace import JobTrace
from conformance.rules.rule import Family, Finding, Findings
from conformance.rules.sources import upstream_report

family = Family("Operator survives", "No job crashes the operator.")


@family.rule(
    "An operator MUST NOT crash, whatever jobs the API server accepts.",
    reason="One user's job then stops the status of everybody's, again after every restart.",
    source=upstream_report("ray-project/kuberay", 4102, "Fixes a crash of the operator on a job with no cluster spec."),
    when=lambda job: job.versions,
    any_settings=True,
)
def operator_survives(job: JobTrace) -> Findings:
    for at, crash in job.crashes:
        yield Finding(at, f"The operator crashed while this job existed: {crash.detail}")

import re
from pathlib import Path

import pytest

from conformance.errors import NotApplicable
from conformance.model.features import PROMISES
from conformance.model.history import Submission
from conformance.model.shape import JobOptions, JobShape
from conformance.profiles import task_driver
from conformance.profiles.loading import load_profile, shipped_names
from conformance.profiles.schema import ProfileDocument
from conformance.profiles.workload_pod import Placement

REFERENCE = (Path(__file__).parents[2] / "docs/profiles.md").read_text()
WORKLOADS = "".join((Path(__file__).parents[2] / f"docs/{each}.md").read_text() for each in ("workloads", "workflows"))


@pytest.mark.parametrize("name", shipped_names())
def test_a_shipped_profile_loads_and_fetches_only_a_pinned_release(name):
    manifests = load_profile(name).document.install.manifests or ""
    assert "://" not in manifests or re.search(r"[/=]v\d+\.\d+\.\d+(/|$)", manifests)


def test_a_promise_does_not_bind_the_options_that_it_excludes():
    def render(restart):
        shape = JobShape(roles={"worker": 1}, options=JobOptions(restart=restart, retry_limit=2))
        return load_profile("volcano-job").render(Submission(job=1, namespace="n", name="j", shape=shape), Placement())

    assert render("replace").job["spec"]["maxRetry"] == 2
    with pytest.raises(NotApplicable, match="together with 'restart-in-place'"):
        render("in-place")


def test_the_reference_page_names_every_key_and_every_promise():
    schema = ProfileDocument.model_json_schema()
    models = [schema, *(each for name, each in schema["$defs"].items() if name not in vars(task_driver))]
    keys = {key for model in models for key in model.get("properties", {})}
    assert {key for key in keys if not re.search(rf"[`.]{key}[`.]", REFERENCE + WORKLOADS)} == set()
    assert [feature for feature, text in PROMISES.items() if f"| `{feature}` | {text} |" not in REFERENCE] == []

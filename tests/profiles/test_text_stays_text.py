import json
import sys
from contextlib import closing

import pytest

from conformance.errors import SetupError
from conformance.model.history import Submission
from conformance.model.settings import Settings
from conformance.model.shape import JobShape
from conformance.profiles.loading import load_profile
from conformance.profiles.workload_pod import Placement
from conformance.session.environment import Environment
from conformance.session.plan import make_plan


def in_job(template):
    return f"variables: {{note: null}}\njob: {{manifest: {{spec: {{note: {json.dumps(template)}}}}}}}"


@pytest.mark.parametrize(
    "template",
    [
        "{{ name.__class__.__mro__ }}",
        "{{ name | attr('__class__') }}",
        "{{ '{0.__class__}'.format(name) }}",
        "{{ range.__globals__ }}",
        "{{ sizes.clear() }}",
        "{% include 'mine.yaml' %}",
    ],
)
def test_a_template_reaches_nothing_but_its_values(refusal, template):
    assert "job.manifest.spec.note: cannot fill" in refusal(in_job(template))


@pytest.mark.parametrize(
    ("template", "cause"),
    [
        ("{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}", "no loops"),
        ("{{ 9 ** (9 ** 9) }}", "raise to a power"),
        ("{{ 'a' * 10000000000 }}", "repeat text"),
        ("{{ range(3) }}", "not JSON"),
    ],
)
def test_a_template_that_would_hang_or_crash_a_run_is_refused(refusal, template, cause):
    assert cause in refusal(in_job(template))


def test_yaml_builds_no_python_objects(refusal):
    assert "has no meaning here" in refusal("title: !!python/object/apply:os.getcwd []")


def test_a_variable_is_not_parsed_as_a_template_or_as_yaml(variant):
    note = '{{ 6 * 7 }}"\nsuspend: true'
    profile = load_profile(variant(in_job("{{ note }}")), {"note": note})
    submission = Submission(job=1, namespace="n", name="j", shape=JobShape(roles={"Worker": 1}))
    spec = profile.render(submission, Placement()).job["spec"]
    assert (spec.keys(), spec["note"]) == ({"roles", "note"}, note)


@pytest.mark.cluster
def test_a_command_and_its_environment_reach_the_program_as_they_are(variant, tmp_path):
    received, touched = tmp_path / "received", tmp_path / "touched"
    words = [f"$(touch {touched})", f"`touch {touched}`", f"; touch {touched}", "two words", "*", "$HOME", "'"]
    program = f"import json, os, sys; json.dump([sys.argv[1:], os.environ['NOTE']], open({str(received)!r}, 'w'))"
    install = {
        "process": {"command": [sys.executable, "-c", program, *words], "env": {"NOTE": words[0]}},
        "args": ["{{ note }}"],
    }
    path = variant(f"variables: {{note: null}}\ninstall: {json.dumps(install)}")
    with closing(Environment(make_plan(Settings(path, "embedded", variables={"note": words[2]})))) as environment:  # noqa: SIM117
        with pytest.raises(SetupError, match="did not start"):
            environment.start()
    assert json.loads(received.read_text()) == [[*words, words[2]], words[0]]
    assert not touched.exists()

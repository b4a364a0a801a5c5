import json

import pytest
import yaml

from conformance.model.history import Submission
from conformance.model.shape import JobShape
from conformance.profiles.loading import load_profile, shipped_names
from conformance.profiles.profile import Profile
from conformance.profiles.redaction import Redactor
from conformance.profiles.schema import ProfileDocument
from conformance.profiles.workload_pod import Placement
from conformance.reports.stored_profile import profile_yaml


def as_verify_reads_it(profile):
    redactor = Redactor.for_run(profile)
    document = ProfileDocument.model_validate(yaml.safe_load(profile_yaml(profile, redactor)))
    return Profile(profile.name, document, redactor.variables(profile.overrides))


def expressions(profile):
    return {each.key: each.text for each in profile.reader.expressions()}


@pytest.fixture
def written(tmp_path):
    def load(text, **variables):
        (tmp_path / "mine.yaml").write_text(text)
        return load_profile(str(tmp_path / "mine.yaml"), variables)

    return load


@pytest.mark.parametrize("name", shipped_names())
def test_a_shipped_profile_is_stored_whole(name):
    profile = load_profile(name)
    assert as_verify_reads_it(profile).document == profile.document.model_copy(update={"extends": None})


def test_the_name_of_a_webhooks_secret_stays_in_the_log():
    line = "waiting for training-operator-webhook-cert"
    assert Redactor.for_run(load_profile("tfjob")).text(line) == line


@pytest.mark.parametrize(
    ("parent", "password"),
    [("pytorchjob", "pytorch"), ("pytorchjob-v1alpha2", "pytorch"), ("jobset", "leases"), ("tfjob", "serving")],
)
def test_a_password_that_is_also_a_name_leaves_the_profile_fit_to_judge(written, parent, password):
    profile = written(f"extends: {parent}\nvariables: {{password: null}}", password=password)
    stored = as_verify_reads_it(profile)
    assert expressions(stored) == expressions(profile)
    assert stored.overrides == {"password": "REDACTED"}


@pytest.mark.parametrize("overrides", [{}, {"label_key": "another"}])
def test_a_variable_that_an_expression_uses_is_kept_and_any_other_secret_is_not(written, overrides):
    profile = written(
        "extends: reference\nvariables: {label_key: job_name, license_key: 5ecret-one}\n"
        "pods: {job: 'metadata.labels.{{ label_key }}'}\ninstall: {process: {env: {TOKEN: 5ecret-two}}}",
        **overrides,
    )
    stored = as_verify_reads_it(profile)
    assert expressions(stored) == expressions(profile)
    assert "5ecret" not in str(stored.document.to_json())
    assert Redactor.for_run(profile).text("job_name 5ecret-one 5ecret-two") == "job_name REDACTED REDACTED"


@pytest.mark.parametrize(
    ("template", "filled"),
    [
        ("{{ dict(automountServiceAccountToken=true) }}", {"automountServiceAccountToken": True}),
        ("{{ dict(token=name, cache_key=sizes.Worker) }}", {"token": "j", "cache_key": 2}),
        ("{{ dict(password='5ecret', user='me') }}", {"password": "REDACTED", "user": "me"}),
        ("{{ {'data': {'size': number} } }}", {"data": {"size": 1}}),
        ("{{ ['--token=' ~ name, 'b'] }}", ["--token=j", "b"]),
        ("{{ 'X_KEY=5ecret\\'s' }}", "REDACTED"),
        ("TOKEN={{ name }} X_KEY=5ecret\r\n {{- number }}", "TOKEN=j X_KEY=REDACTED1"),
        ("{% if number %}password=5ecret{% endif %}{# token=5ecret #}", "password=REDACTED"),
        ("https://me:5ecret@{{ name }}/", "https://REDACTED@j/"),
        ({"token": "{{ binary or '5ecret' }}"}, {"token": "REDACTED"}),
    ],
)
def test_a_template_loses_its_secrets_and_can_still_be_filled_in(written, template, filled):
    stored = as_verify_reads_it(
        written(json.dumps({"extends": "reference", "job": {"manifest": {"spec": {"note": template}}}}))
    )
    submission = Submission(job=1, namespace="n", name="j", shape=JobShape(roles={"Worker": 2}))
    assert stored.render(submission, Placement()).job["spec"]["note"] == filled
    assert "5ecret" not in str(stored.document.to_json())


def test_jmespath_that_names_a_token_is_stored_whole(written):
    test = "spec.token=='a'"
    workload = {"creates": {"Server": {"template": f"{test} || spec.roles.Server.template"}}}
    profile = written(json.dumps({"extends": "reference-driver", "audit": {"needsNoWork": test}, "workload": workload}))
    assert as_verify_reads_it(profile).document == profile.document.model_copy(update={"extends": None})

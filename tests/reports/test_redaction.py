import json

import pytest

from conformance.model.history_format import parse_history
from conformance.model.settings import Settings
from conformance.profiles.loading import load_profile
from conformance.profiles.redaction import Redactor
from conformance.reports.command import command_line
from tests.reports.runs import FAILING

SECRET = "s3cr3tValue9" + "Xy" * 5
KEY_LINE = (SECRET * 3)[:64]
KEY = "PRIVATE KEY-----"


@pytest.mark.parametrize(
    "text",
    [
        f"Authorization: Bearer {SECRET}",
        f"-H 'Authorization: Basic {SECRET}=='",
        f"got eyJhbGciOiJSUzI1NiJ9.{SECRET}.c2ln from the file",
        f"-----BEGIN EC {KEY}\n{SECRET}\n-----END EC {KEY}",
        f"-----BEGIN {KEY}\\n{SECRET}",
        f"    {KEY_LINE}\n    -----END {KEY}",
        f"client-key-data: LS0tLS1CRUdJTi{SECRET}",
        f"cloning https://bot:{SECRET}@git.example.test/a",
        f"GET /chart.tgz?X-Amz-Signature={SECRET}&b=1",
        f"using ghp_{SECRET}",
        f"AWS_SECRET_ACCESS_KEY={SECRET} HOME=/",
        f'{{"password": "two words {SECRET}"}}',
        f'{{"msg":"config {{\\"apiKey\\":\\"{SECRET}\\"}}"}}',
        f"{{'token': '{SECRET}'}}",
        f"--db-password {SECRET} --v 2",
        f'rest.Config{{BearerToken:"{SECRET}"}}',
        f"EnvVar{{Name:HF_TOKEN,Value:{SECRET},ValueFrom:nil}}",
        f'{{"name":"HF_TOKEN","value":"{SECRET}"}}',
        f'{{"data":{{"any":"{SECRET}"}},"kind":"Secret"}}',
        f"&Secret{{Data:map[string][]byte{{any: {SECRET}}}}}",
        f"WANDB_KEY={SECRET} train",
        f"train --wandb_key={SECRET}",
        f"train --wandb-key {SECRET}",
        f"train --wandb_key '{SECRET}'",
        f"DB_PASS={SECRET}; MYSQL_PWD={SECRET}; dbPass={SECRET}",
        f'{{"wandb_key": "{SECRET}"}}',
        f"postgres://app:{SECRET}/{SECRET}@db/x",
        f"postgres://app:12/{SECRET}@db/x",
        f"redis://:a@{SECRET}#?'{SECRET}@db",
        f"posting to https://hooks.chat.test/services/T0/B0/{SECRET}",
        f"posting to https://chat.test/api/webhooks/1234/{SECRET}",
    ],
)
def test_a_secret_is_known_by_its_form(text):
    assert SECRET not in Redactor().text(text)


@pytest.mark.parametrize(
    "text",
    [
        'secret "webhook-cert" not found',
        "invalid token: expired",
        "Bearer authentication failed",
        "image: example.test/operator@sha256:" + "ab" * 32,
        "automountServiceAccountToken",
        "--token-file=/var/run/file secretName=cert",
        "Requeuing key=default/job",
        "automountServiceAccountToken=true",
        "topologyKey=zone bypass=1",
        "docker-pullable://registry.test:5000/operator@sha256:" + "ab" * 32,
        'Post "https://webhook.system.svc:443/validate-example-test-v1-fit?timeout=10s": EOF',
    ],
)
def test_ordinary_text_stays(text):
    assert Redactor().text(text) == text


@pytest.mark.parametrize(
    "data",
    [
        {"env": [{"name": "WANDB_API_KEY", "value": SECRET}]},
        {"kind": "Secret", "stringData": {"any": SECRET}},
        {"args": ["--token", SECRET]},
        {"annotations": {"example.test/password": SECRET}},
    ],
)
def test_a_secret_is_known_by_its_place(data):
    assert SECRET not in str(Redactor().data(data))


def test_a_secret_is_known_by_its_value(monkeypatch):
    monkeypatch.setenv("REGISTRY_PASS", "from-the-environment")
    redactor = Redactor.for_run(load_profile("reference"), "Bearer of-the-cluster")
    assert redactor.text("saw from-the-environment, of-the-cluster") == "saw REDACTED, REDACTED"


def with_note(tmp_path, note, **variables):
    job = {"pod": {"metadata": {"annotations": {"note": note}}}}
    profile = {"extends": "reference", "variables": dict.fromkeys(variables), "job": job}
    (tmp_path / "mine.yaml").write_text(json.dumps(profile))
    return Redactor.for_run(load_profile(str(tmp_path / "mine.yaml"), variables))


@pytest.mark.parametrize(
    ("password", "text", "clean"),
    [
        ("pw123", "train pw123 /pw123x cHcxMjM=", "train REDACTED /REDACTEDx REDACTED="),
        ("admin", "as admin, the administrator", "as REDACTED, the administrator"),
        ("test", "login test of job-conformance.test/job", "login REDACTED of job-conformance.test/job"),
        ("2027", "pin 2027 at 2027-01-01", "pin REDACTED at 2027-01-01"),
        ("7", "mysql -p7 on 7 pods", "mysql REDACTED on 7 pods"),
        ("a{{b}}c", "saw a{{b}}c", "saw REDACTED"),
    ],
)
def test_any_password_is_hidden_and_the_words_that_resemble_it_are_not(tmp_path, password, text, clean):
    assert with_note(tmp_path, "mysql -p{{ dbPassword }}", dbPassword=password).text(text) == clean


@pytest.mark.parametrize("note", ["--token={{ any }}", "X_KEY={{ any | trim }} run", "https://me:{{ any }}@a.test"])
def test_a_variable_that_is_filled_in_where_text_has_a_secret_is_one(tmp_path, note):
    redactor = with_note(tmp_path, note + " {{ other }}", any=SECRET, other="plain")
    assert redactor.variables({"any": SECRET, "other": "plain"}) == {"any": "REDACTED", "other": "plain"}
    assert redactor.text(f"saw {SECRET}") == "saw REDACTED"


def test_the_password_of_a_url_is_hidden_without_the_url(tmp_path):
    redactor = with_note(tmp_path, "", dsn="postgres://app:Zm9v%2FYmFy@db/x")
    assert redactor.text("password Zm9v/YmFy refused") == "password REDACTED refused"


def test_a_label_that_the_profile_reads_is_no_secret_whatever_its_name(tmp_path):
    (tmp_path / "mine.yaml").write_text("extends: reference\npods: {job: metadata.labels.job_key}")
    clean = Redactor.for_run(load_profile(str(tmp_path / "mine.yaml"))).data({"job_key": "a", "other_key": "b"})
    assert clean == {"job_key": "a", "other_key": "REDACTED"}


def test_the_command_holds_no_secret():
    variables = {"licenseKey": SECRET, "manifests": f"https://me:{SECRET}@example.test/a.yaml", "image": "a:1"}
    command = command_line(Settings(operator="any", variables=variables), Redactor())
    assert SECRET not in command
    assert "--set image=a:1" in command


def test_a_history_without_secrets_is_unchanged_even_by_a_password_that_is_one_of_our_words(run):
    history = parse_history(run.history(FAILING).read_text(), FAILING)
    assert Redactor().history(history) == history
    clean = Redactor(["job-conformance.test/v1", "test", "pod", "True", "never", "added", "2027"]).history(history)
    assert clean == history

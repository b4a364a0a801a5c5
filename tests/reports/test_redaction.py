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


def test_the_command_holds_no_secret():
    variables = {"licenseKey": SECRET, "manifests": f"https://me:{SECRET}@example.test/a.yaml", "image": "a:1"}
    command = command_line(Settings(operator="any", variables=variables), Redactor())
    assert SECRET not in command
    assert "--set image=a:1" in command


def test_a_history_without_secrets_is_unchanged_even_by_a_password_that_is_one_of_our_words(run):
    history = parse_history(run.history(FAILING).read_text(), FAILING)
    assert Redactor().history(history) == history
    clean = Redactor(["job-conformance.test/v1"]).history(history)
    assert clean == history

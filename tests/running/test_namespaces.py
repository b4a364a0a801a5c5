from types import SimpleNamespace

from conformance.harness import job_client
from conformance.kube.client import NAMESPACES


def test_a_name_that_another_case_has_is_drawn_again(reference_environment, monkeypatch):
    draws = iter(["c0ffee", "c0ffee", "decaf0"])
    monkeypatch.setattr(job_client, "secrets", SimpleNamespace(token_hex=lambda _: next(draws)))
    names = [reference_environment.new_job_client().new_namespace() for _ in range(2)]
    assert [name.rpartition("-")[2] for name in names] == ["c0ffee", "decaf0"]
    assert all(reference_environment.cluster.api.find(NAMESPACES.path(name=name)) for name in names)

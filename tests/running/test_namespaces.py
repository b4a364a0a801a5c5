from types import SimpleNamespace

from conformance.clusters.api import NAMESPACES
from conformance.harness import site


def test_a_name_that_another_case_has_is_drawn_again(reference_environment, monkeypatch):
    draws = iter(["c0ffee", "c0ffee", "decaf0"])
    monkeypatch.setattr(site, "secrets", SimpleNamespace(token_hex=lambda _: next(draws)))
    names = [reference_environment.new_site().new_namespace() for _ in range(2)]
    assert [name.rpartition("-")[2] for name in names] == ["c0ffee", "decaf0"]
    assert all(reference_environment.cluster.api.find(NAMESPACES.path(name=name)) for name in names)

"""allure-pytest reports the cases, with what the suite knows of each."""

import json
import re

import pytest

from tests.runner.options import DEFECT, FAILING, QUICK, R

pytestmark = pytest.mark.cluster

CASES = """
    import threading

    import allure
    from conformance.api import case

    both = threading.Barrier(2)

    def test_ordinary():
        pass

    def play(trial, name):
        with allure.step(f"step of {name}"):
            both.wait(60)
            allure.attach(f"note of {name}", name="note")
            allure.dynamic.story(f"story of {name}")
            both.wait(60)
        trial.submit(workers=1).succeeds()

    @allure.feature("Retries")
    @case()
    @allure.issue("https://tracker.example.test/7")
    def test_first(trial):
        play(trial, "first")

    @allure.title("The other one")
    @allure.severity("minor")
    @case()
    def test_second(trial):
        play(trial, "second")
"""


def labels(result, name):
    return [label["value"] for label in result["labels"] if label["name"] == name]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("front", "options", "folder"),
    [("run", ["--own=test_mine.py"], "out/allure-results"), ("pytest", ["--alluredir=allure", "-n2"], "allure")],
)
def test_what_an_own_case_tells_allure_is_in_its_own_result(project, front, options, folder):
    project.write("test_mine.py", CASES)
    status, output = getattr(project, front)(*R, "--case=first", "--case=second", *options)
    assert status == 0, output
    results = project.allure(folder)
    assert results.keys() == {"first", "The other one", *(["test_ordinary"] if front == "pytest" else [])}
    first, second = results["first"], results["The other one"]
    assert (labels(first, "feature"), first["links"][0]["url"]) == (["Retries"], "https://tracker.example.test/7")
    assert (labels(first, "severity"), labels(second, "severity")) == (["normal"], ["minor"])
    for name, result in ("first", first), ("second", second):
        own, *timeline = result["steps"]
        assert (own["name"], labels(result, "story")) == (f"step of {name}", [f"story of {name}"])
        assert [(project.path / folder / each["source"]).read_text() for each in own["attachments"]] == [
            f"note of {name}"
        ]
        assert any("Succeeded=True" in step["name"] for step in timeline)
        attached = {each["name"]: project.path / folder / each["source"] for each in result["attachments"]}
        assert json.loads(attached["history"].read_text().splitlines()[0])["case"] == name
        seconds = next(case["seconds"] for case in project.report()["cases"] if case["id"] == name)
        assert result["stop"] - result["start"] == round(seconds * 1000)
    assert max(first["start"], second["start"]) < min(first["stop"], second["stop"])


@pytest.mark.slow
def test_only_runs_of_one_cell_share_a_history(project):
    def identity(out, *options):
        assert project.pytest(*R, f"--out={out}", f"--case={QUICK}", *options)[0] == 0
        result = project.allure(f"{out}/allure-results")[QUICK]
        return result["historyId"], {each["name"]: each["value"] for each in result["parameters"]}

    first, again, other_build = identity("a"), identity("b"), identity("c", "--operator-version=2")
    assert first == again
    assert first[1]["Kubernetes"] == project.report("a")["cluster"]["kubernetes"]
    assert (first[0] != other_build[0], other_build[1]["build"]) == (True, "2")


def test_the_command_and_plain_pytest_write_the_same_bundle(project):
    options = (*R, DEFECT, "--strict", f"--case={QUICK}", f"--case={FAILING}", "--case=other-shapes[all-succeed]")
    assert project.run(*options, "--out=a")[0] == project.pytest(*options, "--out=b", "-n2")[0] == 1

    def bundle(folder):
        report = project.report(folder)
        files = [str(file.relative_to(project.path / folder)) for file in (project.path / folder).rglob("*")]
        cases = [
            (each["id"], each["verdict"], [v["rule"] for v in each.get("violations", [])]) for each in report["cases"]
        ]
        allure = {
            name: (each["historyId"], each["status"], sorted(map(str, each["labels"])), each["parameters"])
            for name, each in project.allure(f"{folder}/allure-results").items()
        }
        same = {key: value for key, value in report.items() if key not in ("started", "seconds", "cases", "findings")}
        return sorted(re.sub(r"[0-9a-f-]{36}", "", name) for name in files), cases, allure, same

    assert bundle("a") == bundle("b")
    assert "operator.log" in bundle("a")[0], "even if the operator printed nothing"

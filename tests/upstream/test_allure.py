"""The real Allure commands render a matrix of runs. They need Node.js, and Allure 2 needs Java."""

import json
import shutil
import subprocess
import sys

import pytest

from tests.runner.options import FAILING, QUICK

pytestmark = [pytest.mark.upstream, pytest.mark.cluster]


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """`again` is a second run of the cell `new`. Only the Kubernetes version tells the cells apart."""
    folder = tmp_path_factory.mktemp("matrix")
    for name, kubernetes in ("old", "1.33"), ("new", "1.34"), ("again", "1.34"):
        defect = "variables: {defect: scheduler-decides}" if kubernetes == "1.34" else ""
        (folder / name).mkdir()
        (folder / name / "mine.yaml").write_text(f"extends: reference\n{defect}")
        options = [f"--operator={name}/mine.yaml", f"--kubernetes={kubernetes}", f"--case={QUICK}", f"--case={FAILING}"]
        command = [sys.executable, "-m", "conformance", "run", "--cluster=embedded", f"--out={name}/out", *options]
        assert subprocess.run(command, cwd=folder).returncode == (kubernetes == "1.34")
    return folder


def allure(package, folder, *arguments):
    subprocess.run(["npx", "--yes", "--package", package, "allure", *map(str, arguments)], cwd=folder, check=True)


def test_allure_2(runs, tmp_path):
    old, new, again = (shutil.copytree(runs / n / "out/allure-results", tmp_path / n) for n in ("old", "new", "again"))
    allure("allure-commandline@2", tmp_path, "generate", old, new, "-o", "first")
    counts = json.loads((tmp_path / "first/widgets/summary.json").read_text())["statistic"]
    assert (counts["passed"], counts["failed"], counts["total"]) == (3, 1, 4)
    assert "Breaks success-needs-finished-work" in (tmp_path / "first/data/categories.json").read_text()

    shutil.copytree(tmp_path / "first/history", again / "history")
    allure("allure-commandline@2", tmp_path, "generate", again, "-o", "second")
    results = [json.loads(file.read_text()) for file in tmp_path.glob("second/data/test-cases/*.json")]
    earlier = {each["name"]: [item["status"] for item in each["extra"]["history"]["items"]] for each in results}
    assert earlier == {QUICK: ["passed"], FAILING: ["failed"]}


def test_allure_3(runs, tmp_path):
    for name in ("old", "new"):
        shutil.copytree(runs / name / "out/allure-results", tmp_path / "both", dirs_exist_ok=True)
    shutil.copytree(runs / "again/out/allure-results", tmp_path / "again")
    (tmp_path / "allurerc.json").write_text(json.dumps({"historyPath": "history.jsonl"}))
    allure("allure@3", tmp_path, "generate", "both", "-o", "first")
    counts = json.loads((tmp_path / "first/summary.json").read_text())["stats"]
    assert (counts["passed"], counts["failed"], counts["total"]) == (3, 1, 4)

    allure("allure@3", tmp_path, "generate", "again", "-o", "second")
    results = [json.loads(file.read_text()) for file in tmp_path.glob("second/data/test-results/*.json")]
    earlier = {each["name"]: [item["status"] for item in each["history"]] for each in results}
    assert earlier == {QUICK: ["passed"], FAILING: ["failed"]}

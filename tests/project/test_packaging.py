import email
import json
import os
import re
import site
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.cluster
@pytest.mark.parametrize(("origin", "operator"), [("wheel", "reference"), ("git", "batch-job")])
def test_the_installed_package_runs_without_the_checkout(tmp_path, origin, operator):
    pip = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
    if origin == "wheel":
        run(*pip, "wheel", "--no-deps", "--no-build-isolation", "--wheel-dir", tmp_path, ROOT)
        (source,) = tmp_path.glob("*.whl")
    elif (ROOT / ".git").exists():
        source = f"git+{ROOT.as_uri()}"
    else:
        pytest.skip("this is no git checkout")
    venv = tmp_path / "a place with spaces"
    run(sys.executable, "-m", "venv", "--without-pip", venv)
    (packages,) = venv.glob("lib/*/site-packages")
    run(*pip, "install", "--no-deps", "--no-build-isolation", "--target", packages, source)
    # The dependencies come from our environment. Its .pth files, which lead to the checkout, are not read.
    (packages / "dependencies.pth").write_text(site.getsitepackages()[0])
    python, clean = venv / "bin/python", {"cwd": tmp_path, "env": {**os.environ, "PYTHONPATH": ""}}

    assert str(venv) in run(python, "-c", "from conformance.assets import PROFILES; print(PROFILES)", **clean)
    about = email.message_from_bytes(next(packages.glob("job_conformance-*/METADATA")).read_bytes())
    (source,) = [url for name, url in (each.split(", ") for each in about.get_all("Project-URL")) if name == "Source"]
    links = re.findall(r"\]\((.*?)\)", about.get_payload())
    in_the_tag = [re.fullmatch(rf"{source}/(?:blob|raw)/v{about['Version']}/([^#]+).*", link) for link in links]
    assert links
    assert all(match and (ROOT / match[1]).exists() for match in in_the_tag), links
    options = ["--operator", operator, "--cluster", "embedded", "--case", "all-succeed"]
    run(python, packages / "bin/job-conformance", "run", *options, **clean)
    report = json.loads((tmp_path / "results" / operator / "report.json").read_text())
    assert [case["verdict"] for case in report["cases"]] == ["pass", "pass"]

import shutil
import subprocess
import sys
import tomllib
import zipfile
from importlib.metadata import metadata

import pytest
from packaging.specifiers import SpecifierSet

from tests.helpers import REPOSITORY


def test_pip_and_the_docs_allow_only_the_pythons_that_the_runtime_is_built_for():
    project = tomllib.loads((REPOSITORY / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    allowed = SpecifierSet(project["requires-python"])
    versions = [f"3.{minor}" for minor in range(9, 20) if f"3.{minor}.1" in allowed]
    # Not torch's classifiers, which name a Python that it has no wheel for.
    built_for = metadata("onnxruntime").get_all("Classifier")
    assert {f"Programming Language :: Python :: {version}" for version in versions} <= set(built_for)
    for page in ("README.md", "docs/reliability.md"):
        text = (REPOSITORY / page).read_text(encoding="utf-8")
        assert f"Python {versions[0]} to {versions[-1]}" in text
        assert "Intel Mac" in text


@pytest.mark.slow
def test_the_wheel_holds_the_harness_and_no_suite(tmp_path):
    source = tmp_path / "source"  # a build writes beside its sources
    for folder in ("qmd", "indexer", "retrieval", "eval", "suites", "examples"):
        shutil.copytree(REPOSITORY / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__", ".qmd"))
    for file in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copyfile(REPOSITORY / file, source / file)
    command = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, source]
    built = subprocess.run(command, capture_output=True, text=True)
    assert built.returncode == 0, built.stdout + built.stderr
    (wheel,) = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
    assert "eval/report.html" in names
    report_files = [file for file in (REPOSITORY / "qmd/memory/reporting").iterdir() if file.is_file()]
    assert {file.relative_to(REPOSITORY).as_posix() for file in report_files} <= set(names)
    assert {name.split("/")[0] for name in names if ".dist-info/" not in name} == {
        "qmd",
        "indexer",
        "retrieval",
        "eval",
    }

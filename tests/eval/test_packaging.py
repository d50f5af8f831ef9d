import shutil
import subprocess
import sys
import zipfile

import pytest

from tests.helpers import REPOSITORY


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
    report_files = [file for file in (REPOSITORY / "qmd/memory/overview").iterdir() if file.is_file()]
    assert {file.relative_to(REPOSITORY).as_posix() for file in report_files} <= set(names)
    assert {name.split("/")[0] for name in names if ".dist-info/" not in name} == {
        "qmd",
        "indexer",
        "retrieval",
        "eval",
    }

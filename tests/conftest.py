import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from qmd.environment import Environment
from tests.helpers import EXAMPLES, QMD, Sandbox

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

MODEL_FOLDER = str(Environment(Path.cwd(), os.environ).model_folder)
HUB_FOLDER = os.environ.get("HF_HOME") or str(Path.home() / ".cache/huggingface")
# The API adds to the process's variables, so a developer's own must not reach a test.
for name in [
    name for name in os.environ if name.startswith(("QMD_", "INDEX_PATH", "XDG_")) and not name.startswith("QMD_TEST")
]:
    del os.environ[name]


@pytest.fixture(scope="session")
def shared_variables():
    """The real models, fetched once for all runs, and a resident process of the tests' own."""
    with tempfile.TemporaryDirectory(prefix="qmd") as runtime:
        variables = {"QMD_MODEL_DIR": MODEL_FOLDER, "HF_HOME": HUB_FOLDER, "XDG_RUNTIME_DIR": runtime}
        environment = {**os.environ, **variables, "QMD_CONFIG_DIR": runtime}
        subprocess.run([QMD, "pull"], env=environment, check=True)
        yield variables
        subprocess.run([QMD, "daemon", "stop"], env=environment, check=True)


@pytest.fixture
def box(tmp_path, shared_variables):
    return Sandbox(tmp_path, **shared_variables)


@pytest.fixture
def example(box):
    """The example workspace, indexed and embedded."""
    shutil.copytree(EXAMPLES / "workspace", box.root, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".qmd"))
    box.index({}, embed=True)
    return box

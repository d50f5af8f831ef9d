import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from qmd.config.environment import Environment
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
def runtime_folder():
    """Gives the tests a resident process of their own."""
    with tempfile.TemporaryDirectory(prefix="qmd") as folder:
        yield folder
        subprocess.run([QMD, "daemon", "stop"], env={**os.environ, "XDG_RUNTIME_DIR": folder}, check=True)


@pytest.fixture(scope="session")
def model_variables(runtime_folder):
    """The real models, fetched once for all runs."""
    variables = {"QMD_MODEL_DIR": MODEL_FOLDER, "HF_HOME": HUB_FOLDER}
    subprocess.run([QMD, "pull"], env={**os.environ, **variables, "QMD_CONFIG_DIR": runtime_folder}, check=True)
    return variables


def pytest_collection_modifyitems(items):
    """Those that need no model come first, so that `make test` can fetch the models meanwhile."""
    items.sort(key=lambda item: item.get_closest_marker("models") is not None)


@pytest.fixture
def variables(request, runtime_folder):
    """Only a test marked `models` has them. In any other, `embed` fails rather than fetching them."""
    common = {"XDG_RUNTIME_DIR": runtime_folder, "QMD_AUTO_EMBED": "0"}  # missing vectors stay so, unless a test asks
    if request.node.get_closest_marker("models"):
        return {**common, **request.getfixturevalue("model_variables")}
    return {**common, "HF_HUB_OFFLINE": "1", "HF_HOME": f"{runtime_folder}/no-models"}


@pytest.fixture
def box(tmp_path, variables):
    return Sandbox(tmp_path, **variables)


@pytest.fixture
def keyword_example(box):
    """The example workspace, indexed."""
    shutil.copytree(EXAMPLES / "workspace", box.root, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".qmd"))
    box.ok("update")
    return box


@pytest.fixture
def example(keyword_example):
    """The example workspace, indexed and embedded."""
    keyword_example.ok("embed")
    return keyword_example


@pytest.fixture
def own_resident(box):
    """The box gets a resident process of its own, which has not started yet."""
    with tempfile.TemporaryDirectory(prefix="qmd") as runtime:
        box.env["XDG_RUNTIME_DIR"] = runtime
        yield
        box.run("daemon", "stop")

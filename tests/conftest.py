import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from qmd.config.environment import Environment
from tests.helpers import EXAMPLES, QMD, REPOSITORY, Sandbox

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


@pytest.fixture(scope="session")
def notes_evaluation(tmp_path_factory, model_variables):
    """`qmd eval` on the notes suite. It takes minutes, so it runs beside the other tests, on the core they leave."""
    box = Sandbox(tmp_path_factory.mktemp("notes"), QMD_DAEMON="0", **model_variables)
    argv = ["eval", REPOSITORY / "suites/notes", "-p", "full", "--replies-only", "--json"]
    with box.start(*argv, preexec_fn=lambda: os.nice(19)) as process:
        yield process
        process.kill()


@pytest.fixture(scope="session", autouse=True)
def start_the_notes_evaluation_first(request):
    if any("notes_evaluation" in item.fixturenames for item in request.session.items):
        request.getfixturevalue("notes_evaluation")


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: "notes_evaluation" in item.fixturenames)


@pytest.fixture
def variables(request, runtime_folder):
    """Only a test marked `models` has them. In any other, `embed` fails rather than fetching them."""
    if request.node.get_closest_marker("models"):
        return {"XDG_RUNTIME_DIR": runtime_folder, **request.getfixturevalue("model_variables")}
    return {"XDG_RUNTIME_DIR": runtime_folder, "HF_HUB_OFFLINE": "1", "HF_HOME": f"{runtime_folder}/no-models"}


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

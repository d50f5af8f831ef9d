import subprocess
import tempfile
from importlib import import_module

import pytest

from tests.helpers import QMD
from tests.real_clients.harness import Home


@pytest.fixture
def home(tmp_path, model_variables):
    """Some clients do not pass the runtime folder on, and `qmd daemon stop` must reach every resident process."""
    with tempfile.TemporaryDirectory(prefix="qmd") as runtime:
        home = Home(tmp_path, {**model_variables, "TMPDIR": runtime, "HF_HUB_OFFLINE": "1"})
        yield home
        subprocess.run([QMD, "daemon", "stop"], env=home.env, capture_output=True, check=True)


@pytest.fixture
def prepared(home):
    """From a client's name to its driver, before `setup`."""
    drivers = []

    def prepare(name):
        drivers.append(import_module(f"tests.real_clients.drivers.{name}").DRIVER(home))
        drivers[-1].prepare()
        return drivers[-1]

    yield prepare
    for driver in drivers:
        driver.close()

"""The installed command never needs `embed`. `tests/model_servers/test_auto_embed.py` has the finer points."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.end_to_end.processes import resident_command, wait_until
from tests.helpers import REPOSITORY
from tests.model_servers.mock import HANG, MockServer, configure


def serve(box, idle_seconds):
    address = box.run("daemon", "status", "--json").json["socket"]
    resident = subprocess.Popen(resident_command(address, idle_seconds), env=box.env)
    wait_until(Path(address).exists)
    return resident


@pytest.mark.models
def test_a_search_alone_leads_to_vectors(box):
    del box.env["QMD_AUTO_EMBED"]
    box.write("MEMORY.md", "- The dog is called Biscuit.\n")
    first = box.run("memory_search", "狗的名字", "--json", "--deadline", 30).json
    assert (first["results"], first["warningCodes"]) == ([], ["vectors_missing"])
    assert first["warnings"][0].endswith("being made in the background")
    wait_until(lambda: not box.json("status")["needsEmbedding"])
    later = box.run("memory_search", "狗的名字")
    assert ("Biscuit" in later.out, later.err) == (True, "")


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["stop", "upgrade"])
def test_a_job_keeps_the_process_from_idling_out_but_not_from_being_ended(box, own_resident, tmp_path, ending):
    installed = tmp_path / "installed"
    for package in ("qmd", "retrieval", "indexer"):
        shutil.copytree(REPOSITORY / package, installed / package)
    box.env |= {"PYTHONPATH": str(installed), "QMD_AUTO_EMBED": "1"}
    server = MockServer()
    configure(box, server.url)
    box.index({"MEMORY.md": "The kiln"}, embed=True)
    box.index({"memory/new.md": "The glaze"})
    server.rule = lambda asked: HANG if "glaze" in str(asked.texts) else None
    resident = serve(box, idle_seconds=2)
    try:
        assert "being made in the background" in box.run("vsearch", "oven").err
        wait_until(lambda: "glaze" in str(server.texts))
        if ending == "stop":
            with pytest.raises(subprocess.TimeoutExpired):
                resident.wait(4.5)
            box.run("daemon", "stop")
        else:
            os.utime(installed / "qmd/api.py")
        assert resident.wait(20) == 0
        server.rule = lambda asked: None
        assert box.ok("embed").out == "✓ Done! Embedded 1 entry.\n"
    finally:
        resident.kill()
        server.stop()

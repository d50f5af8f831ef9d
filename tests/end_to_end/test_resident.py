import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from indexer.support.locks import file_lock
from qmd.resident import client, wire
from tests.end_to_end.processes import has_callers, pid, resident_command, wait_until

HEAVY = {"torch", "sentence_transformers", "lancedb", "pyarrow", "numpy", "onnxruntime", "tokenizers", "mcp"}
SLOW_FOR_A_SEARCH = {"pydantic", "rich", "yaml", "markdown_it", "dateutil", "hashlib", "indexer.writers.update"}
PASSAGES_ONLY = {
    "retrieval.rank.reranker",
    "retrieval.reply.structure",
    "retrieval.reply.packer",
    "retrieval.listings.tasks",
}
KEYWORD_COMMANDS = [
    ["search", "Redis"],
    ["search", "登录", "--md"],
    ["update"],
    ["status"],
    ["get", "MEMORY.md"],
    ["memory_get", "MEMORY.md"],
    ["memory", "save", "x"],
    ["--help"],
]


def imports_of(box, *argv):
    result = box.run(*argv, PYTHONPROFILEIMPORTTIME="1", QMD_DAEMON="0")
    imported = {line.rpartition("|")[2].strip() for line in result.err.splitlines()}
    assert result.status == 0
    assert "qmd.cli.dispatch" in imported
    return imported


def is_embedding(box):
    with file_lock(box.catalog.with_name("index.embed.lock"), wait=False) as is_free:
        return not is_free


@pytest.mark.models
def test_the_four_commands_work_with_no_configuration(box):
    box.write("MEMORY.md", "- We chose PostgreSQL for its transactions.\n")
    box.write("memory/2026-12-16.md", "# 日记\n\n- 修复了登录页面：cookie 缺少 Secure 属性。\n")
    assert box.run("update").status == box.run("embed").status == 0
    assert "MEMORY.md:1" in box.run("search", "why did we choose PostgreSQL").out
    answer = box.run("memory_search", "登录页面的问题是怎么解决的？", PYTHONIOENCODING="cp1252", LC_ALL="C")
    assert ("Secure 属性" in answer.out, answer.err) == (True, "")
    assert box.run("memory_get", "memory/2026-12-16.md", "--from", 3, "--lines", 20).out.startswith("- 修复")


@pytest.mark.models
def test_keyword_commands_import_nothing_heavy(example):
    for number, argv in enumerate(KEYWORD_COMMANDS):
        example.write(f"new-{number}.md", "新的笔记")
        assert not imports_of(example, *argv) & HEAVY, argv


def test_a_search_imports_nothing_that_it_can_do_without(keyword_example):
    keyword_example.ok("search", "once, which caches the config")
    imported = imports_of(keyword_example, "search", "登录 Redis", "--json", "-n", 3, "--min-score", 0.1)
    assert not imported & (HEAVY | SLOW_FOR_A_SEARCH | PASSAGES_ONLY)
    assert "typer" not in imports_of(keyword_example, "search", "Redis", "--json", "-n", 3)
    imported = imports_of(keyword_example, "memory_search", "Redis", "--json", "--also", "cache")
    assert ("retrieval.reply.packer" in imported, "pydantic" in imported) == (True, False)


@pytest.mark.models
@pytest.mark.parametrize(
    "argv",
    [
        ["memory_search", "昨天", "--json"],
        ["memory_search", "cache", "--also", "-Redis", "--also=备用钥匙"],
        ["query", "why drop Redis", "--explain"],
        ["query", "a", "-c", "none"],
        ["vsearch"],
    ],
)
def test_it_is_invisible(example, argv):
    zone = {"TZ": "CST-8", "QMD_NOW": "2026-12-21T20:00:00Z"}
    assert example.run(*argv, **zone) == example.run(*argv, QMD_DAEMON="0", **zone)


@pytest.mark.models
def test_several_callers_start_one_private_process(cold):
    callers = [cold.start("query", "Redis", "--files") for _ in range(6)]
    answers = {caller.communicate() for caller in callers}
    assert len(answers) == 1
    assert answers.pop()[1] == ""
    (address,) = Path(cold.env["XDG_RUNTIME_DIR"]).glob("*/*.sock")
    assert (address.stat().st_mode & 0o777, address.parent.stat().st_mode & 0o777) == (0o600, 0o700)
    assert os.getsid(pid(cold)) != os.getsid(0)


@pytest.mark.models
def test_it_sees_writes_by_other_processes(example):
    assert "MEMORY.md" in example.run("query", "spare key", "--files").out
    (example.root / "MEMORY.md").rename(example.root / "moved.md")
    example.index({"new.md": "The dog is called Biscuit."}, embed=True)
    found = example.run("query", "spare key", "--files")
    assert ("moved.md" in found.out, "MEMORY.md" in found.out, found.err) == (True, False, "")
    assert "new.md" in example.run("vsearch", "狗的名字", "-n", 1).out


@pytest.mark.models
@pytest.mark.skipif(sys.platform != "linux", reason="it finds connections in /proc")
def test_if_it_dies_in_mid_command_the_command_still_answers(cold):
    cold.run("daemon", "start")
    resident = pid(cold)
    os.kill(resident, signal.SIGSTOP)  # so that it cannot finish first
    caller = cold.start("query", "Redis", "--json")
    wait_until(lambda: has_callers(cold))
    os.kill(resident, signal.SIGKILL)
    out, err = caller.communicate()
    assert "running without the resident process" in err
    assert (caller.returncode, out) == (0, cold.run("query", "Redis", "--json").out)


@pytest.mark.models
def test_a_deadline_gets_the_best_stage_so_far_while_loading_goes_on(cold):
    early = cold.run("memory_search", "why did we drop Redis?", "--json", "--deadline", 0.15).json
    assert ("deadline" in early["warnings"][0], "Redis" in early["results"][0]["snippet"]) == (True, True)
    wait_until(lambda: not cold.run("memory_search", "Redis", "--json", QMD_DEADLINE="2").json["warnings"])


@pytest.mark.models
def test_a_deadline_holds_when_the_process_hangs(cold):
    cold.run("daemon", "start")
    os.kill(resident := pid(cold), signal.SIGSTOP)
    result = cold.run("query", "Redis", "--deadline", 0.5)
    os.kill(resident, signal.SIGCONT)
    assert (result.status, "Redis" in result.out, "deadline" in result.err) == (0, True, True)


@pytest.mark.models
def test_ctrl_c_stops_the_work_and_searches_answer_meanwhile(example):
    example.index({"big.md": "".join(f"- a line of some length to embed, number {number}\n" for number in range(9000))})
    caller = example.start("embed", preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    wait_until(lambda: is_embedding(example))
    assert "2026-12-02" in example.run("query", "why drop Redis", "-n", 1).out
    caller.send_signal(signal.SIGINT)
    assert (caller.communicate(), caller.returncode) == (("", ""), 130)
    wait_until(lambda: not is_embedding(example))
    assert example.json("status")["needsEmbedding"] > 0


@pytest.mark.slow
def test_hooks_run_in_the_caller(keyword_example):
    keyword_example.run("daemon", "start")
    keyword_example.ok("collection", "update-cmd", "workspace", "echo $PPID > parent")
    caller = keyword_example.start("update")
    assert caller.communicate()[0].count("Updating") == 1
    assert int(keyword_example.read("parent")) == caller.pid


def test_it_starts_in_a_session_of_its_own_where_posix_spawn_cannot_make_one(monkeypatch):
    """As on the builds of Python from conda and uv. It must not keep the caller's pipe open either."""
    real = os.posix_spawn

    def spawn(*args, **options):
        if options.get("setsid"):
            raise NotImplementedError("posix_spawn: setsid unavailable on this platform")
        return real(*args, **options)

    monkeypatch.setattr(os, "posix_spawn", spawn)
    reading, writing = os.pipe()
    os.set_inheritable(writing, True)
    os.set_blocking(reading, False)
    with tempfile.TemporaryDirectory(prefix="qmd") as runtime, open(reading, "rb") as pipe:
        address = f"{runtime}/a.sock"
        client.start(address, time.monotonic() + 60).close()
        os.close(writing)
        resident = client.ask(address, "status")["pid"]
        assert (os.getsid(resident), pipe.read()) == (resident, b"")
        client.ask(address, "stop")


@pytest.mark.slow
def test_it_leaves_when_idle_and_survives_rubbish():
    with tempfile.TemporaryDirectory(prefix="qmd") as runtime:
        address = f"{runtime}/a.sock"
        resident = subprocess.Popen(resident_command(address, 1.5))
        wait_until(lambda: os.path.exists(address))
        time.sleep(0.1)
        with socket.socket(socket.AF_UNIX) as caller:
            caller.connect(address)
            caller.sendall(b"\xff" * 8)
            assert caller.recv(10) == b""
        assert (resident.poll(), resident.wait(20), os.path.exists(address)) == (None, 0, False)


@pytest.mark.models
def test_a_library_that_prints_cannot_spoil_json(example):
    noisy = (
        "import os, sys; from indexer.models.local import loader; real = loader._open\n"
        "loader._open = lambda *args: (os.write(1, b'native noise'), real(*args))[1]\n"
        "sys.argv[1:] = ['query', 'Redis', '--json']; from qmd.launcher import main; main()"
    )
    done = subprocess.run(
        [sys.executable, "-c", noisy],
        cwd=example.root,
        env={**example.env, "QMD_DAEMON": "0"},
        capture_output=True,
        text=True,
    )
    assert (done.stdout == example.ok("query", "Redis", "--json").out, "native noise" in done.stderr) == (True, True)


def test_output_is_whole_in_a_pipe_that_does_not_block():
    data = os.urandom(1024**2)
    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    with open(reading, "rb") as pipe, ThreadPoolExecutor() as pool:
        received = pool.submit(pipe.read)
        try:
            wire.write_all(writing, data)
        finally:
            os.close(writing)
        assert received.result() == data

"""`setup --apply` and `--remove` keep what is the user's. tests/clients/ has what each client needs."""

import json
import re
import stat
import tomllib

import json5
import pytest
from hypothesis import given
from hypothesis import strategies as st

from indexer.errors import QmdError
from qmd.clients import CLIENTS
from qmd.config import json_text
from qmd.operations import maintenance

COMMENTED = """// mine
{ // at the top
  /* a "quoted", {odd} comment */ "theme": "dark // no comment",
  hooks: {'SessionStart': [{"hooks": []}, /* last */ ], }, // after
  "mcpServers": {
  },
}
"""
TOML = '# mine\nmodel = "x"  # why\n\n[mcp_servers.other]\ncommand = "a"\n\n# about the next\n[tui]\nbell = true'


@pytest.fixture
def home(box, monkeypatch):
    box.pulls = []
    monkeypatch.setattr(maintenance, "pull", box.pulls.append)
    box.env["PATH"] = ""
    return box.base / "home"


def write(file, content):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content.encode() if isinstance(content, str) else content)
    return file


def settings(home):
    paths = (path for path in home.rglob("*") if path.relative_to(home).parts[0] not in (".local", ".cache"))
    return {path.relative_to(home).as_posix(): path.is_file() and path.read_bytes() for path in paths}


@pytest.mark.parametrize("name", CLIENTS)
def test_a_second_run_changes_nothing_and_removal_leaves_nothing(box, home, name):
    box.ok("setup", name, "--apply")
    installed = settings(home)
    assert (bool(installed), len(box.pulls)) == (True, 1)
    assert "nothing to change" in box.ok("setup", name, "--apply").out
    assert "Nothing was changed" in box.ok("setup", name, "--remove").out
    assert settings(home) == installed
    box.ok("setup", name, "--remove", "--apply")
    assert settings(home) == {}


def test_without_a_name_it_takes_the_clients_that_it_finds_and_says_what_follows(box, home):
    assert "no client was found" in box.fails("setup", "--apply")
    write(home / ".codex/config.toml", TOML)
    (home / ".claude").mkdir()
    before = settings(home)
    assert "to be created: ~/.codex/hooks.json" in box.ok("setup").out
    assert (settings(home), box.pulls) == (before, [])
    out = box.ok("setup", "--apply").out
    for words in ("Claude Code:", "changed ~/.codex/config.toml (mcp_", "will read", "model of any other"):
        assert words in out
    assert "Gemini" not in out


def test_one_server_serves_all_projects_and_writes_unless_read_only(box, home):
    def server():
        return json.loads((home / ".claude.json").read_text())["mcpServers"]["qmd"]

    box.ok("setup", "claude", "--apply", QMD_WORKSPACE=str(box.root))
    assert ("--write" in server()["args"], "QMD_WORKSPACE" in server()["env"]) == (True, False)
    assert "memory_save" in (home / ".claude/rules/qmd.md").read_text()
    box.ok("setup", "claude", "--apply", "--read-only")
    assert "--write" not in server()["args"]
    assert "memory_save" not in (home / ".claude/rules/qmd.md").read_text()


@pytest.mark.parametrize(
    "saved",
    [
        str.encode,
        lambda text: b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-16"),
    ],
    ids=["plain", "BOM and CRLF", "UTF-16"],
)
def test_other_settings_and_comments_stay_and_come_back_byte_for_byte(box, home, saved):
    files = {".claude/settings.json": COMMENTED, ".claude.json": '{"n":1,"名":[]}', ".codex/hooks.json": ""}
    files |= {".codex/config.toml": TOML, ".codex/AGENTS.md": "# Mine\n\nBe brief."}
    for path, text in files.items():
        write(home / path, saved(text))
    before = settings(home)
    box.ok("setup", "--apply")
    if saved is str.encode:
        changed = (home / ".claude/settings.json").read_text()
        assert all(comment in changed for comment in ("// mine", "{ // at the top", "/* last */", "}, // after"))
        assert len(json5.loads(changed)["hooks"]["SessionStart"]) == 2
        config = (home / ".codex/config.toml").read_text()
        assert tomllib.loads(config)["mcp_servers"].keys() == {"other", "qmd"}
        assert "# why" in config
    assert box.ok("setup", "--apply").out.count("nothing to change") == 2
    box.ok("setup", "--remove", "--apply")
    assert settings(home) == before


def test_what_the_user_adds_later_outlasts_the_removal(box, home):
    box.ok("setup", "claude", "--apply")
    file = home / ".claude/settings.json"
    own = json.loads(file.read_text())
    own["hooks"]["SessionStart"].insert(0, {"hooks": [{"command": "mine"}]})
    file.write_text(json.dumps(own | {"theme": "dark"}))
    assert "nothing to change" in box.ok("setup", "claude", "--apply").out
    box.ok("setup", "claude", "--remove", "--apply")
    assert json.loads(file.read_text()) == {
        "hooks": {"SessionStart": [{"hooks": [{"command": "mine"}]}]},
        "theme": "dark",
    }


def test_what_was_merged_by_hand_is_replaced_and_comes_back(box, home):
    old_hook = {"hooks": [{"type": "command", "command": "/old/bin/qmd hook prompt"}]}
    file = write(home / ".codex/hooks.json", json.dumps({"hooks": {"UserPromptSubmit": [old_hook]}}))
    config = write(
        home / ".codex/config.toml", '[mcp_servers.qmd]\ncommand = "/old/bin/qmd"  # mine\nenv = { A = "b" }\n'
    )
    before = settings(home)
    box.ok("setup", "codex", "--apply")
    assert len(json.loads(file.read_text())["hooks"]["UserPromptSubmit"]) == 1
    assert "/old/" not in file.read_text() + config.read_text()
    box.ok("setup", "codex", "--remove", "--apply")
    assert settings(home) == before


@pytest.mark.parametrize(
    ("path", "content", "cause"),
    [
        ("hooks.json", '{"hooks": {', "cannot be parsed"),
        ("hooks.json", "[]", "is not an object"),
        ("hooks.json", '{"hooks": {"SessionStart": "x"}}', "hooks.SessionStart is not a list"),
        ("config.toml", "a = 1\na = 2", "cannot be parsed"),
    ],
)
def test_a_file_that_cannot_be_used_is_named_and_its_client_stays_untouched(box, home, path, content, cause):
    file = write(home / ".codex" / path, content)
    (home / ".claude").mkdir()
    error = box.fails("setup", "--apply")
    assert (str(file) in error, cause in error) == (True, True)
    assert ([*file.parent.iterdir()], file.read_text()) == ([file], content)
    assert list(json.loads((home / ".local/share/qmd/setup.json").read_text())["clients"]) == ["claude"]


def test_a_link_and_a_mode_are_kept_and_a_read_only_file_is_refused(box, home):
    real = write(box.base / "dotfiles/config.toml", TOML)
    (home / ".codex").mkdir()
    (home / ".codex/config.toml").symlink_to(real)
    real.chmod(0o444)
    assert "read-only" in box.fails("setup", "codex", "--apply")
    real.chmod(0o640)
    box.ok("setup", "codex", "--apply")
    assert ("mcp_servers.qmd" in real.read_text(), stat.S_IMODE(real.stat().st_mode)) == (True, 0o640)


def test_a_failed_download_leaves_the_client_set_up(box, home, monkeypatch):
    def fail(_):
        raise QmdError("no network")

    monkeypatch.setattr(maintenance, "pull", fail)
    assert "no network. qmd answers from keywords" in box.fails("setup", "codex", "--apply")
    assert (home / ".codex/hooks.json").exists()


@pytest.mark.slow
def test_doctor_runs_the_hooks_and_the_server(box, home):
    box.env["QMD_DAEMON"] = "0"
    box.ok("setup", "codex", "--apply")
    out = box.call("doctor").out
    assert ("✗" in out, "Codex start hook: " in out, "Codex prompt hook: " in out) == (False, True, True), out
    assert re.search(r"✓ Codex server: answers in [\d.]+ s, with \d\d tools", out)
    for file in (home / ".codex/hooks.json", home / ".local/share/qmd/setup.json"):
        file.write_text(file.read_text().replace("/bin/qmd", "/bin/moved"))
    out = box.call("doctor").out
    assert all(f"✗ Codex{subject}: " in out for subject in ("", " start hook", " prompt hook", " end hook", " server"))


VALUES = st.recursive(
    st.none() | st.integers() | st.text('a"\\/{},: 名', max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text('ab"/ ', max_size=2), inner, max_size=3),
    max_leaves=6,
)


@pytest.mark.slow
@given(st.dictionaries(st.sampled_from("abc"), VALUES), VALUES, st.sampled_from([None, 0, 2, "\t"]), st.booleans())
def test_a_removal_from_json_undoes_the_insertion(old, value, indent, with_comments):
    text = json.dumps({"outer": old}, indent=indent)
    if with_comments:
        text = text.replace("\n", " // {note}, \n")
    changed = json_text.with_value(text, ("outer", "new"), value)
    assert json5.loads(changed) == {"outer": old | {"new": value}}
    assert json_text.without(changed, ("outer", "new")) == text
    for key in old:
        rest = {name: each for name, each in old.items() if name != key}
        assert json5.loads(json_text.without(text, ("outer", key))) == {"outer": rest}

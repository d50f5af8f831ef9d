import importlib.resources

import pytest

import qmd

BASE = "collections:\n  mem:\n    path: {root}\n"


@pytest.mark.models
def test_the_peers_config_works_as_it_is(box):
    box.write("a.md", "kiln")
    box.write("drafts/b.md", "kiln")
    models = "models: {embed: 'hf:a/b/c.gguf', rerank: 'hf:a/b/d.gguf', generate: 'hf:a/b/e.gguf'}\n"
    box.configure(
        f"global_context: Mine\n{models}{BASE}    ignore: ['**/drafts/**']\n    context: {{'/': Workspace}}\n"
    )
    assert [(hit["file"], hit["context"]) for hit in box.json("search", "kiln")] == [
        ("qmd://mem/a.md", "Mine\n\nWorkspace")
    ]
    assert box.ok("embed").err.count("GGUF") == 1
    assert "Ignore rule: **/drafts/**" in box.fails("get", "drafts/b.md")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("collections: [", "invalid YAML at line"),
        ("collections:\n\tmem: {}", "not tabs"),
        ("global_context:\xa0a\ncollections: {}", "no-break space"),
        ("- a list", "must be a mapping"),
        ("collections:\n  mem: {}", "collections.mem needs a path"),
        (BASE + "    includeByDefault: maybe", "true or false"),
        (BASE + "layers: {budgets: {working: lots}}", "whole number"),
        (BASE + "layers: {rules: {'a/**': top}}", "unknown layer"),
        (BASE + "retrieval: {weights: 3}", "is a group"),
        ("a: " + "[" * 100, "limit of 32 levels"),
        (
            "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)),
            "limit of 100,000 nodes",
        ),
    ],
)
def test_a_bad_config_is_named_and_left_alone(box, text, message):
    file = box.configure(text)
    before = file.read_bytes()
    error = box.fails("collection", "add", "memory")
    assert (message in error, str(file) in error, file.read_bytes()) == (True, True, before)
    assert message in box.call("doctor").out


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gb18030"])
def test_a_config_saved_on_windows(box, encoding):
    box.write("a.md", "kiln")
    file = box.configure("global_context: 我的工作笔记\n" + BASE)
    file.write_bytes(file.read_text().replace("\n", "\r\n").encode(encoding))
    assert box.json("search", "kiln")[0]["context"] == "我的工作笔记"


def test_edits_keep_comments_and_unknown_keys_get_a_warning(box):
    file = box.configure(f"# my notes\n{BASE}    colour: blue  # why not\n")
    assert "collections.mem.colour" in box.ok("collection", "add", "memory").err
    assert ("# my notes" in file.read_text(), "# why not" in file.read_text()) == (True, True)


def test_budgets_and_layer_rules_can_be_set(box):
    box.write("journal/a.md", "".join(f"kiln firing {number}\n\n" for number in range(99)))
    box.configure(
        BASE + "layers:\n  rules: {'journal/**': episodic}\n  budgets: {working: 0, semantic: 0, episodic: 50}\n"
    )
    reply = box.json("memory_search", "kiln")
    # The warning that there are no vectors, and the line on confidence, take the rest.
    assert (reply["results"][0]["layer"], 20 < reply["tokens"] <= 50) == ("episodic", True)


def test_hooks_run_first_and_a_failure_passes_on_its_status(box):
    box.configure(BASE + "    update: echo made > made.md\n")
    assert "1 new" in box.ok("update").out
    box.ok("collection", "update-cmd", "mem", "exit 7")
    assert box.call("update").status == 7
    assert box.recalled("made") == "made"


def test_a_projects_hooks_and_outside_paths_need_approval(box):
    (box.base / "outside").mkdir()
    (box.base / "outside/a.md").write_text("confidential")
    config = "collections:\n  here: {path: ., update: touch ran}\n  out: {path: ../outside}\n"
    box.write(".qmd/index.yml", config)
    assert "not trusted" in box.ok("update").err
    box.ok("collection", "exclude", "here")
    box.ok("update")
    assert (box.files("confidential"), (box.root / "ran").exists()) == ([], False)
    assert "refused" in box.fails("memory_get", box.base / "outside/a.md")
    box.ok("trust")
    box.ok("update")
    assert (box.files("confidential"), (box.root / "ran").exists()) == (["a.md"], True)
    box.write(".qmd/index.yml", config.replace("touch ran", "touch other"))
    box.ok("update")
    assert not (box.root / "other").exists()
    assert "Revoked" in box.ok("trust", "revoke").out


def test_a_workspace_sets_itself_up_with_its_brain(box):
    box.write(".brain/SEMANTIC.md", "kiln")
    box.write(".hidden/a.md", "kiln")
    assert [hit["path"] for hit in box.json("memory_search", "kiln")["results"]] == [".brain/SEMANTIC.md"]
    assert qmd.Memory(box.root / "memory", env=box.env).search("kiln")[0].path == ".brain/SEMANTIC.md"


def test_variables_outrank_a_project_folder(box):
    box.index({"a.md": "kiln"})
    elsewhere = {"QMD_CONFIG_DIR": str(box.base / "agent"), "XDG_CACHE_HOME": str(box.base / "agent")}
    assert box.json("collection", "list", **elsewhere) == []


def test_init_is_refused_in_the_home_folder(box):
    assert "$HOME" in box.fails("init", "--layout", "daily", HOME=str(box.root))
    assert box.snapshot() == {}


def test_a_path_in_two_collections_becomes_a_uri(box):
    for name in ("one", "two"):
        box.write(f"{name}/a.md", f"kiln of {name}")
        box.ok("collection", "add", name)
    for hit in box.json("memory_search", "kiln")["results"]:
        assert hit["path"].startswith("qmd://")
        assert box.json("memory_get", hit["path"])["text"] == hit["snippet"]
    assert "several collections" in box.fails("memory_get", "a.md")


@pytest.mark.models
def test_the_python_api(box):
    box.write("memory/2026-12-22.md", "# Log\n\n- Replaced the kiln's thermocouple.\n")
    memory = box.memory
    assert (memory.update().new, memory.embed(), memory.status()["vectors"]) == (1, 1, 1)
    for method in (memory.search, memory.vsearch, memory.query):
        assert method("kiln")[0].uri == "qmd://workspace/memory/2026-12-22.md"
    (passage,) = memory.memory_search("what was replaced?", since="yesterday").results
    assert (
        memory.memory_get(passage.citation).text
        == memory.get(passage.path, from_line=3, lines=1).text
        == passage.snippet
    )
    assert not memory.memory_get("memory/2030-01-01.md").found
    memory.add_collection("memory", name="logs")
    memory.remove_collection("workspace")
    assert memory.search("kiln")[0].collection == "logs"
    with pytest.raises(qmd.QmdError, match="Collection not found"):
        memory.search("kiln", collections=["workspace"])


@pytest.mark.parametrize("zone", ["Asia/Shanghai", ":Asia/Shanghai", "CST-8", "UTC-8", "{file}"])
def test_tz_is_read_as_the_system_reads_it(box, zone):
    zone = zone.format(file=importlib.resources.files("tzdata") / "zoneinfo/Asia/Shanghai")
    now = box.json("memory", "time_context", TZ=zone, QMD_NOW="2026-03-22T17:30:00Z")["now"]
    assert now == "2026-03-23T01:30:00+08:00"

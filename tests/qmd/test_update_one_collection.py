"""`update -c`."""

import pytest


@pytest.fixture
def three(box):
    config = "collections:\n"
    for name in "abc":
        box.write(f"{name}/note.md", "The old kiln")
        config += f"  {name}: {{path: '{{root}}/{name}', update: 'echo {name} >> ../ran'}}\n"
    box.configure(config)
    return box


def indexed(box, name):
    return [hit.snippet for hit in box.memory.search("kiln", collections=[name])]


def test_only_the_named_collections_are_updated_and_run_their_commands(three):
    three.ok("update")
    (three.root / "ran").unlink()
    for name in "abc":
        three.write(f"{name}/note.md", "The newer kiln")
    out = three.ok("update", "-c", "c", "--collection", "a", "-c", "a").out
    assert ("Updating 2 collection(s)" in out, "✓ Updated a, c." in out) == (True, True)
    assert three.read("ran").split() == ["a", "c"]
    assert [indexed(three, name) for name in "abc"] == [["The newer kiln"], ["The old kiln"], ["The newer kiln"]]

    three.write("a/third.md", "Not yet")
    report = three.memory.update(collections=["b"])
    assert (report.new, report.updated, report.unchanged) == (0, 1, 0)
    assert three.read("ran").split() == ["a", "c", "b"]


def test_a_first_update_leaves_the_others_to_the_next(three):
    three.ok("update", "-c", "b")
    assert [indexed(three, name) for name in "abc"] == [[], ["The old kiln"], []]
    assert three.memory.update().new == 2


def test_a_mistake_runs_nothing(three):
    assert "Collection not found: d" in three.fails("update", "-c", "a", "-c", "d")
    assert "takes no -c" in three.fails("update", "-c", "a", "--rebuild")
    assert not (three.root / "ran").exists()

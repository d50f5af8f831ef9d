"""The verbs that tidy a tree: moving and merging notes, and rebuilding the index that lists them."""

import re
from typing import Annotated

from indexer.errors import QmdError
from indexer.notes.frontmatter import read_front_matter
from indexer.notes.parse import parse_note
from indexer.sources.globs import MARKDOWN_SUFFIXES
from qmd.config.layouts import TREE, TREE_INDEX
from qmd.memory import plaintext, tree
from qmd.memory.registry import Apply, Group, Reply, plan_reply, verb
from qmd.memory.workspace import Workspace


@verb("index", group=Group.TREE, writes=True)
def rebuild_index(workspace: Workspace) -> Reply:
    """Rebuild the list of branches in 10-INDEX.md."""
    if not workspace.has_layout(TREE):
        raise QmdError("this workspace is no memory tree; `qmd init --layout tree` starts one")
    count = tree.refresh_index(workspace)
    return Reply(f"✓ {TREE_INDEX} lists {count} notes", {"path": TREE_INDEX, "notes": count})


@verb(group=Group.TIDY, writes=True)
def move(
    workspace: Workspace,
    source: Annotated[str, "A note."],
    target: Annotated[str, "Its new path, or a folder or branch."],
    *,
    apply: Apply = False,
) -> Reply:
    """Move a note. Its heat goes with it."""
    name = source.rpartition("/")[2]
    source = tree.existing_note(workspace, source)
    if target.lower().endswith(MARKDOWN_SUFFIXES):
        target = workspace.checked(target)
    elif workspace.has_layout(TREE) and not (workspace.root / target).is_dir():
        target = tree.branch_path(workspace, target, name)
    else:
        target = workspace.checked(f"{target.rstrip('/')}/{name}")
    if workspace.exists(target):
        raise QmdError(f"{target} exists already; choose another name, or merge the two")
    return plan_reply(tree.carry_out(workspace, {source: target}, apply=apply), apply=apply, path=target)


@verb(group=Group.TIDY, writes=True)
def merge(
    workspace: Workspace,
    source: Annotated[str, "The note to give up."],
    target: Annotated[str, "The note that takes it in."],
    *,
    apply: Apply = False,
) -> Reply:
    """Append one note to another, and archive the first. Their heat adds up."""
    source = tree.existing_note(workspace, source)
    target = tree.existing_note(workspace, target)
    if source == target:
        raise QmdError("a note cannot be merged with itself")
    with workspace.locked(), workspace.all_or_nothing(workspace.load(source)):
        workspace.refuse_read_only(target)
        text = workspace.read(source) or ""
        archived = tree.archive_path(workspace, source)
        body = "\n".join(text.split("\n")[read_front_matter(text).line_count :]).strip()
        tags = parse_note(text, source).entries[0].tags if text.strip() else ()
        with workspace.editing(target, backup=True) as note:
            if apply and body not in note.text:
                note.append(f"# Merged from {plaintext.inline(source)}{plaintext.hashtags(tags)}")
                note.append(re.sub(r"\A# ", "## ", body))
        if apply:
            workspace.carry_heat(source, target)
        return plan_reply(
            [f"append {source} to {target}", *tree.carry_out(workspace, {source: archived}, apply=apply)], apply=apply
        )

"""YAML from users, within limits."""

from typing import Any

from indexer.errors import QmdError, one_line
from indexer.limits import MAX_YAML_BYTES, MAX_YAML_DEPTH, MAX_YAML_NODES

_UNSEEN_CAUSES = {
    "\t": "indent with spaces, not tabs",
    "\xa0": "a no-break space stands where a space should",
    "：": "a full-width colon stands where `: ` should",
    "```": "remove the code fence",
}


def load_yaml(text: str) -> Any:
    """Every scalar stays text, so that `no` and `1.10` are as they were written."""
    import yaml

    if len(text) > MAX_YAML_BYTES:
        raise QmdError(f"the YAML is over the limit of {MAX_YAML_BYTES // 1024**2} MB")
    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    try:
        _check_size(text, loader)
        return yaml.load(text, loader)
    except yaml.MarkedYAMLError as error:
        number = error.problem_mark.line if error.problem_mark else 0
        nearby = "\n".join(text.split("\n")[max(number - 1, 0) : number + 1])
        hint = next((f" ({advice})" for mark, advice in _UNSEEN_CAUSES.items() if mark in nearby), "")
        raise QmdError(f"invalid YAML at line {number + 1}: {error.problem}{hint}") from error
    except (yaml.YAMLError, ValueError) as error:
        raise QmdError(f"invalid YAML: {one_line(error)}") from error


def _check_size(text: str, loader: Any) -> None:
    """Count nodes as if aliases were expanded, without expanding them."""
    import yaml

    nodes = 0
    open_collections: list[tuple[str | None, int]] = []
    anchored: dict[str | None, int] = {}
    for event in yaml.parse(text, loader):
        nodes += anchored.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if isinstance(event, yaml.CollectionStartEvent):
            open_collections.append((event.anchor, nodes))
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, nodes_before = open_collections.pop()
            anchored[anchor] = nodes - nodes_before
        if len(open_collections) > MAX_YAML_DEPTH:
            raise QmdError(f"the YAML is nested beyond the limit of {MAX_YAML_DEPTH} levels")
        if nodes > MAX_YAML_NODES:
            raise QmdError(f"the YAML, with its aliases expanded, is over the limit of {MAX_YAML_NODES:,} nodes")

"""Whether a prepared model is sound: its files, and then its answers to a probe."""

from typing import Any

from indexer.errors import QmdError
from indexer.models import probe
from indexer.models.local.integrity import damaged_file
from indexer.models.local.loader import load
from indexer.models.spec import Host, ModelSpec


def find_damage(host: Host, spec: ModelSpec) -> str | None:
    """None also for a model that was never prepared."""
    home = host.home(spec)
    if not home.exists():
        return None
    manifest = host.manifest(spec)
    if manifest is None:
        return f"a file in {home} is missing or has the wrong size"
    name = damaged_file(home, manifest)
    if name:
        return f"{home / name} is not as it was written"
    try:
        runner = load(host, spec).result()
    except QmdError as error:
        return f"it does not load: {error.__cause__}"
    if not _answers_rightly(spec, runner, manifest):
        return "it gives wrong answers to a probe"
    return None


def _answers_rightly(spec: ModelSpec, runner: Any, manifest: dict[str, Any]) -> bool:
    if spec.names_the_default:
        return probe.answers_as_the_default(spec.role, runner)
    # With the right checksums, a poor answer is the model's own, and preparing it again would not help.
    return "checksums" in manifest or probe.finds_the_answers(runner)

"""Which CPU this is, and making it pass for one with AVX2 and nothing newer."""

import platform
import subprocess
from pathlib import Path

from indexer.support.cores import core_count

_VNNI = ("avx512_vnni", "avx_vnni", "amx_int8")
_OF_INTEREST = ("avx2", "avx512f", *_VNNI, "asimddp", "i8mm")
_HIDING_SOURCE = Path(__file__).with_name("hide_avx512.c")


def _facts() -> dict[str, str]:
    lines = (line.partition(":") for line in Path("/proc/cpuinfo").read_text().splitlines())
    return {key.strip(): value.strip() for key, _, value in lines}


def features() -> list[str]:
    facts = _facts()
    offered = (facts.get("flags") or facts.get("Features", "")).split()
    return [feature for feature in _OF_INTEREST if feature in offered]


def has_vnni() -> bool:
    return any(feature in _VNNI for feature in features())


def description() -> str:
    facts = _facts()
    name = facts.get("model name", platform.machine())
    if "cpu family" in facts:
        name += f" (family {facts['cpu family']}, model {facts['model']})"
    return f"{name}; {core_count()} cores; {', '.join(features())}"


def build_hiding_library(folder: Path) -> Path:
    """A library for LD_PRELOAD. Raises `OSError` if it cannot be built, or if the kernel refuses what it asks."""
    library = folder / "hide_avx512.so"
    compiling = ["cc", "-O2", "-shared", "-fPIC", str(_HIDING_SOURCE), "-o", str(library)]
    trying = ["env", f"LD_PRELOAD={library}", "true"]
    for command in (compiling, trying):
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode or "LD_PRELOAD" in done.stderr:  # the loader only warns of a library that it skips
            raise OSError(done.stderr.strip())
    return library

"""The folders that programs fill: packages, caches, old versions and trash."""

_CODE_FOLDERS = frozenset(("node_modules", "vendor", "dist", "build"))
"""Only in lower case, since a person's folder may be called `Build`."""
_ENDINGS = (
    *("/site-packages", "/dist-packages", "/__pypackages__", "/__pycache__", ".egg-info", ".dist-info"),
    *("/bower_components", "/pkg/mod", "/logseq/bak", "/logseq/version-files"),
    *("/__macosx", "/@eadir", "/@recycle", "/#recycle", "/#snapshot", "/$recycle.bin", "/lost+found"),
)
MARKS = frozenset(("pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"))
"""A folder that holds one of these is an environment or a cache, whatever its name."""


def is_named_by_a_tool(folder: str) -> bool:
    """Whether a folder has a name that programs use. It is a relative path, without a closing slash."""
    return folder.rpartition("/")[2] in _CODE_FOLDERS or f"/{folder}".lower().endswith(_ENDINGS)

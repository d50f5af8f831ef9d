"""The one place where secrets are covered on their way out."""

from typing import Any

COVER = "•"


class Masker:
    """Covering keeps a text's length and line breaks, so line numbers and offsets hold."""

    def __init__(self, *, enabled: bool) -> None:
        self.enabled = enabled
        self.covered = 0

    def cover(self, text: str, before: str = "", after: str = "") -> str:
        """`before` and `after` are the text's surroundings, in which a secret may begin or end."""
        if not self.enabled:
            return text
        from qmd.secrets.patterns import find_secrets

        secrets = list(find_secrets(before + text + after))
        if not secrets:
            return text
        characters = list(text)
        for start, end in secrets:
            for offset in range(max(start - len(before), 0), min(end - len(before), len(text))):
                if text[offset] != "\n":
                    characters[offset] = COVER
        covered = "".join(characters)
        if covered != text:
            self.covered += 1
        return covered

    def cover_all(self, value: Any) -> Any:
        """Every string in a JSON value."""
        if isinstance(value, str):
            return self.cover(value)
        if isinstance(value, dict):
            return {key: self.cover_all(item) for key, item in value.items()}
        return [self.cover_all(item) for item in value] if isinstance(value, list | tuple) else value

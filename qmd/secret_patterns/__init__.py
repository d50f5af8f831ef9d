"""Finding the secrets in a text."""

import re
from collections.abc import Iterator

from indexer.support.ranges import Range, merged
from qmd.secret_patterns.formats import unlabelled_secrets
from qmd.secret_patterns.id_numbers import private_numbers
from qmd.secret_patterns.label_words import find_labels

_PASTED_MEDIA = r"(data:(?:image|audio|video|font)/[\w.+-]{1,40};base64,)([A-Za-z\d+/=]{200,}+)"
"""A pasted image or the like. It is skipped, since any long run of base64 spells a label or a prefix by chance."""


def find_secrets(text: str) -> Iterator[Range]:
    """The start and end of each secret, in order and without overlaps."""
    if ";base64," in text:
        text = re.sub(_PASTED_MEDIA, lambda match: match[1] + "•" * len(match[2]), text)
    found = [*unlabelled_secrets(text), *private_numbers(text)]
    labels = list(find_labels(text))
    if labels:
        from qmd.secret_patterns.labelled import labelled_values  # their patterns are slow to compile
        from qmd.secret_patterns.tables import column_values

        found += [*labelled_values(text, labels), *column_values(text, labels)]
    if found:
        from qmd.secret_patterns.repeats import repeats

        found = merged(found)
        found = merged([*found, *repeats(text, found)])
    return iter(found)

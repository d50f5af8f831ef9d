"""Finding the secrets in a text."""

from collections.abc import Iterable, Iterator

from qmd.secrets.formats import self_evident_secrets
from qmd.secrets.id_numbers import private_numbers
from qmd.secrets.label_words import find_labels
from qmd.secrets.values import Range


def find_secrets(text: str) -> Iterator[Range]:
    """The start and end of each, in order and without overlaps."""
    found = [*self_evident_secrets(text), *private_numbers(text)]
    labels = list(find_labels(text))
    if labels:
        from qmd.secrets.labelled import labelled_values  # their patterns are slow to compile
        from qmd.secrets.tables import column_values

        found += [*labelled_values(text, labels), *column_values(text, labels)]
    if found:
        from qmd.secrets.repeats import repeats

        found = _merged(found)
        found = _merged([*found, *repeats(text, found)])
    return iter(found)


def _merged(ranges: Iterable[Range]) -> list[Range]:
    merged: list[Range] = []
    for start, end in sorted(ranges):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged

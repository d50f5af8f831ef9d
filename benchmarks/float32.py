"""The baseline of `embed`: sentence-transformers in float32, a batch at a time (see `interleaving.steps_of`)."""

import random
import time
from pathlib import Path

import typer

from benchmarks.interleaving import READY
from indexer.models.local.reference import load_reference
from indexer.notes.entry import embedded_text
from indexer.store.catalog import open_catalog

_BATCH_TEXTS = 32  # the library's default
_SAMPLE_STEP = 8


def sampled_batches(texts: list[str]) -> list[list[str]]:
    """Every eighth of the batches that the library would make. A sample of single texts would be padded more."""
    by_length = sorted(texts, key=len, reverse=True)
    batches = [by_length[start : start + _BATCH_TEXTS] for start in range(0, len(texts), _BATCH_TEXTS)]
    return batches[_SAMPLE_STEP // 2 :: _SAMPLE_STEP] or batches


def main(weights: str, catalog_file: Path) -> None:
    texts = {}
    with open_catalog(catalog_file) as catalog:
        for document in catalog.documents():
            texts.update({each.key: embedded_text(each.entry) for each in catalog.entries_of(document.id)})
    batches = sampled_batches(list(texts.values()))
    model = load_reference("embed", weights, "cpu").model
    model.encode(batches[-1])  # its import, loading and first call are left out, while ours are counted
    scale = len(texts) / sum(map(len, batches))
    random.Random(0).shuffle(batches)  # or the long ones would all meet the same minute
    print(READY, len(batches), sep="\n", flush=True)
    for batch in batches:
        input()
        started = time.perf_counter()
        model.encode(batch, batch_size=_BATCH_TEXTS)
        print((time.perf_counter() - started) * scale, flush=True)


if __name__ == "__main__":
    typer.run(main)

"""A day's entries and the tasks are found without reading the other entries."""

from datetime import date

import pytest

from indexer.store.catalog import Filters, open_catalog

DAY = date(2026, 3, 5)


@pytest.mark.parametrize(
    "listing",
    [
        lambda catalog: catalog.entry_ids(Filters(("workspace",), ("episodic",), since=DAY, until=DAY)),
        lambda catalog: catalog.entry_ids(Filters(layers=("episodic",))),
        lambda catalog: catalog.tasks(Filters(("workspace",))),
        lambda catalog: catalog.documents_with_tasks(),
    ],
)
def test_a_listing_takes_no_more_steps_in_a_larger_catalog(box, listing):
    def steps():
        taken = []
        with open_catalog(box.catalog) as catalog:
            catalog._db.set_progress_handler(lambda: taken.append(1), 1)
            assert len(listing(catalog)) == 1
        return len(taken)

    box.index({f"memory/{DAY}.md": "- [ ] fire the kiln", "MEMORY.md": "- KPI 0\n"})
    with_few = steps()
    box.index({"MEMORY.md": "".join(f"- KPI {number}\n" for number in range(1000))})
    assert steps() < with_few + 50

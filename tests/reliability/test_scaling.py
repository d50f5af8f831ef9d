"""Ten times the input costs about ten times the time, under a memory cap. `make limits-test` goes up to 1 GB."""

import os
import shutil
import sys

import pytest

from indexer.support.workers import worker_count
from tests.costs import MEMORY_CAP, cost_of

FILE_MB = int(os.environ.get("QMD_TEST_FILE_MB", "5"))
COLLECTION_MB = int(os.environ.get("QMD_TEST_COLLECTION_MB", "5"))
MB_OF_A_WORKER = 110
LINE = "- Entry {0} says that the gasket of kiln {0} was replaced，并且更换了滤网和密封圈。\n"
LINE_BYTES = 104

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="peak memory is measured on Linux alone")


def costs(box, megabytes, file_bytes):
    """Those of the first update and of a search."""
    shutil.rmtree(box.root / ".qmd", ignore_errors=True)
    for number in range(int(megabytes * 1e6 // file_bytes)):
        lines = (LINE.format(number * 20 + line) for line in range(int(file_bytes // LINE_BYTES)))
        box.write(f"memory/{number // 500}/{number}.md", "".join(lines))
    update = cost_of(box, "update", most_bytes=MEMORY_CAP)
    box.ok("search", "kiln")  # or the disk's cache would hold the small collection's files, and not the large one's
    search = cost_of(box, "search", "kiln 77 滤网", most_bytes=MEMORY_CAP)
    assert "Skipped" not in update.output
    assert "kiln 77 " in search.output
    print(f"\n{megabytes:g} MB in files of {file_bytes:,.0f} bytes")
    for name, cost in (("update", update), ("search", search)):
        print(f"  {name}: {cost}")
    return update, search


def assert_scales(small, large, *, update_growth_mb, search_growth_mb=20):
    (small_update, small_search), (large_update, large_search) = small, large
    assert large_update.seconds < 13 * small_update.seconds + 5
    assert large_update.megabytes - small_update.megabytes < update_growth_mb
    assert large_update.megabytes < MEMORY_CAP / 1024**2
    assert large_search.seconds < 13 * small_search.seconds
    assert large_search.megabytes - small_search.megabytes < search_growth_mb


@pytest.mark.slow
def test_memory_grows_in_proportion_to_one_large_file(box):
    small = costs(box, FILE_MB / 10, FILE_MB * 1e5)
    large = costs(box, FILE_MB, FILE_MB * 1e6)
    assert_scales(small, large, update_growth_mb=16 * FILE_MB)


@pytest.mark.slow
def test_many_files_cost_the_memory_of_one_full_batch_the_workers_and_their_names(box):
    small = costs(box, COLLECTION_MB / 10, 2000)
    large = costs(box, COLLECTION_MB, 2000)
    fixed = 70 + MB_OF_A_WORKER * worker_count()
    assert_scales(small, large, update_growth_mb=fixed + COLLECTION_MB / 2, search_growth_mb=20 + COLLECTION_MB / 10)


@pytest.mark.slow
def test_the_peak_that_is_measured_is_the_commands_own(box):
    held_by_pytest = b"x" * 300 * 1024**2
    idle = cost_of(box, "-c", "pass", program=sys.executable)
    hungry = cost_of(box, "-c", "b'x' * 100 * 1024**2", program=sys.executable)
    assert idle.megabytes < 50 < 100 < hungry.megabytes < len(held_by_pytest) / 1024**2


@pytest.mark.slow
def test_the_peaks_of_a_commands_children_are_added_up(box):
    child = "import time; held = b'x' * 100 * 1024**2; time.sleep(2)"
    two = f"import subprocess as s, sys; [p.wait() for p in [s.Popen([sys.executable, '-c', {child!r}]) for _ in 'ab']]"
    assert 200 < cost_of(box, "-c", two, program=sys.executable).megabytes < 280

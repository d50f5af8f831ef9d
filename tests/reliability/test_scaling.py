"""Ten times the input costs about ten times the time, under a memory cap. `make limits-test` goes up to 100 MB."""

import os
import shutil
import sys

import pytest

from tests.costs import cost_of

SCALE = int(os.environ.get("QMD_TEST_SCALE", "1"))
SMALL_MB = 0.5 * SCALE
LARGE_MB = 5 * SCALE
MEMORY_CAP = 2 * 1024**3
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
    search = cost_of(box, "search", "kiln 77 滤网", most_bytes=MEMORY_CAP)
    assert "Skipped" not in update.output
    assert "kiln 77 " in search.output
    print(f"\n{megabytes:g} MB in files of {file_bytes:,.0f} bytes")
    for name, cost in (("update", update), ("search", search)):
        print(f"  {name}: {cost.seconds:.2f} s of CPU, {cost.megabytes:.0f} MB")
    return update, search


def assert_scales(small, large, *, update_growth_mb):
    (small_update, small_search), (large_update, large_search) = small, large
    assert large_update.seconds < 20 * small_update.seconds
    assert large_update.megabytes - small_update.megabytes < update_growth_mb
    assert large_search.seconds < 20 * small_search.seconds
    assert large_search.megabytes - small_search.megabytes < 20


@pytest.mark.slow
def test_memory_grows_in_proportion_to_one_large_file(box):
    small = costs(box, SMALL_MB, SMALL_MB * 1e6)
    large = costs(box, LARGE_MB, LARGE_MB * 1e6)
    assert_scales(small, large, update_growth_mb=18 * (LARGE_MB - SMALL_MB))


@pytest.mark.slow
def test_many_files_cost_no_more_memory_than_one_full_batch(box):
    assert_scales(costs(box, SMALL_MB, 2000), costs(box, LARGE_MB, 2000), update_growth_mb=70)


@pytest.mark.slow
def test_the_peak_that_is_measured_is_the_commands_own(box):
    held_by_pytest = b"x" * 300 * 1024**2
    idle = cost_of(box, "-c", "pass", program=sys.executable)
    hungry = cost_of(box, "-c", "b'x' * 100 * 1024**2", program=sys.executable)
    assert idle.megabytes < 50 < 100 < hungry.megabytes < len(held_by_pytest) / 1024**2

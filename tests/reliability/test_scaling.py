"""Ten times the input costs about ten times as much, under a memory cap. `make limits-test` goes up to 100 MB."""

import os
import resource
import shutil
import sys

import pytest

SCALE = int(os.environ.get("QMD_TEST_SCALE", "1"))
MEMORY_CAP = 2 * 1024**3
LINE = "- Entry {0} says that the gasket of kiln {0} was replaced，并且更换了滤网和密封圈。\n"

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="ru_maxrss is in kilobytes on Linux alone")


def text_of(size, first=0):
    return "".join(LINE.format(first + number) for number in range(size // 104))


def cost(box, *argv):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))

    with box.start(*argv, preexec_fn=cap, QMD_DAEMON="0") as process:
        _, status, usage = os.wait4(process.pid, 0)
        assert (status, "Skipped" in (error := process.stderr.read())) == (0, False), error
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


@pytest.mark.parametrize("shape", ["one file", "files of 2 KB"])
@pytest.mark.slow
def test_time_and_memory_grow_in_proportion(box, shape):
    costs = []
    for size in (500_000 * SCALE, 5_000_000 * SCALE):
        shutil.rmtree(box.root / ".qmd", ignore_errors=True)
        piece = size if shape == "one file" else 2000
        for number in range(size // piece):
            box.write(f"memory/{number // 500}/{number}.md", text_of(piece, number * 20))
        costs.append([cost(box, "update"), cost(box, "search", "kiln 77 滤网")])
        print(
            f"\n{shape}, {size / 1e6:g} MB:", *(f"{seconds:.2f} s CPU, {peak:.0f} MB;" for seconds, peak in costs[-1])
        )
    for small, large in zip(*costs, strict=True):
        assert large[0] < 20 * small[0]
        assert large[1] < 11 * small[1]

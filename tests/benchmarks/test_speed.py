import subprocess
import sys
import time

import pytest

from benchmarks import cpu, interleaving, table
from benchmarks.float32 import sampled_batches
from benchmarks.peaks import peak_megabytes
from benchmarks.programs import Program, pss_megabytes

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")

_HOLDING = "held = b'x' * 60 * 1024**2; b'x' * 60 * 1024**2; print('ready', flush=True); input()"
_FEATURES = "from numpy._core._multiarray_umath import __cpu_features__ as has; print(has['AVX2'], has['AVX512F'])"


@on_linux
def test_memory_now_and_at_its_peak():
    with subprocess.Popen(
        [sys.executable, "-S", "-c", _HOLDING], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as child:
        assert child.stdout.readline() == b"ready\n"
        assert 60 < pss_megabytes(child.pid) < 80
        assert 120 < peak_megabytes(child.pid) < 145
        child.communicate(b"\n")


@on_linux
def test_the_hiding_library_leaves_avx2_and_no_avx512(tmp_path):
    if "avx512f" not in cpu.features():
        pytest.skip("there is nothing to hide")
    try:
        library = cpu.build_hiding_library(tmp_path)
    except OSError as error:
        if not isinstance(error, FileNotFoundError) and "cannot hide" not in str(error):
            raise
        pytest.skip(f"no compiler, or the kernel refuses: {error}")
    seen = subprocess.check_output([sys.executable, "-c", _FEATURES], env={"LD_PRELOAD": str(library)}, text=True)
    assert seen.split() == ["True", "False"]


def test_the_float32_sample_keeps_like_lengths_together_and_has_the_mean_length():
    texts = ["x" * (number * 37 % 2560 + 1) for number in range(2560)]
    batches = sampled_batches(texts)
    assert [len(batch[0]) - len(batch[-1]) for batch in batches] == [31] * 10
    sampled = [len(text) for batch in batches for text in batch]
    assert sum(sampled) * 8 == pytest.approx(sum(map(len, texts)), rel=0.02)


@pytest.mark.parametrize(("limit", "verdict"), [(2, "ok"), (1.9, "OVER")])
def test_a_row_judges_the_ratio_of_the_medians(capsys, limit, verdict):
    ours = iter([2.0, 90.0, 1.0])
    table.compare("row", ours.__next__, lambda: 1.0, 3, limit, aim=0.5)
    assert capsys.readouterr().out.split() == ["row", "2.000", "s", "1.000", "s", "2.00×", f"{limit}×", "0.5×", verdict]


@pytest.mark.slow
def test_a_command_does_no_work_while_the_other_side_takes_its_turn(tmp_path, monkeypatch):
    monkeypatch.setattr(interleaving, "TURN_SECONDS", 0.05)
    log = tmp_path / "log"
    done = tmp_path / "done"
    log.touch()
    working = f"import os\nwhile not os.path.exists({str(done)!r}): open({str(log)!r}, 'a').write('.')"
    growth = []

    def steps():
        while len(growth) < 3:
            time.sleep(0.2)  # for the signal to arrive
            size = log.stat().st_size
            time.sleep(0.1)
            if size:
                growth.append(log.stat().st_size - size)
            yield 2.0 * bool(size)
        done.touch()

    _, stepped = interleaving.interleave(Program([sys.executable, "-c", working], tmp_path, {}), [], steps())
    assert (growth, stepped) == ([0, 0, 0], 6.0)

import pytest

from qmd.cli import progress


@pytest.fixture
def shown(monkeypatch):
    """Reports progress at a second of a made-up clock, and gives the last line drawn."""
    written = []
    now = [0.0]
    monkeypatch.setattr(progress, "time", type("Clock", (), {"monotonic": lambda: now[0]}))
    line = progress.ProgressLine(written.append)

    def show(second, done, total=1000):
        now[0] = second
        line.show("Indexing", done, total)
        return written[-1].decode().strip("\r\x1b[K").split(" ", 2)[-1]

    return show


@pytest.mark.parametrize(
    ("seconds", "done", "expected"),
    [
        (1, 500, "50%"),
        (10, 100, "10%"),
        (10, 400, "40%, about 20 s left"),
        (4, 999, "99%, about 5 s left"),
        (60, 200, "20%, about 8 min left"),
        (60, 110, "11%, about 1 h 29 min left"),
    ],
)
def test_the_time_left_follows_the_pace_since_the_first_report(shown, seconds, done, expected):
    shown(50, 100)
    assert shown(50 + seconds, done) == expected


def test_the_line_goes_at_the_end_and_the_next_task_is_timed_afresh(shown):
    shown(1, 0)
    assert shown(600, 1000) == ""
    shown(601, 0)
    assert shown(611, 500) == "50%, about 10 s left"

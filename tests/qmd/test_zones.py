from datetime import UTC, datetime
from pathlib import Path

import pytest

from indexer.errors import QmdError
from qmd.config.environment import Environment


def zone(name):
    return Environment(Path("/"), {"TZ": name}).zone


@pytest.mark.parametrize(
    ("name", "winter", "summer"),
    [
        ("UTC0", "+0000", "+0000"),
        ("utc", "+0000", "+0000"),
        ("CST-08", "+0800", "+0800"),
        ("IST-5:30", "+0530", "+0530"),
        ("<+08>-8", "+0800", "+0800"),
        ("<-03>3", "-0300", "-0300"),
        ("CET-1CEST", "+0100", "+0200"),
        ("CET-1CEST,M3.5.0,M10.5.0/3", "+0100", "+0200"),
        ("AEST-10AEDT,M10.1.0,M4.1.0/3", "+1100", "+1000"),
        ("<+1030>-10:30<+11>-11,M10.1.0,M4.1.0", "+1100", "+1030"),
        ("AAA3BBB2,J60,J300/1:30", "-0300", "-0200"),
    ],
)
def test_posix_rules_are_read(name, winter, summer):
    moments = [datetime(2026, month, 15, tzinfo=UTC).astimezone(zone(name)) for month in (1, 7)]
    assert [moment.strftime("%z") for moment in moments] == [winter, summer]


@pytest.mark.parametrize(
    "name",
    ["Beijing", "Asia", "CST", "PST", "China Standard Time", "北京", "+08:00", "UTC+99", "CST-8CDT,x,y", __file__],
)
def test_what_is_no_zone_is_refused(name):
    with pytest.raises(QmdError, match="is not a time zone"):
        zone(name)


@pytest.mark.parametrize("name", ["america/new york", "New_York", "America/New_York "])
def test_a_misspelt_name_is_refused(name):
    with pytest.raises(QmdError, match="is not a time zone; use a name such as"):
        zone(name)


@pytest.mark.parametrize("argv", [["update"], ["search", "kiln"], ["memory", "save", "x"], ["memory_search", "kiln"]])
def test_a_command_stops_at_an_unknown_zone(box, argv):
    box.index({"MEMORY.md": "The kiln is blue."})
    before = box.snapshot()
    assert "TZ=Asia/Beijing is not a time zone" in box.fails(*argv, TZ="Asia/Beijing")
    assert box.snapshot() == before

"""Recall on a quick sample of each public suite must not drop. The suites lie beside the repository, not in it."""

import re
import subprocess
import sys

import pytest

from qmd.secret_patterns import find_secrets
from tests.helpers import QMD, REPOSITORY

SHARED = REPOSITORY.parent / "shared"
pytestmark = pytest.mark.skipif(
    not (SHARED / "suites").is_dir(), reason="../shared/suites is absent, so recall is not checked"
)


@pytest.mark.parametrize(
    ("suite", "every", "floors"),
    [
        ("locomo", 10, {"full": (0.85, 0.90), "keyword": (0.82, 0.89)}),
        ("lifebench-zh/lumingqiang", 3, {"full": (0.755, 0.77), "keyword": (0.745, 0.78)}),
        ("xquad-cross", 10, {"full": (0.95, 0.97)}),
    ],
)
def test_recall_has_not_dropped(box, suite, every, floors):
    for setting in box.json("eval", SHARED / "suites" / suite, "--every", every, "-p", ",".join(floors))["settings"]:
        evidence, files = floors[setting["name"]]
        assert setting["overall"]["evidence"] >= evidence
        assert setting["overall"]["recall@5"] >= files


def test_the_harness_agrees_with_the_outside_scorer(box):
    (box.root / "26").symlink_to(SHARED / "suites/locomo/26")
    command = [sys.executable, SHARED / "tools/score.py", QMD, box.root, "--every", "8"]
    printed = subprocess.run(command, env=box.env, capture_output=True, text=True, check=True).stdout
    outside = {name: float(value) for name, value in re.findall(r"(\S+)=([\d.]+)", printed)}
    full, keyword = (each["overall"] for each in box.json("eval", ".", "--every", 8, "-p", "full,keyword")["settings"])
    inside = full["evidence"], full["recall@5"], keyword["recall@5"]
    assert inside == pytest.approx(
        [outside[name] for name in ("evidence@900", "query:file@5", "search:file@5")], abs=0.001
    )


def test_masking_raises_few_false_alarms():
    texts = [file.read_text(encoding="utf-8") for file in (SHARED / "suites").glob("*/*/memory/**/*.md")]
    assert len(texts) > 800
    assert sum(len(list(find_secrets(text))) for text in texts) <= 3

"""How `eval.review` counts an outdated fact as paired."""

import json
from datetime import date

from eval import review
from eval.suites import load_suite


def test_a_pair_counts_once_and_only_if_its_text_shows_the_new_value(box):
    padding = "… " * 150
    box.index(
        {
            "MEMORY.md": "- The API listens on port 8080\n- The kiln fires at 900 degrees\n- The gym costs £30\n",
            "memory/2026-12-20.md": f"- The API listens on port 9090\n- The kiln fires at degrees {padding} 950\n",
        }
    )
    labels = [(1, 1, "9090"), (1, 1, "port 9090"), (2, 2, "950"), (3, 1, "9090")]
    rows = [
        {
            "question": "?",
            "evidence": [{"path": "memory/2026-12-20.md", "line": new, "span": span}],
            "stale": [{"path": "MEMORY.md", "line": old}],
        }
        for old, new, span in labels
    ]
    box.write("questions.jsonl", "\n".join(map(json.dumps, rows)))
    (workspace,) = load_suite(box.root, date.today())
    assert review.score(workspace, box.json("memory", "review")) == (3, 1, 2)

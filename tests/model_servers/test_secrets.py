"""What leaves the machine, and what never does."""

import json

import pytest

from tests.helpers import TOKEN, bytes_under
from tests.model_servers.mock import Answer, configure

KEY = "plainly/made-up"
KEY_LINES = [f"Zq{number:02}" + "Xk3vB9mT2pLw" * 5 for number in range(30)]
SECRETS = [TOKEN, "hunter2x", "Kiln@2026", "marmalade", "Glaze#4471", "Wheel!9082", "Xk3vB9mT2pLw"]
NOTE = f"""# Kiln accounts

## The kiln's token {TOKEN}

- Is renewed yearly

## Kiln logins

Kiln password:

hunter2x

- The kiln's passwords:
  - shop: Kiln@2026
- Kiln password: Glaze#4471
  - is for the office

| Kiln site | Password |
|---|---|
| mail | marmalade |

| Kiln | password: Wheel!9082 |
|---|---|
| blue | |

The kiln's key:

-----BEGIN RSA PRIVATE KEY-----
{chr(10).join(KEY_LINES)}
-----END RSA PRIVATE KEY-----
"""


def assert_covered(server, path):
    sent = "\n".join(text for asked in server.asked if asked.path.endswith(path) for text in asked.texts)
    assert "•••" in sent
    assert "Is renewed yearly" in sent
    assert [secret for secret in SECRETS if secret in sent] == []


@pytest.fixture
def with_secrets(box, server):
    configure(box, server.url)
    box.index({"memory/accounts.md": NOTE})
    return box


@pytest.mark.parametrize("flags", [["memory_search", "--reveal"], ["query", "--deadline", "60"]])
def test_entries_and_questions_are_covered(with_secrets, server, flags):
    with_secrets.ok("embed")
    with_secrets.write("memory/new.md", "- The new kiln's password is Glaze#4471\n")
    for question in (f"is the kiln renewed yearly with {TOKEN}", "kiln password", "kiln mail shop office blue"):
        assert "not reranked" not in with_secrets.ok(*flags, question).err
    assert_covered(server, "embeddings")
    assert_covered(server, "rerank")


def test_a_question_is_covered_before_it_is_cut_short_or_loses_its_dates(embedded, server):
    key = "\n".join(["-----BEGIN RSA PRIVATE KEY-----", *KEY_LINES, "-----END RSA PRIVATE KEY-----"])
    embedded.ok("memory_search", f"is this the kiln's?\n{key}")
    embedded.ok("query", "the kiln yesterday\n| site | password |\n|---|---|\n| mail | marmalade |")
    embedded.ok("query", f"vec: kiln\nhyde: it is {TOKEN}")
    assert len(server.asked) == 7
    assert [secret for secret in [*SECRETS, "Zq0"] if secret in str(server.texts)] == []


def test_eval_and_bench_cover_too(with_secrets, server):
    question = f"is the kiln renewed yearly with {TOKEN}"
    case = {"question": question, "type": "a", "evidence": [{"path": "memory/accounts.md", "line": 5}]}
    with_secrets.write("questions.jsonl", json.dumps(case))
    with_secrets.ok("eval", ".")
    assert_covered(server, "embeddings")
    assert_covered(server, "rerank")
    with_secrets.ok("embed")
    server.asked.clear()
    query = {"id": "a", "type": "exact", "query": question, "expected_files": ["memory/accounts.md"]}
    with_secrets.write("bench.json", json.dumps({"queries": [query]}))
    with_secrets.ok("bench", "bench.json")
    assert_covered(server, "rerank")


def test_a_note_that_has_turned_private_is_not_sent(indexed, server):
    indexed.write("memory/clay.md", "---\nprivate: true\n---\n- Clay comes from the river\n")
    indexed.ok("embed")
    assert indexed.json("status")["vectors"] == 2
    indexed.write("memory/shop.md", "---\nprivate: true\n---\n- The shop opens on Monday\n")
    assert not any("river" in text for text in server.texts)
    server.asked.clear()
    indexed.ok("query", "kiln shop")
    assert any("950 degrees" in text for text in server.texts)
    assert not any("Monday" in text for text in server.texts)


@pytest.mark.slow
def test_the_key_is_sent_and_never_shown_or_stored(embedded, server):
    configure(embedded, server.url, "apiKeyEnv: KEY", "apiKeyEnv: KEY")
    echo = f"you sent {KEY}"
    escaped = json.dumps({"sent": KEY}).replace("/", "\\/")
    shown = ""
    for answer in (None, Answer(401, echo[:-3]), Answer(400, {"error": echo}), Answer(500, escaped), Answer(200, echo)):
        server.rule = lambda _, answer=answer: answer
        for command in (["embed", "-f"], ["memory_search", "kiln"], ["status", "--json"], ["doctor"], ["pull"]):
            shown += str(embedded.call(*command, KEY=f"{KEY}\n"))
    assert {each.headers["Authorization"] for each in server.asked} == {f"Bearer {KEY}"}
    shown += embedded.fails("embed", "-f", KEY=f"{KEY}\nx")
    assert "you sent [key]" in shown
    assert "plainly" not in shown
    assert b"plainly" not in bytes_under(embedded.base)


def test_without_its_key_a_server_is_sent_nothing(embedded, server):
    configure(embedded, server.url, "apiKeyEnv: KEY")
    assert "the variable KEY, which is not set" in embedded.fails("embed", "-f")
    assert "from keywords alone" in embedded.ok("query", "kiln").err
    assert server.asked == []


def test_a_redirect_is_not_followed(indexed, server, second_server):
    server.script = [Answer(307, "", {"Location": f"{second_server.url}/embeddings"})]
    assert "a redirect" in indexed.fails("embed")
    assert second_server.asked == []

"""A server that is busy, down, slow or wrong."""

import time
from email.utils import formatdate
from types import SimpleNamespace

import pytest

from indexer.errors import CancelledError
from indexer.models.server import endpoint as server_endpoint
from indexer.models.server import session as server_session
from indexer.monitor import Monitor
from qmd.cli.commands import indexing
from qmd.config.environment import Environment
from qmd.index.opened import Index
from qmd.operations import maintenance
from tests.model_servers.mock import DROP, HANG, TRICKLE, Answer, configure

pytestmark = pytest.mark.slow

FOR_EVER = 1e5
FIRST_PAUSE = server_endpoint._FIRST_PAUSE


def assert_a_keyword_answer(box, cause, *flags):
    reply = box.json("memory_search", "kiln", *flags)
    assert "950 degrees" in reply["results"][0]["snippet"]
    assert reply["warningCodes"] == ["model_unavailable"]
    assert "from keywords alone" in reply["warnings"][0]
    assert cause in reply["warnings"][0]


def assert_nothing_is_lost(box):
    assert box.json("status")["vectors"] == 3
    assert box.files("oven", command="vsearch")[0] == "MEMORY.md"


def test_passing_failures_are_tried_again(indexed, server):
    server.script = [Answer(429), Answer(500), DROP, Answer(502), Answer(503)]
    assert "trying again" in indexed.ok("embed").err
    server.script = [DROP, Answer(429), Answer(503)]
    assert indexed.json("memory_search", "oven")["warnings"] == []


def test_pauses_grow_and_follow_retry_after(indexed, server, monkeypatch):
    pauses = []
    wait = server_endpoint.Endpoint._wait

    def note_pauses(endpoint, future, until):
        if until - time.monotonic() > 150:  # a request
            return wait(endpoint, future, until)
        return pauses.append(until - time.monotonic())

    monkeypatch.setattr(server_endpoint.Endpoint, "_wait", note_pauses)
    monkeypatch.setattr(server_endpoint, "_FIRST_PAUSE", 4)
    in_two_minutes = formatdate(time.time() + 120, usegmt=True)
    server.script = [Answer(429, "", {"Retry-After": each}) for each in ("", "soon", "60", in_two_minutes)]
    indexed.ok("embed")
    assert pauses[0] < 4 < pauses[1] < 8
    assert pauses[2:] == pytest.approx([60, 120], abs=25)


@pytest.fixture
def pauses(monkeypatch):
    """The product's own, at their shortest. They pass on a clock that jumps."""
    taken = []
    clock = SimpleNamespace(monotonic=lambda: time.monotonic() + sum(taken), time=time.time)
    wait = server_endpoint.Endpoint._wait

    def jump(endpoint, future, until):
        if until - clock.monotonic() > 30:  # a request
            return wait(endpoint, future, until)
        return taken.append(until - clock.monotonic())

    for module in (server_endpoint, server_session):
        monkeypatch.setattr(module, "time", clock)
    monkeypatch.setattr(server_endpoint, "_FIRST_PAUSE", FIRST_PAUSE)
    monkeypatch.setattr(server_endpoint, "random", SimpleNamespace(uniform=min))
    monkeypatch.setattr(server_endpoint.Endpoint, "_wait", jump)
    return taken


@pytest.mark.parametrize(
    ("requests_a_minute", "refusal"),
    [
        (2, Answer(429, {"error": {"message": "Requests rate limit exceeded"}})),
        (1, Answer(429, "", {"Retry-After": "1"})),
        (3, Answer(429, "", {"Retry-After": "in a while"})),
    ],
)
def test_embed_outlasts_a_quota_by_the_minute(box, server, pauses, requests_a_minute, refusal):
    served = []

    def by_quota(_):
        if sum(sum(pauses) - at < 60 for at in served) >= requests_a_minute:
            return refusal
        return served.append(sum(pauses))

    server.rule = by_quota
    configure(box, server.url)
    box.index({"memory/pots.md": "".join(f"- Pot number {number}\n" for number in range(100))})
    assert "Embedded 100 entries" in box.ok("embed").out
    assert sum(pauses) >= 60


def test_embed_gives_up_on_a_quota_that_does_not_come_back(indexed, server, pauses):
    server.rule = lambda _: Answer(429, {"error": {"message": "insufficient_quota"}})
    assert "429 (insufficient_quota)" in indexed.fails("embed").splitlines()[-1]
    assert 90 <= sum(pauses) < 180


def test_a_search_does_not_wait_out_a_long_retry_after(embedded, server):
    server.rule = lambda _: Answer(429, {"error": {"message": "slow down"}}, {"Retry-After": "3600"})
    assert_a_keyword_answer(embedded, "429 (slow down)")
    assert len(server.asked) == 1


def test_a_server_that_is_down_loses_nothing(embedded, server, second_server):
    server.stop()
    embedded.write("memory/new.md", "- Swept the floor\n")
    assert_a_keyword_answer(embedded, "cannot be reached")
    for flags in ([], ["--force"], ["--force", "-c", "w"]):
        assert "cannot be reached" in embedded.fails("embed", *flags)
    configure(embedded, second_server.url)
    assert_nothing_is_lost(embedded)
    assert "Embedded 1 entry" in embedded.ok("embed").out


@pytest.mark.parametrize("answer", [HANG, TRICKLE])
def test_a_search_waits_only_once(embedded, server, monkeypatch, answer):
    monkeypatch.setattr(server_session, "_SEARCH_SECONDS", 0.5)
    server.rule = lambda _: answer
    embedded.write("memory/new.md", "- Swept the floor\n")
    assert_a_keyword_answer(embedded, "did not answer in time")
    assert len(server.asked) <= 1


def test_the_deadline_ends_the_wait(embedded, server, monkeypatch):
    monkeypatch.setattr(server_session, "_SEARCH_SECONDS", FOR_EVER)
    server.rule = lambda _: TRICKLE
    embedded.write("memory/new.md", "- Swept the floor\n")
    reply = embedded.json("memory_search", "kiln", "--deadline", "0.7")
    assert "950 degrees" in reply["results"][0]["snippet"]
    assert any("from keywords alone" in warning for warning in reply["warnings"])


def test_embed_can_be_cancelled_or_time_out_while_the_server_hangs(indexed, server, monkeypatch):
    def check():
        if server.asked:
            raise CancelledError("cancelled")

    monkeypatch.setattr(server_session, "_PATIENT_SECONDS", FOR_EVER)
    monkeypatch.setattr(indexing, "_SECONDS_FOR_THE_LAST_BATCH", 0)
    server.rule = lambda _: HANG
    with pytest.raises(CancelledError):
        maintenance.embed(Index(Environment(indexed.root, indexed.env), monitor=Monitor(check=check)))
    assert "did not answer in time" in indexed.fails("embed", "--timeout", "0.002")


def test_a_failing_reranker_leaves_the_rest(embedded, server):
    server.rule = lambda asked: asked.path.endswith("rerank") and Answer(503)
    reply = embedded.json("memory_search", "oven")
    assert "kiln" in reply["results"][0]["snippet"]
    assert "not reranked" in reply["warnings"][0]
    embedded.ok("embed", "--force")


def rows(*vectors, index=0):
    return {"data": [{"index": index, "embedding": vector} for vector in vectors]}


def test_a_wrong_reply_is_named_and_not_stored(embedded, server):
    for answer, cause in [
        (Answer(200, "<html>"), "did not answer in JSON"),
        (Answer(200, {"error": "no"}), "no list of results"),
        (Answer(200, rows()), "0 results for 1 texts"),
        (Answer(200, rows([1, 2], index=1)), "index"),
        (Answer(200, rows([1, float("nan")])), "NaN"),
        (Answer(200, rows([1, None])), "null"),
        (Answer(200, rows("AAAA")), "no number"),
        (Answer(200, rows([[1, 2], [3, 4]])), "one vector for each text"),
        (Answer(200, rows([0, 0])), "all zeros"),
        (Answer(200, rows([])), "empty"),
        (Answer(404, {"error": "no such model"}), "404 (no such model)"),
        (Answer(400, {"message": "no such model"}), "400 (no such model)"),
        (Answer(401), "set apiKeyEnv"),
        (Answer(503), "503"),
    ]:
        server.rule = lambda _, answer=answer: answer
        assert_a_keyword_answer(embedded, cause)
        assert cause in embedded.fails("embed", "--force")
    server.rule = lambda _: None
    assert_nothing_is_lost(embedded)


@pytest.mark.parametrize(
    ("change", "cause"), [("dimensions", "32 dimensions instead of 64"), ("seed", "another vector")]
)
def test_another_model_behind_the_same_name_is_refused_until_all_is_embedded_again(embedded, server, change, cause):
    before = getattr(server, change)
    setattr(server, change, 32)
    embedded.index({"memory/new.md": "- Swept the floor\n"})
    assert cause in embedded.fails("embed")
    assert cause in embedded.fails("embed", "--force", "-c", "w")
    assert cause in embedded.call("doctor").out
    assert_a_keyword_answer(embedded, cause)
    setattr(server, change, before)
    assert_nothing_is_lost(embedded)
    setattr(server, change, 32)
    assert "Embedded 4 entries" in embedded.ok("embed", "--force").out
    assert embedded.json("memory_search", "oven")["warnings"] == []


@pytest.mark.parametrize("command", ["memory_search", "query", "vsearch"])
@pytest.mark.parametrize("most_inputs", [1, 32])
def test_a_search_alone_notices_another_model_and_compares_no_vectors(embedded, server, command, most_inputs):
    server.rule = lambda asked: len(asked.body.get("input", "")) > most_inputs and Answer(400, "batch size")
    assert "950 degrees" in embedded.ok(command, "oven").out
    server.seed = 7
    for question in ("oven", "stove", "furnace glaze"):  # words of no note, which only vectors could answer
        reply = embedded.ok(command, question)
        assert ("has changed its model" in reply.err, ".md" in reply.out) == (True, False)


@pytest.mark.parametrize("has_vectors", [False, True])
def test_a_model_that_changes_during_embed_leaves_none_of_its_vectors(indexed, server, has_vectors):
    def change_after_one_batch(_):
        server.seed = int(sum("Pot" in str(asked.texts) for asked in server.asked) > 1)

    if has_vectors:
        indexed.ok("embed")
    indexed.index({"memory/pots.md": "".join(f"- Pot number {number}\n" for number in range(100))})
    server.rule = change_after_one_batch
    assert "has changed its model" in indexed.fails("embed")
    assert indexed.json("status")["vectors"] == 31 + 3 * has_vectors


@pytest.mark.parametrize("refusal", [Answer(400), Answer(413), Answer(500, {"error": "input is too large to process"})])
def test_a_text_that_is_too_long_goes_in_pieces(indexed, server, refusal):
    server.rule = lambda asked: max(map(len, asked.texts)) > 130 and refusal
    long_text = "pots " * 60 + "zebra " * 20
    indexed.index({"memory/long.md": long_text})
    assert indexed.ok("embed").err == ""
    assert indexed.files("zebra", command="vsearch")[0] == "memory/long.md"
    reply = indexed.json("memory_search", long_text)
    assert (reply["results"][0]["path"], reply["warnings"]) == ("memory/long.md", [])


NAN = Answer(500, {"error": {"message": "failed to encode response: json: unsupported value: NaN"}})


def with_vector(vector):
    def answer(server, asked):
        rows = [{"embedding": vector if "river" in text else server.vector(text)} for text in asked.texts]
        return Answer(200, {"data": rows})

    return answer


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (NAN, "500 (failed to encode response: json: unsupported value: NaN)"),
        (Answer(502, "EOF"), "502 (EOF)"),
        (Answer(400, "filtered"), "400 (filtered)"),
        (with_vector([None] * 512), "NaN, null or infinite"),
        (with_vector([0] * 512), "all zeros"),
    ],
)
def test_a_text_that_the_server_fails_on_is_named_and_skipped(indexed, server, fault, cause):
    def fail(asked):
        if "river" in str(asked.body.get("input")):
            return fault(server, asked) if callable(fault) else fault
        return None

    server.rule, server.dimensions = fail, 512
    pots = "".join(f"- Pot number {number}\n" for number in range(40))
    indexed.index({"memory/pots.md": f"{pots}- The last river pot is a tall and rather blue one\n"})
    report = indexed.ok("embed")
    notes = sorted(report.err.splitlines())
    assert [note.split()[2] for note in notes] == ["memory/clay.md#L1", "memory/pots.md#L41"]
    assert (cause in notes[0], "Embedded 42 entries" in report.out) == (True, True)
    assert indexed.files("oven fires", command="vsearch")[0] == "MEMORY.md"
    assert "memory/clay.md" not in indexed.files("A note.", "--all", command="vsearch")

    indexed.write("memory/new.md", "- Swept the floor\n")
    server.asked.clear()
    reply = indexed.json("memory_search", "clay")
    assert (reply["results"][0]["path"], reply["warnings"]) == ("memory/clay.md", [])
    assert not any("river" in str(asked.body.get("input")) for asked in server.asked)

    again = indexed.ok("embed")
    assert (again.err.count("skipped"), "Embedded 0 entries" in again.out) == (2, True)
    server.rule = lambda _: None
    assert indexed.ok("embed") == (0, "✓ Done! Embedded 2 entries.\n", "")


def test_a_question_that_the_server_fails_on_is_answered_from_keywords(embedded, server):
    server.rule = lambda asked: "kiln" in asked.texts and NAN
    assert_a_keyword_answer(embedded, "unsupported value: NaN")


@pytest.mark.parametrize("failures", [1, 3, 4, 9])
def test_a_run_of_faults_skips_nothing(indexed, server, failures):
    server.rule = lambda _: 1 < len(server.asked) <= 1 + failures and NAN
    report = indexed.ok("embed")
    assert ("skipped" in report.err, "Embedded 3 entries" in report.out) == (False, True)


@pytest.mark.parametrize("answer", [NAN, Answer(400, "out of credit"), Answer(200, rows([0] * 64))])
def test_a_server_that_comes_to_fail_on_everything_stops_embed(indexed, server, answer):
    server.rule = lambda _: len(server.asked) > 1 and answer
    assert "skipped" not in indexed.fails("embed")
    assert indexed.json("status")["vectors"] == 0


def test_what_a_server_gave_before_it_failed_is_kept(box, server):
    configure(box, server.url)
    box.index({"memory/pots.md": "".join(f"- Pot number {number}\n" for number in range(100))})
    batches = iter([None, None])
    server.rule = lambda asked: next(batches, Answer(401)) if len(asked.texts) > 1 else None
    assert "401" in box.fails("embed")
    assert box.json("status")["vectors"] == 62

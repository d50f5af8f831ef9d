"""Models on a server that works."""

import math

import httpx2
import numpy as np
import pytest

from indexer.models.server import http as server_http
from indexer.models.spec import DEFAULT_EMBEDDER
from qmd.config.environment import Environment
from qmd.index.opened import Index
from tests.conversations import converse, set_up
from tests.model_servers.mock import Answer, configure


def models_of(box):
    return Index(Environment(box.root, box.env)).models


def in_probabilities(server):
    def rule(asked):
        rows = server.usual_answer(asked).body["results"]
        return scored(*(1 / (1 + math.exp(-row["relevance_score"])) for row in rows[::-1]))

    return rule


def scored(*scores):
    return Answer(200, {"results": [{"index": index, "relevance_score": each} for index, each in enumerate(scores)]})


def logits_for(box, server, scores):
    """As a new command would get them."""
    server.script = [scored(*scores)]
    return models_of(box).reranker.load().result().score("q", ["a"] * len(scores)).tolist()


def test_a_search_makes_one_request_of_each_model_and_nothing_is_downloaded(embedded, server):
    reply = embedded.json("memory_search", "oven")
    assert "kiln" in reply["results"][0]["snippet"]
    assert reply["warnings"] == []
    assert [(each.path, each.body["model"]) for each in server.asked] == [
        ("/v1/embeddings", "words"),
        ("/v1/rerank", "overlap"),
    ]
    assert f"words -> {server.url}" in embedded.ok("pull").out
    assert not (embedded.base / "home/.cache/qmd/models").exists()


def test_entries_go_in_batches_and_each_gets_its_own_vector(box, server):
    server.dimensions = 512
    configure(box, server.url, model="@vendor/词")
    box.index({f"{number}.md": f"thing{number}" for number in range(70)}, embed=True)
    sizes = [len(each.texts) for each in server.asked]
    assert max(sizes) == 32
    assert len(sizes) <= 5
    for number in (0, 33, 69):
        assert box.files(f"thing{number}", command="vsearch")[0] == f"{number}.md"
    server.asked.clear()
    box.ok("embed")
    assert server.asked == []


def test_a_search_embeds_what_was_just_written(embedded):
    embedded.write("memory/new.md", "- A second kiln arrived\n")
    assert embedded.json("memory_search", "oven", "--deadline", "60")["warnings"] == []
    assert embedded.json("status")["vectors"] == 4


def test_prefixes_are_sent(indexed, server):
    configure(indexed, server.url, "queryPrefix: 'q: ', documentPrefix: 'd: '", "queryPrefix: 'r: '")
    indexed.ok("embed")
    assert all(text.startswith("d: ") for text in server.texts)
    server.asked.clear()
    indexed.ok("query", "oven")
    assert [each.texts[0] for each in server.asked] == ["q: oven", "r: oven"]


def test_the_vectors_go_by_the_model_and_the_document_prefix(embedded, server, second_server):
    def vectors(*arguments, **options):
        configure(embedded, *arguments, **options)
        return embedded.json("status", KEY="k")["vectors"]

    assert vectors(server.url, model="other") == 0
    assert vectors(server.url, "documentPrefix: x") == 0
    assert vectors(f"{second_server.url}/", "queryPrefix: x, apiKeyEnv: KEY") == 3


@pytest.mark.parametrize(
    ("reply", "logits"),
    [
        ({"results": [{"index": 1, "relevance_score": -3}, {"index": 0, "relevance_score": 0.5}]}, [0.5, -3]),
        ({"results": [{"index": 1, "relevance_score": 0.5}, {"index": 0, "relevance_score": 0.9}]}, [math.log(9), 0]),
        ({"data": [{"index": 0, "relevance_score": 0}, {"index": 1, "relevance_score": 1}]}, [-27.63, 27.63]),
    ],
)
def test_a_reranker_gives_logits(indexed, server, reply, logits):
    server.script = [Answer(200, reply)]
    server.rule = in_probabilities(server)
    assert models_of(indexed).reranker.load().result().score("q", ["a", "b"]) == pytest.approx(logits, abs=0.01)


@pytest.mark.parametrize("scores", [[0.9, 0.2], [0.5], [0, 1, 0.999]])
def test_logits_that_happen_to_lie_between_0_and_1_stay_logits(indexed, server, scores):
    for each in (scores, [4, -2], scores):
        assert logits_for(indexed, server, each) == pytest.approx(each)


def test_probabilities_cost_one_probe_and_stay_so_until_the_server_changes(indexed, server):
    server.rule = in_probabilities(server)
    for _ in range(3):
        assert logits_for(indexed, server, [0.9]) == pytest.approx([math.log(9)])
    assert len(server.asked) == 4
    assert logits_for(indexed, server, [1.0000001, 0.5]) == pytest.approx([27.63, 0], abs=0.01)
    server.rule = lambda _: None
    for each in ([3, 0.5], [0.5]):
        assert logits_for(indexed, server, each) == each


def test_a_reranker_of_teis_shape(indexed, server):
    def as_tei(asked):
        if "texts" not in asked.body:
            return Answer(422, "Failed to deserialize the JSON body into the target type: missing field `texts`")
        scores = [int(text) / 100 if text.isdecimal() else 0.5 for text in asked.texts[1:]]
        return Answer(200, [{"index": index, "score": score} for index, score in enumerate(scores)])

    server.rule = as_tei
    scores = models_of(indexed).reranker.load().result().score("q", [str(number) for number in range(1, 41)])
    assert 1 / (1 + np.exp(-scores)) == pytest.approx(np.arange(1, 41) / 100, abs=1e-4)


def test_only_the_default_models_name_gives_a_known_scale_and_doctor_checks_it(indexed, server):
    assert models_of(indexed).embedder.answering_score() is None
    configure(indexed, server.url, model=DEFAULT_EMBEDDER)
    assert models_of(indexed).embedder.answering_score() is not None
    assert server.asked == []
    assert "does not score as the default" in indexed.ok("doctor").out


def test_status_and_doctor_name_the_server_and_check_it(embedded, server):
    assert f"words (server {server.url})" in embedded.ok("status").out
    assert embedded.json("status")["warnings"] == []
    assert f"✓ embed server: {server.url} answers with words" in embedded.ok("doctor").out
    server.stop()
    assert embedded.json("status")["warningCodes"] == ["model_unavailable"] * 2
    report = embedded.call("doctor")
    assert report.status == 1
    assert f"✗ rerank server: the model server {server.url}/rerank cannot be reached" in report.out
    assert "cannot be reached" in embedded.fails("pull")


def test_the_callers_proxy_is_used_but_not_for_this_machine(embedded, server, second_server):
    proxy = {"http_proxy": second_server.url.removesuffix("/v1"), "no_proxy": "", "NO_PROXY": ""}
    assert embedded.ok("vsearch", "oven", **proxy).err == ""
    assert (len(server.asked), len(second_server.asked)) == (1, 0)
    configure(embedded, "http://models.invalid/v1", "allowHttp: true")
    assert embedded.ok("vsearch", "oven", **proxy).err == ""
    assert (len(server.asked), len(second_server.asked)) == (1, 1)


@pytest.mark.parametrize(
    ("url", "variables", "proxy"),
    [
        ("https://a.example/v1", {"HTTPS_PROXY": "p.example:1", "ALL_PROXY": "q.example"}, "http://p.example:1"),
        ("http://a.example/v1", {"HTTPS_PROXY": "p.example", "all_proxy": "socks://q.example"}, "socks5://q.example"),
        ("https://a.example:8/v1", {"HTTPS_PROXY": "p.example", "NO_PROXY": "b.example,.example"}, None),
        ("http://localhost:8/v1", {"ALL_PROXY": "p.example"}, None),
        ("http://[::1]:8/v1", {"ALL_PROXY": "p.example"}, None),
    ],
)
def test_which_proxy_is_chosen(url, variables, proxy):
    assert server_http.proxy_for(httpx2.URL(url), variables) == proxy


@pytest.mark.slow
def test_a_keyword_search_imports_no_http_client(embedded):
    imports = embedded.run("search", "kiln", PYTHONPROFILEIMPORTTIME="1", QMD_DAEMON="0").err
    assert "indexer.models.server.model" in imports
    assert "httpx" not in imports
    assert "numpy" not in imports


@pytest.mark.slow
def test_the_resident_process_takes_each_callers_key(embedded, server):
    configure(embedded, server.url, "apiKeyEnv: KEY")
    embedded.run("daemon", "stop")
    try:
        for key in ("first", "second"):
            assert embedded.run("vsearch", "oven", KEY=key).err == ""
        assert "KEY, which is not set" in embedded.run("vsearch", "oven").err
        assert embedded.run("daemon", "status", "--json").json["pid"]
    finally:
        embedded.run("daemon", "stop")
    assert [each.headers["Authorization"] for each in server.asked] == ["Bearer first", "Bearer second"]


@pytest.mark.parametrize(
    ("given", "asked"),
    [
        ("/compatible-api/v1/reranks", "/compatible-api/v1/reranks"),
        ("/v1/reranks/", "/v1/reranks"),
        ("/v2/rerank", "/v2/rerank"),
        ("/reranks/v1", "/reranks/v1/rerank"),
    ],
)
def test_a_rerankers_whole_address_can_be_named(embedded, server, second_server, given, asked):
    def as_dashscope(request):
        if request.path != asked or set(request.body) != {"model", "query", "documents"}:
            return Answer(404)
        rows = [{"index": index, "relevance_score": 0.9} for index, _ in enumerate(request.body["documents"])]
        return Answer(200, {"object": "list", "results": rows, "model": "m", "id": "1", "usage": {"total_tokens": 9}})

    second_server.rule = as_dashscope
    config = configure(embedded, server.url)
    url = second_server.url.replace("/v1", given)
    config.write_text(config.read_text().replace(f"rerank: {{url: {server.url}", f"rerank: {{url: {url}"))
    assert embedded.json("memory_search", "oven")["warnings"] == []
    assert {each.path for each in second_server.asked} == {asked}


@pytest.mark.parametrize("flags", [[], ["--force"]])
def test_a_shared_index_sends_no_conversation_of_another_project(box, server, flags):
    configure(set_up(box, "claude"), server.url)
    zoo = box.write("../zoo/.git/HEAD", "").parents[1]
    converse(box, "there", "The walrus is in the shed.", folder=zoo)
    converse(box, "here", "The flange is amber.")
    here, box.root = box.root, zoo
    box.ok("update")
    box.root = here
    box.ok("update")
    box.ok("embed", *flags)
    sent = " ".join(text for each in server.asked for text in each.texts)
    assert ("amber" in sent, "walrus" in sent) == (True, False)

"""Naming a server."""

import json
import socket
from urllib.parse import urlsplit

import pytest

from indexer.models.server import endpoint
from tests.helpers import bytes_under
from tests.model_servers.mock import configure


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ("model: m", "models.embed needs a url"),
        ("url: URL", "models.embed needs a model"),
        ("url: URL, model: [m]", "models.embed.model must be text"),
        ("url: URL, model: m, prefix: x", "unknown key 'prefix'; choose from url, model, apiKeyEnv"),
        ("url: URL, model: m, allowHttp: maybe", "models.embed.allowHttp must be true or false"),
        ("url: URL, model: m, apiKey: hush", "name that in apiKeyEnv"),
        ("url: URL, model: m, apiKeyEnv: sk_hush1A", "a variable's name"),
        ("url: 'http://me:hush@HOST', model: m", "no user name, password or query"),
        ("url: 'URL?key=hush', model: m", "no user name, password or query"),
        ("url: HOST, model: m", "must be an http:// or https:// address"),
        ("url: 'http://127.0.0.1:hush/v1', model: m", "must be an http:// or https:// address"),
    ],
)
def test_a_mistake_is_named_and_no_secret_is_repeated(box, server, fields, cause):
    configure(box, server.url)
    box.index({"a.md": "kiln"})
    fields = fields.replace("URL", server.url).replace("HOST", server.url.removeprefix("http://"))
    file = box.configure(f"models:\n  embed: {{{fields}}}\n")
    error = box.fails("status")
    assert cause in error
    assert "hush" not in error
    file.unlink()
    assert b"hush" not in bytes_under(box.base)


def test_editing_the_config_keeps_the_server(embedded, server):
    configure(embedded, server.url, "queryPrefix: 'query: '")
    embedded.ok("context", "add", "/", "Pottery")
    assert embedded.ok("vsearch", "oven").err == ""
    assert server.texts == ["query: oven", "A note."]


def test_a_project_needs_trust_to_name_a_server(box, server, second_server):
    def name(url, more=""):
        fields = f"{{url: {url}, model: words, {more}}}"
        box.write(".qmd/index.yml", f"collections:\n  w: {{path: .}}\nmodels:\n  embed: {fields}\n  rerank: {fields}\n")

    def assert_untrusted():
        server.asked.clear()
        for command in (["query", "kiln"], ["memory_search", "kiln"], ["status"], ["doctor"]):
            assert "is not trusted" in box.call(*command, KEY="k").err
        assert server.asked == second_server.asked == []

    name(server.url)
    box.index({"MEMORY.md": "kiln"})
    box.fails("embed")  # the default model is used in its place, and these tests cannot fetch it
    assert_untrusted()
    assert f"sending notes and questions to {server.url}, with no key" in box.ok("trust").out
    box.ok("embed")
    assert "kiln" in server.texts
    name(second_server.url)
    assert_untrusted()
    name(server.url, "apiKeyEnv: KEY")
    assert_untrusted()
    name(server.url, "allowHttp: true")
    assert_untrusted()
    assert "embed server: sending them unencrypted (allowHttp)" in box.ok("trust").out


def test_an_approval_from_before_allow_http_holds(box, server):
    config = box.write(".qmd/index.yml", f"models:\n  embed: {{url: {server.url}, model: words}}\n")
    approved = [f"embed server: sending notes and questions to {server.url}, with no key, for words"]
    box.configure("").with_name("trusted.json").write_text(json.dumps({str(config): {"approved": approved}}))
    assert "is not trusted" not in box.ok("status").err


@pytest.fixture
def every_address_is_the_mock(server, monkeypatch):
    """If a request ever gets past the redirection, it fails before any name is looked up or any socket is opened."""
    post, look_up, mock = endpoint.post, socket.getaddrinfo, urlsplit(server.url)

    def only_the_mock(host, port, *rest, **options):
        assert (host, port) == (mock.hostname, mock.port), "a request was not redirected to the mock"
        return look_up(host, port, *rest, **options)

    monkeypatch.setattr(socket, "getaddrinfo", only_the_mock)
    monkeypatch.setattr(endpoint, "post", lambda url, *rest: post(f"{server.url}/{url.split('/')[-1]}", *rest))


@pytest.mark.parametrize("host", ["192.0.2.7:11434", "gpu-box", "localhost.invalid", "[2001:db8::1]:80"])
def test_plain_http_beyond_this_machine_needs_its_entrys_consent(embedded, server, every_address_is_the_mock, host):
    url = f"'http://{host}/v1'"
    configure(embedded, url, "allowHttp: false")
    assert "`allowHttp: true`" in embedded.fails("embed", "--force")
    assert "unencrypted" in embedded.fails("pull")
    assert embedded.call("doctor").out.count("unencrypted") == 2
    reply = embedded.json("memory_search", "kiln")
    assert ("950 degrees" in reply["results"][0]["snippet"], "unencrypted" in reply["warnings"][0]) == (True, True)
    assert server.asked == []

    configure(embedded, url, "allowHttp: true")
    assert "not reranked" in embedded.json("memory_search", "oven")["warnings"][0]
    assert {each.path for each in server.asked} == {"/v1/embeddings"}
    configure(embedded, url, "allowHttp: true", "allowHttp: true")
    assert embedded.json("memory_search", "oven")["warnings"] == []


@pytest.mark.parametrize("url", ["http://LocalHost:1/v1", "http://[::1]:1/v1", "https://models.invalid/v1"])
def test_loopback_and_https_need_no_consent(embedded, every_address_is_the_mock, url):
    configure(embedded, f"'{url}'")
    assert embedded.json("memory_search", "oven")["warnings"] == []

"""`make crash-test` runs the soak for a minute."""

import os
import random
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from indexer.support.locks import file_lock
from tests.helpers import catalog_rows, fresh_build

SECONDS = float(os.environ.get("QMD_TEST_SOAK_SECONDS", "15"))


def all_succeed(processes):
    errors = [process.communicate()[1] for process in processes]
    assert [process.returncode for process in processes] == [0] * len(processes), errors


@pytest.mark.models
def test_four_writers_and_eight_searchers(box):
    """Each line states its own number, and versions differ in length, so a mix of two versions would show."""

    def version(writer, chance):
        lines = [""] * chance.randrange(5)
        lines += [
            f"- gasket of writer {writer} on line {len(lines) + number + 1} rev {chance.randrange(9)}"
            for number in range(chance.randrange(1, 9))
        ]
        box.write(f"draft{writer}.txt", "\n".join(lines)).replace(box.root / f"memory/{writer}.md")

    def write(writer):
        chance, rounds = random.Random(writer), 0
        while time.monotonic() < stop_at:
            version(writer, chance)
            for command in ("update", "embed"):
                result = box.run(command, QMD_DAEMON=str(int(command == "embed" or writer % 2)))
                assert (result.status, "damaged" in result.err) == (0, False), result.err
            rounds += 1
        return rounds

    def search(number):
        command, checked = ["search", "query", "memory_search", "vsearch"][number % 4], 0
        while time.monotonic() < stop_at:
            result = box.run(command, "gasket", "--json")
            assert not any(word in result.err for word in ("damaged", "keywords alone:")), result.err
            hits = result.json["results"] if command == "memory_search" else result.json
            places = [(hit.get("path") or hit["file"], hit["startLine"]) for hit in hits]
            assert len(places) == len(set(places))
            for hit, (path, first) in zip(hits, places, strict=True):
                for offset, line in enumerate(hit["snippet"].split("\n")[command != "memory_search" :]):
                    assert not line or f"writer {path[-4]} on line {first + offset} " in line
                    checked += 1
        return checked

    for writer in range(4):
        version(writer, random.Random(writer + 9))
    box.index({}, embed=True)
    box.run("query", "load the models")
    stop_at = time.monotonic() + SECONDS
    with ThreadPoolExecutor(12) as pool:
        jobs = [pool.submit(write, number) for number in range(4)] + [
            pool.submit(search, number) for number in range(8)
        ]
    assert min(job.result() for job in jobs) > 0
    box.index({}, embed=True)
    assert catalog_rows(box.catalog) == catalog_rows(fresh_build(box))
    assert "✗" not in box.ok("doctor").out


@pytest.mark.slow
def test_collections_added_at_once_are_all_kept(box):
    for number in range(6):
        box.write(f"c{number}/a.md", f"kiln {number}")
    all_succeed([box.start("collection", "add", f"c{number}") for number in range(6)])
    assert len(box.json("search", "kiln")) == 6


@pytest.mark.models
def test_first_updates_and_embeds_at_once(box):
    for number in range(100):
        box.write(f"memory/{number}.md", f"note {number}")
    all_succeed([box.start("update", QMD_DAEMON="0") for _ in range(4)])
    all_succeed([box.start("embed", QMD_DAEMON=value) for value in "01"])
    status = box.json("status")
    assert (status["totalDocuments"], status["vectors"], len(box.json("search", "note", "--all"))) == (100, 100, 100)


@pytest.mark.models
def test_searches_do_not_wait_for_a_writer(example):
    example.write("new.md", "written meanwhile")
    with (
        file_lock(example.catalog.with_name("index.update.lock")),
        file_lock(example.catalog.with_name("index.embed.lock")),
    ):
        reply = example.json("memory_search", "why drop Redis")
        assert ("Redis" in reply["results"][0]["snippet"], "behind" in reply["warnings"][0]) == (True, True)

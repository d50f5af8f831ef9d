"""`--where`: front matter as a filter. `test_search_options.py` takes it through every surface."""

import pytest

from tests.helpers import TOKEN


def note(front, body="- The kiln was fired.\n"):
    return f"---\n{front}\n---\n{body}"


def found(box, *conditions, question="kiln", command="search"):
    flags = [f"--where={condition}" for condition in conditions]
    return sorted(box.files(question, "--all", *flags, command=command))


AS_WRITTEN = [
    ("status: published", "status=published", "status=publish"),
    ("Status:   Published  # since May", " STATUS = published ", "status=since May"),
    ("draft: true", "draft=True", "draft=false"),
    ("country: no", "country=no", "country=false"),
    ("version: 1.10", "version=1.10", "version=1.1"),
    ("rank: 3", "rank=3", "rank=30"),
    ("due: 2026-03-05", "due=2026-03-05", "due=2026-03"),
    ("due: 2026-03-05T09:30:00+08:00", "due=2026-03-05", "due=2026-03-06"),
    ('owner: "Li, Na"', "owner=Li, Na", "owner=Li"),
    ("owner: 'O''Neil'", 'owner="O\'Neil"', "owner=Neil"),
    ('状态: "\\u5df2\\u53d1\\u5e03"', "状态=已发布", "状态=发布"),
    ("状态：草稿\n作者：小王", "状态＝“草稿”", "作者=草稿"),
    ("code: ＡＢ１", "code=ab1", "code=ab"),
    ("link: https://example.com/?a=1&b=2", "link=https://example.com/?a=1&b=2", "link=https://example.com/?a"),
    ("people: [Ann, 'Bo Li']", "people=bo li", "people=bo"),
    ("people:\n- Ann\n- Bo\nplace: Rome", "people=Bo", "people=Rome"),
    ("people:\n\t- Ann\n\t- Bo", "people=Bo", "people=-"),
    ("people: [Ann, Bo", "people=Bo", "people=Ann, Bo"),
    ("title: Plan: two\nstatus: [open]", "status=open", "title=Plan"),
    ("title: Plan: two", "title=Plan: two", "title=two"),
    ("summary: >\n  two\n  lines", "summary=two lines", "summary=two"),
    ("summary: |\n  state: open\nstate: shut", "state=shut", "state=open"),
    ("metadata:\n  type: feedback", "metadata.type=feedback", "type=feedback"),
    ("review date: soon", "review date=soon", "date=soon"),
    ('{\n"status": "open",\n"rank": 3\n}', "status=open", "status=3"),
    ("first: &same open\nsecond: *same", "second=open", "second=*same"),
    ("".join(f"key{number}: some words here\n" for number in range(99)) + "last: one", "last=one", "last=words"),
]


def test_values_are_compared_as_people_write_them(box):
    box.index({f"memory/{number}.md": note(front) for number, (front, _, _) in enumerate(AS_WRITTEN)})
    for number, (front, right, wrong) in enumerate(AS_WRITTEN):
        assert f"memory/{number}.md" in found(box, right), front
        assert f"memory/{number}.md" not in found(box, wrong), front


def test_a_file_as_it_was_saved_and_nothing_but_its_front_matter(box):
    text = note("状态: 已发布", "- The kiln was fired. 今天烧窑，温度很合适，明天开窑看看效果。\n")
    saved = {
        "memory/crlf.md": text.replace("\n", "\r\n").encode("utf-8-sig"),
        "memory/gb.md": text.encode("gb18030"),
        "memory/unclosed.md": "---\n状态: 已发布\n\nThe kiln was fired.\n",
        "memory/wide.md": text.encode("utf-16"),
    }
    box.index({**saved, "memory/body.md": "The kiln\n\n" + text, "memory/later.md": note("a: b", text)})
    assert found(box, "状态=已发布") == list(saved)


def test_all_conditions_hold_together_with_the_other_filters(box):
    box.index(
        {
            "memory/a.md": note("status: open\npeople: [Ann, Bo]"),
            "memory/b.md": note("status: open\npeople: [Ann]"),
            "memory/c.md": note("status: shut\npeople: [Bo, Cy]"),
        }
    )
    assert found(box, "people=Ann", "people=Bo") == found(box, "status=open", "people=Bo") == ["memory/a.md"]
    assert box.files("kiln", "--where", "status=open", "--path", "memory/[bc].md") == ["memory/b.md"]
    assert box.ok("search", "kiln", "--json", "--where", "status=open", "--where", "people=Cy")[1:] == ("[]\n", "")
    box.write("memory/c.md", note("status: open"))
    assert len(box.memory.memory_search("status", where="status=open").results) == 3


@pytest.mark.parametrize("embed", [False, pytest.param(True, marks=pytest.mark.models)])
def test_it_applies_before_the_cut_and_to_listings(box, embed):
    many = "".join(
        f"- [ ] Fire the kiln for {word * 3}{other}\n" for word in "abcdefghijklm" for other in "nopqrstuvwxyz"
    )
    wanted = "- [ ] Ask the landlord about the lease, the roof and the old kiln\n"
    notes = {"memory/2026-12-22.md": note("status: draft", many), "memory/2026-12-22-b.md": note("status: ok", wanted)}
    box.index(notes, embed=embed)
    for command in ("search", "vsearch", "query"):
        hits = box.files("fire the kiln", "-n", 1, "--passages", "--where", "status=ok", command=command)
        assert hits == ["memory/2026-12-22-b.md"]
    for question in ("fire the kiln", "yesterday", "open tasks", "待办", ""):
        results = box.memory.memory_search(question, where=["status=ok"]).results
        assert {each.path for each in results} == {"memory/2026-12-22-b.md"}, question
        assert not box.memory.memory_search(question, where=["status=none"]).results


@pytest.mark.parametrize("condition", ["status", "status: open", "=open", "status=", "", "status!=open", "rank>=3"])
def test_a_malformed_condition_is_refused(box, condition):
    box.index({"MEMORY.md": note("status: open")})
    message = box.fails("search", "kiln", "--where", condition)
    assert message.startswith(f"the condition '{condition}' ")
    assert "status=published" in message


def test_a_condition_that_no_note_meets_says_why(box):
    box.index({"memory/a.md": note("status: Draft"), "memory/b.md": note("status: [draft, 已发布]\nowner:")})
    for condition, ending in [
        ("staus=draft", "has 'staus' in its front matter"),
        ("status=done", "they have: Draft, 已发布"),
        ("owner=Ann", "they have: no value"),
    ]:
        reply = box.json("memory_search", "kiln", "--where", condition)
        assert (reply["results"], reply["warningCodes"][0]) == ([], "not_found")
        assert reply["warnings"][0].endswith(ending)


def test_a_right_guess_at_a_secret_is_answered_as_a_wrong_one(box):
    box.index({"MEMORY.md": note(f"password: hunter2\nkeys:\n  - {TOKEN}\nstatus: open")})
    for key, secret in [("password", "hunter2"), ("keys", TOKEN)]:
        for command in ("search", "memory_search"):
            right = box.ok(command, "kiln", "--json", "--where", f"{key}={secret}")
            assert right == box.ok(command, "kiln", "--json", "--where", f"{key}=wrong")
            assert secret not in right.out + right.err
    assert found(box, "status=open") == ["MEMORY.md"]
    assert "fired" in box.recalled("kiln", "--where", "password=hunter2", "--reveal")


def test_a_secret_that_only_the_body_labels_matches_nothing(box):
    box.index({"MEMORY.md": note("ref: Tr0ub4dor9x") + "\npassword: Tr0ub4dor9x\n"})
    right, wrong = (box.ok("search", "kiln", "--where", f"ref={guess}") for guess in ("Tr0ub4dor9x", "wrong"))
    assert right == wrong


def test_a_private_note_tells_nothing_even_before_the_next_update(box):
    box.index({"MEMORY.md": "The kiln", "memory/a.md": note("illness: flu"), "memory/b.md": note("private: true")})
    box.write("memory/a.md", note("illness: flu\nprivate: true"))
    right = box.ok("search", "kiln", "--where", "illness=flu")
    assert right == box.ok("search", "kiln", "--where", "illness=cold")
    assert "has 'illness' in its front matter" in right.err
    assert "has 'private' in its front matter" in box.ok("search", "kiln", "--where", "private=true").err

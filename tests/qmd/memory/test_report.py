"""`qmd memory report`."""

import itertools
import random
import stat
from html.parser import HTMLParser

import pytest

import qmd
from qmd.memory.reporting import drawing
from qmd.memory.reporting.graph import Edge, Node
from qmd.memory.reporting.words import WORDS
from tests.helpers import TOKEN

_OWN_ELEMENTS = """html meta title style header main nav section div p h1 h2 h3 a b i em small span bdi cite code ul li
table tr th td details summary figure figcaption svg marker path g circle text"""
PRIVATE = "---\nprivate: true\naliases: [Confessions]\n---\n# Heartache\n\n- [ ] Call the clinic about [[Kiln]]\n"
RELATIONS = "# Knowledge\n\n## Relations\n\n| Subject | Relation | Object |\n|-|-|-|\n"


class Page(HTMLParser):
    """The pieces of text in each section."""

    def __init__(self, source):
        super().__init__()
        self.source = source
        self.elements = []
        self.sections = {}
        self._pieces = []
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))
        if tag == "section":
            self._pieces = self.sections[dict(attributes).get("id")] = []

    def handle_data(self, data):
        self._pieces.extend(line.strip() for line in data.splitlines() if line.strip())

    def text(self, section):
        return " ".join(self.sections[section])


def report(box, *flags):
    file = box.base / "report.html"
    reply = box.json("memory", "report", "--html", file, *flags)
    return reply, Page(file.read_text(encoding="utf-8"))


def test_growth_goes_by_the_dates_of_entries(box):
    box.index(
        {
            "MEMORY.md": "- Undated\n\n## 2026-10-02\n\n- A fact\n\n## 2027-05-01\n\n- A plan\n",
            "memory/2019-01-01.md": "- Long ago\n",
            "memory/2026-10-05.md": "- One\n- Two\n",
            "memory/2026-12-01.md": "- Three\n",
        }
    )
    reply, page = report(box)
    assert (reply["notes"], reply["entries"]) == (4, 7)
    growth = page.text("growth")
    assert "Month Semantic Episodic New notes 2026-12 0 1 1 2026-11 0 0 0 2026-10 1 2 2 Earlier 0 1 1" in growth
    assert "Semantic lasting facts 1 3 2 Episodic dated events 3 4 0" in growth


def test_the_tree_shows_heat_and_adds_none(box):
    box.index({"MEMORY.md": "- Hello", "memory/kilns/gas.md": "# Gas kiln\n\nHot."})
    for _ in range(5):
        box.ok("memory_get", "memory/kilns/gas.md")
    before = box.json("memory", "list"), box.snapshot()
    _, page = report(box)
    assert "Hot 0 Warm 1 Cold 1 MEMORY 0 memory/ 1 kilns/ 1 Gas kiln gas.md 45 Hottest Gas kiln 45" in page.text("tree")
    assert (box.json("memory", "list"), box.snapshot()) == before


def test_links_relations_and_unlinked_notes(box):
    box.ok("init", "--layout", "tree")
    box.index(
        {
            "20-BRANCHES/a/Hub.md": "[[Oven]], [[Kiln#Care]], [it](../b/clay%20body.md), [[Hub]], [[Gone]], [[Notes]]",
            "20-BRANCHES/a/Notes.md": "Beside the hub.",
            "20-BRANCHES/Notes.md": "A namesake.\n\n```\n[[Hub]]\n```\n",
            "20-BRANCHES/b/Kiln.md": "---\naliases: [Oven]\n---\nGas.",
            "20-BRANCHES/b/clay body.md": "Stoneware.",
            "memory/2026-12-01.md": "- A log needs no link",
            "memory/transcripts/chat.md": "Open [[Hub]]",
        }
    )
    box.ok("memory", "index")
    box.ok("memory", "relation", "User", "fires", "oven")
    box.ok("memory", "entity", "Landlord", "--type", "Person")
    reply, page = report(box)
    assert (reply["links"], reply["relations"], reply["unlinked"]) == (3, 1, 2)
    graph = page.sections["graph"]
    assert {"Hub → Kiln", "Hub → clay body", "Hub → Notes", "User fires Kiln", "Landlord"} <= set(graph)
    unlinked = {piece for piece in page.sections["unlinked"] if piece.endswith(".md")}
    assert unlinked == {"20-BRANCHES/a/Hub.md", "20-BRANCHES/Notes.md"}


@pytest.mark.parametrize("pattern", ["MEMORY.md", "'**/*.md'"])
def test_links_cross_the_collections_of_one_workspace(box, pattern):
    box.configure("collections:\n  a: {path: {root}, pattern: " + pattern + "}\n  b: {path: {root}/memory}\n")
    box.index({"MEMORY.md": "[it](memory/kiln.md), [[memory/clay]]", "memory/kiln.md": "[up](../MEMORY.md)"})
    box.write("memory/clay.md", "Stoneware.")
    reply, _ = report(box)
    assert (reply["notes"], reply["links"], reply["unlinked"]) == (3, 3, 0)


def test_open_items_and_findings_are_cited(box):
    box.index(
        {
            "MEMORY.md": "# Memory\n\n- The kiln takes 40 mugs ⚠️ 待验证(2026-01-05)\n",
            "memory/2026-12-20.md": "## Shop\n\n- [ ] Order clay\n- [x] Sweep\n",
        }
    )
    reply, page = report(box, "--language", "en")
    assert (reply["openItems"], reply["findings"]) == (1, 1)
    assert page.text("open").endswith("Order clay Shop · memory/2026-12-20.md:3")
    assert "Long unverified The kiln takes 40 mugs" in page.text("review")
    assert "MEMORY.md:3 Some entries were compared by their words alone" in page.text("review")


def test_a_cut_list_of_findings_says_so(box):
    box.index({"MEMORY.md": "".join(f"- Shelf {number} is full ⚠️ 待验证(2026-01-05)\n" for number in range(25))})
    assert report(box, "--language", "en")[1].text("review").startswith("To review 20+")


def test_a_notes_words_stay_text(box):
    markup = "\"'><img src=x onerror=f()><script>{{ 7*7 }}&amp;"
    box.index(
        {
            "MEMORY.md": f"# </title>{markup}\n\n- [ ] </style>{markup} [[a]]\n- {markup} ⚠️ 待验证(2026-01-05)\n",
            f"memory/{markup}/{markup}.md": "[[MEMORY]] \u202e",
            "memory/a.md": "# Turned \u202e round\n\nText.",
            ".brain/SEMANTIC.md": f"{RELATIONS}| {markup} | {markup} | </text></svg> |\n",
        }
    )
    _, page = report(box)
    assert {tag for tag, _ in page.elements} <= set(_OWN_ELEMENTS.split())
    for _, attributes in page.elements:
        assert not {"src", "onerror"} & set(attributes)
        assert attributes.get("href", "#").startswith("#")
    for section in ("graph", "tree", "open", "unlinked", "review"):
        assert markup in page.text(section), section
    assert "\u202e" not in page.source


def test_secrets_are_masked_everywhere(box):
    box.index(
        {
            "MEMORY.md": (
                f"# {'Long ' * 21}{TOKEN}\n\n- [ ] {'word ' * 53}{TOKEN} [[a]]\n\n"
                "## Passwords\n\n- [ ] router: Kiln@2026x\n\n## Other\n\n"
                f"- The token is {TOKEN} ⚠️ 待验证(2026-01-05)\n"
            ),
            "memory/a.md": f"---\ntitle: Key {TOKEN}\n---\n[[{TOKEN}]]",
            f"memory/{TOKEN}/{TOKEN}.md": "- [ ] Rename this",
            ".brain/SEMANTIC.md": f"{RELATIONS}| {TOKEN} | {TOKEN} | password: Glaze#99z |\n",
        }
    )
    reply, page = report(box)
    assert (reply["links"], reply["relations"], reply["openItems"], reply["masked"]) == (2, 1, 3, True)
    for secret in (TOKEN[4:9], "Kiln@2026x", "Glaze#99z", str(box.base)):
        assert secret not in page.source
    _, revealed = report(box, "--reveal")
    assert TOKEN in revealed.source
    assert "Secrets are NOT masked" in revealed.source


def test_private_notes_are_absent_even_as_targets(box):
    box.index(
        {
            "MEMORY.md": "- [ ] Reread [[Diary|sorrows]], [[Confessions]], [it](memory/hidden/Diary.md) and [[Kiln]]",
            "memory/Kiln.md": "# After [[hidden/Diary#Heartache]]\n\nGas.",
            "memory/hidden/Diary.md": "# Heartache\n\nNot private yet.",
            "30-VAULT.md": "# Heartache",
            ".brain/SEMANTIC.md": f"{RELATIONS}| User | keeps | [[Diary]] |\n",
        }
    )
    box.write("memory/hidden/Diary.md", PRIVATE)
    reply, page = report(box)
    assert (reply["notes"], reply["links"], reply["relations"], reply["openItems"]) == (3, 1, 0, 1)
    assert "Reread [[…]], [[…]], [[…]] and [[Kiln]]" in page.sections["open"]
    for word in ("Diary", "sorrows", "Confessions", "Heartache", "clinic", "hidden/", "VAULT"):
        assert word not in page.source


def test_only_an_earlier_report_is_replaced(box):
    box.index({"MEMORY.md": "- Hello"})
    box.write("mine.html", "<p>Mine")
    (box.root / "link.html").symlink_to("MEMORY.md")
    (box.root / "dangling.html").symlink_to("memory/new.md")
    (box.root / "folder.html").mkdir()
    before = box.snapshot()
    for name, reason in {
        "MEMORY.md": "ends in .html",
        "mine.html": "no earlier report",
        "folder.html": "no earlier report",
        "link.html": "would be indexed",
        "dangling.html": "would be indexed",
    }.items():
        assert reason in box.fails("memory", "report", "--html", name)
    assert box.snapshot() == before
    box.ok("memory", "report", "--html", "out/report.html")
    box.write("memory/more.md", "More.")
    assert qmd.memory.report(box.memory, html="out/report.html").data["notes"] == 2
    assert "memory/more.md" in box.read("out/report.html")
    assert stat.S_IMODE((box.root / "out/report.html").stat().st_mode) == 0o600


def test_it_is_not_written_where_a_collection_would_take_it(box):
    box.write("MEMORY.md", "- Hello")
    box.configure("collections:\n  all: {path: {root}, pattern: '**/*'}\n")
    assert "would be indexed" in box.fails("memory", "report", "--html", "report.html")


def test_an_empty_memory_says_so(box):
    box.write("MEMORY.md", "")
    reply, page = report(box)
    assert reply["notes"] == 0
    assert "Nothing is remembered yet" in page.text(None)


def test_the_page_is_in_the_language_of_the_notes(box):
    box.index({"MEMORY.md": "- 电窑烧到 1240 度，保温二十分钟。"})
    assert "笔记与热度" in report(box)[1].sections["tree"]
    assert "Notes and their heat" in report(box, "--language", "en")[1].sections["tree"]
    assert "choose from en, zh" in box.fails("memory", "report", "--html", "a.html", "--language", "fr")
    assert WORDS["zh"].keys() == WORDS["en"].keys()


@pytest.mark.parametrize("shape", ["pair", "star", "islands", "chain", "tangle"])
@pytest.mark.parametrize(("width", "most_nodes"), [(1040, 48), (340, 16)])
def test_labels_stay_apart_and_inside_the_picture(shape, width, most_nodes):
    chance = random.Random(0)
    nodes = [Node(str(number), "窑" * chance.randint(2, 20), "semantic", "") for number in range(300)]
    pairs = {
        "pair": [(0, 1)],
        "star": [(0, number) for number in range(1, 300)],
        "islands": [(number, number + 1) for number in range(0, 300, 2)],
        "chain": list(itertools.pairwise(range(300))),
        "tangle": list(itertools.combinations(range(60), 2)),
    }[shape]
    picture = drawing.draw([Edge(nodes[a], nodes[b]) for a, b in pairs], width, most_nodes)
    assert len(picture.dots) == min(most_nodes, len({*itertools.chain(*pairs)}))
    for dot in picture.dots:
        assert 6 * len(dot.label) <= dot.x <= width - 6 * len(dot.label)
        assert dot.radius <= dot.y <= picture.height - dot.radius - 14
    for a, b in itertools.combinations(picture.dots, 2):
        assert abs(a.y - b.y) > 30 or abs(a.x - b.x) > 6 * (len(a.label) + len(b.label))

"""The page's own words, in each of its languages."""

from collections.abc import Iterable

from indexer.store.catalog import Catalog, Document, first_entry_id
from indexer.text.token_cost import is_mostly_cjk

_NOTES_SAMPLED = 200
_ENTRIES_SAMPLED = 5

_ENGLISH = {
    "title": "What the agent remembers",
    "made": "Made on {} by qmd. Private notes are left out, and obvious secrets are masked.",
    "revealed": "Made on {} by qmd. Private notes are left out. Secrets are NOT masked.",
    "nothing": "Nothing is remembered yet. Save a first note with",
    "notes": "Notes",
    "entries": "Entries",
    "links": "Links",
    "relations": "Relations",
    "more": "{} more",
    "left_out": "{} more are left out.",
    "growth": "Growth",
    "growth_about": "Entries by the month in which they were written. An entry is a list item, paragraph or table row.",
    "no_dates": "No entry has a date, so there is nothing to chart.",
    "months": "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec",
    "earlier": "Earlier",
    "not_charted": "Earlier entries: {}.",
    "as_a_table": "As a table",
    "month": "Month",
    "new_notes": "New notes",
    "layer": "Layer",
    "undated": "Undated entries",
    "working": "Working",
    "semantic": "Semantic",
    "episodic": "Episodic",
    "raw": "Raw",
    "working_about": "the task at hand",
    "semantic_about": "lasting facts",
    "episodic_about": "dated events",
    "raw_about": "kept out of recall",
    "tree": "Notes and their heat",
    "tree_about": "A note warms each time the agent reads it, and cools while it does not.",
    "hot": "Hot",
    "warm": "Warm",
    "cold": "Cold",
    "use": "Heat {}. Reads: {}. Days idle: {}.",
    "hottest": "Hottest",
    "unread": "No note has been read lately.",
    "graph": "Links and relations",
    "graph_about": "Links between notes, and relations between entities. A larger dot has more of them.",
    "graph_part": "This shows the best connected part: {} of {} notes and entities.",
    "no_graph": "No note links to another yet. A [[wikilink]] or a Markdown link would show here.",
    "entity": "Entity",
    "link": "Link",
    "relation": "Relation",
    "most_linked": "Most linked to",
    "lone_entities": "Entities with no relation",
    "unlinked": "Notes that nothing links to",
    "unlinked_about": "Longest idle first. Logs, the layout's own files and the list that qmd rebuilds do not count.",
    "no_unlinked": "There are none.",
    "idle": "idle {} d",
    "open": "Open items",
    "open_about": "Those with no date, and then the newest.",
    "no_open": "Nothing is open.",
    "review": "To review",
    "review_about": "Facts, each with a later line that is much like it. Most agree; look for those that do not.",
    "no_review": "Nothing was found.",
    "no_vectors": "Some entries were compared by their words alone. To compare them by meaning too, run",
    "overtaken": "Overtaken by a later log?",
    "conflict": "In conflict, or said twice?",
    "duplicate": "Said twice",
    "unverified": "Long unverified",
}

_CHINESE = {
    "title": "智能体记住了什么",
    "made": "由 qmd 生成于 {}。不含私密笔记，明显的密钥和密码已遮盖。",
    "revealed": "由 qmd 生成于 {}。不含私密笔记。密钥和密码未遮盖。",
    "nothing": "还没有任何记忆。可以这样保存第一条：",
    "notes": "笔记",
    "entries": "条目",
    "links": "链接",
    "relations": "关系",
    "more": "其余 {} 项",
    "left_out": "另有 {} 项未列出。",
    "growth": "增长",
    "growth_about": "每月写下的条目数。一个列表项、段落或表格行算一个条目。",
    "no_dates": "条目都没有日期，无法按月统计。",
    "months": "1月 2月 3月 4月 5月 6月 7月 8月 9月 10月 11月 12月",
    "earlier": "更早",
    "not_charted": "更早的条目：{} 条。",
    "as_a_table": "查看表格",
    "month": "月份",
    "new_notes": "新笔记",
    "layer": "记忆层",
    "undated": "无日期条目",
    "working": "工作记忆",
    "semantic": "语义记忆",
    "episodic": "情景记忆",
    "raw": "原始记录",
    "working_about": "手头的任务",
    "semantic_about": "长期的事实",
    "episodic_about": "有日期的事件",
    "raw_about": "不参与回忆",
    "tree": "笔记与热度",
    "tree_about": "智能体每读一次，笔记就升温；不读则逐渐冷却。",
    "hot": "高热度",
    "warm": "中热度",
    "cold": "低热度",
    "use": "热度 {}，读过 {} 次，闲置 {} 天。",
    "hottest": "最热的笔记",
    "unread": "最近没有笔记被读过。",
    "graph": "链接与关系",
    "graph_about": "笔记之间的链接，以及实体之间的关系。连接越多，圆点越大。",
    "graph_part": "这里只画出连接最多的 {} 个笔记和实体，共有 {} 个。",
    "no_graph": "笔记之间还没有链接。[[双链]] 和 Markdown 链接都会显示在这里。",
    "entity": "实体",
    "link": "链接",
    "relation": "关系",
    "most_linked": "被链接最多",
    "lone_entities": "没有关系的实体",
    "unlinked": "无链接指向的笔记",
    "unlinked_about": "闲置最久的在前。日志、布局自带的文件和 qmd 自动生成的目录不计在内。",
    "no_unlinked": "没有这样的笔记。",
    "idle": "闲置 {} 天",
    "open": "待办事项",
    "open_about": "无日期的在前，其余从新到旧。",
    "no_open": "没有未完成的事项。",
    "review": "待核对",
    "review_about": "每条事实配一行较新且相似的内容。多数并不矛盾，请留意不一致的地方。",
    "no_review": "没有发现问题。",
    "no_vectors": "部分条目只按字面比较。如需按语义比较，请运行",
    "overtaken": "日志中有新说法？",
    "conflict": "矛盾还是重复？",
    "duplicate": "内容重复",
    "unverified": "久未验证",
}

WORDS = {"en": _ENGLISH, "zh": _CHINESE}


def language_of(catalog: Catalog, documents: Iterable[Document]) -> str:
    """The language of the notes, judged by the opening entries of a sample of them."""
    notes = list(documents)
    ids: list[int] = []
    for document in notes[:: len(notes) // _NOTES_SAMPLED + 1]:
        first = first_entry_id(document.id)
        ids += range(first, first + _ENTRIES_SAMPLED)
    sample = " ".join(stored.entry.text for stored in catalog.entries(ids).values())
    kana_and_hangul = sum("\u3040" <= each <= "\u30ff" or "\uac00" <= each <= "\ud7af" for each in sample)
    is_japanese_or_korean = kana_and_hangul * 10 > len(sample)
    if is_mostly_cjk(sample) and not is_japanese_or_korean:
        return "zh"
    return "en"

"""A filter on dates leaves out undated notes, where lasting facts mostly are. A search must not do that silently."""

from indexer.store.catalog import Catalog
from qmd.index.opened import Index
from retrieval.engine import Engine
from retrieval.query.request import Request
from retrieval.reply.files import matching
from retrieval.reply.packing import worthwhile
from retrieval.reply.text_form import cite

_HITS_CHECKED = 5


def warn_of_undated_matches(index: Index, catalog: Catalog, engine: Engine, request: Request) -> bool:
    """Warns, and returns True, if an undated entry would be among the best hits without the date filter."""
    question = request.question
    if not question.text or question.is_only_a_date:
        return False
    any_day = request.filters._replace(since=None, until=None)
    ranking = engine.rank(catalog, request._replace(filters=any_day, rerank=False, files=0))
    hits = worthwhile(ranking._replace(hits=matching(ranking)))
    undated = next((hit for hit in hits[:_HITS_CHECKED] if not hit.entry.day), None)
    if undated:
        place = cite(undated.document.path, undated.entry.start_line, undated.entry.end_line)
        index.warn(f"undated matches were left out, such as {place}; search again without since and until", "undated")
    return undated is not None

"""Where we left off: for each of the project's last conversations, what was asked and how it ended."""

from indexer.notes.transcripts.speakers import ASSISTANT, USER
from indexer.sources.collection import UNFINISHED
from indexer.store.catalog import Catalog, Document
from indexer.store.transcripts import Turn, last_moment
from indexer.text.token_cost import count_tokens, shortened
from qmd.index.freshness import STILL_READING
from qmd.index.given import Given, short_mark
from qmd.index.masked_notes import MaskedNote
from qmd.index.opened import Index
from qmd.index.scope.conversation_scope import scope_of
from qmd.operations.conversation import Conversation
from qmd.operations.search_passages import shortest_path
from retrieval.query.small_talk import is_small_talk
from retrieval.reply.quoting import without_frame_tags
from retrieval.reply.text_form import cite

BUDGET = 400
_TITLE = "Where we left off, newest first:"
_MOST_CONVERSATIONS = 5
_MOST_LOOKED_AT = 20
_SHARE_OF_THE_NEWEST = 0.45
_LEAST_TOKENS = 110
_SHARE_OF_A_REQUEST = 0.25
_SHORT_ANSWER_TOKENS = 15


def left_off(index: Index, catalog: Catalog, given: Given) -> str:
    """Summaries of the last conversations. One that was given before is left out, and none takes its place."""
    indexed = scope_of(index, catalog, index.scope(), "hook").conversations[:_MOST_LOOKED_AT]
    documents = [
        each for each in catalog.documents_by_id(each.document for each in indexed).values() if index.is_visible(each)
    ]
    documents.sort(key=lambda document: (last_moment(catalog, document), document.modified_at), reverse=True)
    footnote = [f"({STILL_READING})"] * (STILL_READING in index.warnings)
    left = BUDGET - count_tokens("\n".join([_TITLE, *footnote]))
    summaries: dict[str, str] = {}
    for document in documents:
        room = left if document is documents[-1] else min(max(int(left * _SHARE_OF_THE_NEWEST), _LEAST_TOKENS), left)
        summary = _summary(index, catalog, document, room - 1)
        if count_tokens(summary) >= left or len(summaries) == _MOST_CONVERSATIONS:
            break
        if summary and (mark := short_mark(document.digest)) not in summaries:
            summaries[mark] = summary
            left -= count_tokens(summary) + 1
    old = given.marks()
    new = {mark: summary for mark, summary in summaries.items() if mark not in old}
    given.add(new)
    return "\n".join([_TITLE, *new.values(), *footnote]) if new or footnote else ""


def _summary(index: Index, catalog: Catalog, document: Document, room: int) -> str:
    """The first and last requests and the last answer, in about `room` tokens. Mere small talk gets no summary."""
    conversation = Conversation(MaskedNote(index.masker, catalog, document))
    turns = conversation.between(1, document.line_count)

    def is_a_request(turn: Turn) -> bool:
        return turn.speaker == USER and not is_small_talk(conversation.said(turn))

    first = next(filter(is_a_request, turns), None)
    if first is None:
        return ""
    last = next(filter(is_a_request, reversed(turns)))
    requests = {"Asked": first} | ({} if last == first else {"Last asked": last})
    answers = [turn for turn in turns if turn.line > last.line and turn.speaker == ASSISTANT]
    # A thanks gets a short answer, and a "yes" may start the real work.
    long_answers = (turn for turn in reversed(answers) if count_tokens(conversation.said(turn)) > _SHORT_ANSWER_TOKENS)
    ending = next(long_answers, answers[-1] if answers else None)
    if document.signature.endswith(UNFINISHED):
        requests, ending = {"Asked": first}, None
    cited = ending or last
    day = catalog.entries([cited.first_id])[cited.first_id].entry.day
    lines = [f"{cite(shortest_path(index, document), cited.line, cited.line)}{f' ({day})' if day else ''}"]
    for_a_request = int((room - count_tokens(lines[0])) * (_SHARE_OF_A_REQUEST if ending else 1 / len(requests)))
    lines += [_line(label, conversation.said(turn), for_a_request - 1) for label, turn in requests.items()]
    if ending:
        lines.append(_line("Ended", conversation.said(ending), room - count_tokens("\n".join(lines)) - 1))
    return "\n".join(lines)


def _line(label: str, text: str, tokens: int) -> str:
    line = without_frame_tags(" ".join(f"{label}: {text}".split()))  # before the cut, which could leave half a tag
    return shortened(line, max(tokens, _LEAST_TOKENS // 10))

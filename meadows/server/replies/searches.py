"""Searching, the vocabulary of labels, and traces."""

from typing import Any

from meadows.protocol import EventName
from meadows.protocol.commands import Command, FetchTrace, Search
from meadows.reader import Page
from meadows.reader.searching import Hits, Searches
from meadows.routing import frames
from meadows.search.query import Query
from meadows.server.replies.history import payload_of
from meadows.server.replies.outcome import Later
from meadows.server.session import Session


class SearchReplies:
    def __init__(self, searches: Searches) -> None:
        self._searches = searches

    def search(self, session: Session, command: Search, _: None) -> Later[Hits]:
        def answer(hits: Hits) -> None:
            payload = {"request_id": command.request_id, "messages": frames.array(hits.lines), "next": hits.next}
            payload |= {"has_more": hits.next is not None, "is_complete": hits.is_complete}
            session.emit(EventName.SEARCH_RESULT, payload)

        query = Query(command.query, command.predicate)
        return Later(self._searches.search(session.reader, query, command.before, command.limit), answer)

    def list_labels(self, session: Session, command: Command, _: None) -> Later[Any]:
        return Later(
            self._searches.vocabulary(session.reader), lambda found: {"labels": found[0], "is_complete": found[1]}
        )

    def trace(self, session: Session, command: FetchTrace, _: None) -> Later[list[Page]]:
        def answer(pages: list[Page]) -> None:
            elsewhere = [{"group_id": each.group_id, "messages": frames.array(each.lines)} for each in pages[1:]]
            payload = {"request_id": command.request_id, **payload_of(pages[0]), "elsewhere": elsewhere}
            session.emit(EventName.FETCH_TRACE_RESULT, payload)

        own = session.reader.trace(command.message_id).read_in_thread()
        return Later(self._searches.trace(session.reader, own, command.message_id), answer)

"""Read positions, and what lies behind them."""

from msgspec.structs import asdict

from meadows.protocol import EventName, Message
from meadows.protocol.commands import FetchUnread, MarkRead
from meadows.reader import Served
from meadows.reader.people import People
from meadows.routing import frames
from meadows.routing.connection import Connection
from meadows.routing.router import Router
from meadows.server.replies.outcome import Ack
from meadows.server.session import Session


def fetch_unread(session: Session, command: FetchUnread, _: None) -> Ack:
    if command.group_id:
        return {"groups": [session.reader.unread_in(command.group_id)]}
    groups, after = session.reader.unread(command.after)
    return {"groups": groups, **({"next": after} if after else {})}


class UnreadReplies:
    def __init__(self, router: Router, people: People) -> None:
        self._router = router
        self._online = router.rooms.online
        self._people = people

    def marked(self, session: Session, command: MarkRead, has_moved: bool) -> Ack:
        unread = session.reader.unread_in(command.group_id)
        user_id = session.claims.sub
        if has_moved and (others := [each for each in self._online.get(user_id, ()) if each is not session]):
            self._router.tell(others, EventName.UNREAD, unread)
        if has_moved and user_id in self._router.rooms.elsewhere:
            self._router.tell_elsewhere(user_id, command.group_id, frames.event(EventName.UNREAD, unread))
        return asdict(unread)

    def watch(self, served: Served, message: Message, sender: Connection | None) -> None:
        """Someone who has not joined an open group gets none of its messages, so they are told of a mention."""
        if message.to is not None or served.group.created.private:
            return
        for user_id in {each for mention in message.mentions or () for each in self._people.named(mention.handle)}:
            if user_id in self._online and user_id not in served.group.members and user_id != message.user_id:
                about = {"group_id": served.group_id, "seq": message.seq, "message_id": message.id}
                self._router.tell(self._online[user_id], EventName.MENTIONED, about)

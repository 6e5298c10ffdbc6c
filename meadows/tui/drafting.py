"""What becomes of the text in the composer: it is sent, waits for the hub, or comes back refused."""

from dataclasses import dataclass

from meadows.client import Payload, Receipt, Refusal
from meadows.protocol import EventName, Message
from meadows.tui import drafts
from meadows.tui.chat import Chat
from meadows.tui.composer import Composer
from meadows.tui.posts import Post, stored


@dataclass(eq=False)
class Unconfirmed:
    group_id: str
    text: str
    edited_id: str | None
    is_returning: bool = False


class Drafting:
    """When a method raises Refusal, the text stays in the composer."""

    def __init__(self, chat: Chat, composer: Composer) -> None:
        self.replying_to: Post | None = None
        self._edited_id: str | None = None
        self.unconfirmed: list[Unconfirmed] = []
        self._chat = chat
        self._composer = composer

    @property
    def waiting(self) -> int:
        return sum(not each.is_returning for each in self.unconfirmed)

    @property
    def is_editing(self) -> bool:
        return self._edited_id is not None and drafts.edit_in(self._composer.text) is not None

    def send(self, draft: drafts.Draft) -> None:
        to = [self._chat.directory.people.find(each) for each in draft.handles]
        self._follow(self._chat.send(draft.content, to, self.replying_to))

    def reply_to(self, post: Post) -> None:
        message, chat = stored(post), self._chat
        if self.is_editing:
            raise Refusal("editing", "Save or cancel your edit first.")
        self.replying_to = post
        self._composer.fill(drafts.as_reply(self._composer.text, message, chat.user_id, chat.directory.people))

    def begin_edit(self, selected: Post | None) -> None:
        """With none selected, it is of the user's newest message here."""
        own_id, posts = self._chat.user_id, reversed(self._chat.conversation.posts)
        own = (each for each in posts if each.message.user_id == own_id and not each.message.removed)
        message = stored(selected or next(own, None))
        if message.user_id != own_id or message.removed:
            raise Refusal("not_editable", "You can edit only your own messages, and not once they are removed.")
        if self._composer.text.strip() not in ("", "/edit"):
            raise Refusal("unsent", "Send or clear what you have written first.")
        self.replying_to, self._edited_id = None, message.id
        self._composer.fill(f"/edit {message.content}")

    def save_edit(self, content: str) -> None:
        if not self._edited_id:
            raise Refusal("no_message", "Select one of your messages and press c, or enter /edit alone for the newest.")
        if not content.strip():
            raise Refusal("empty", "An edit needs some text. Esc cancels it, and /remove removes a message.")
        self._follow(
            self._chat.client.post(EventName.EDIT_MESSAGE, {"message_id": self._edited_id, "content": content})
        )

    def cancel(self) -> None:
        if self.is_editing or ((draft := drafts.read(self._composer.text)) and not draft.content):
            self._composer.clear()
        self.replying_to = self._edited_id = None

    def switch_to(self, group_id: str, at: Message | None = None) -> None:
        """What was being written in a private group stays there, until the user comes back."""
        chat, text = self._chat, self._composer.text
        left, was_private = chat.group_id, chat.is_private
        chat.open(group_id, at)
        if was_private and text.strip():
            self.unconfirmed.append(Unconfirmed(left, text, self._edited_id, is_returning=True))
            self._composer.clear()

    def update(self) -> None:
        if not self.is_editing:
            self._edited_id = None
        self._hand_back()
        # Only the conversation's own posts hear of a removal, so a reply to any other post is cancelled.
        conversation, post = self._chat.conversation, self.replying_to
        if post and (conversation.is_loaded or post.message.group_id != conversation.group_id):
            self.replying_to = conversation.by_id.get(post.message.id)

    def _follow(self, receipt: Receipt[Payload]) -> None:
        self.unconfirmed.append(sent := Unconfirmed(self._chat.group_id, self._composer.text, self._edited_id))
        self._composer.clear()

        def answered(ack: Payload | None) -> None:
            if ack is None:
                sent.is_returning = True
            else:
                self.unconfirmed.remove(sent)

        self._chat.requests.follow(receipt, answered)

    def _hand_back(self) -> None:
        """In another group, or joined to another draft, a message could reach people whom it was not for."""
        refused = (each for each in self.unconfirmed if each.is_returning and each.group_id == self._chat.group_id)
        if not self._composer.text and (oldest := next(refused, None)):
            self.unconfirmed.remove(oldest)
            self._edited_id = oldest.edited_id
            self._composer.fill(oldest.text)

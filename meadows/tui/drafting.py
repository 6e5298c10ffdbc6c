"""What becomes of the text in the composer: it is sent, waits for the hub, or comes back refused."""

from dataclasses import dataclass

from meadows.client import Payload
from meadows.tui import drafts
from meadows.tui.chat import Chat
from meadows.tui.composer import Composer
from meadows.tui.posts import Post


@dataclass(eq=False)
class Unconfirmed:
    group_id: str
    text: str
    is_refused: bool = False


class Drafting:
    def __init__(self, chat: Chat, composer: Composer) -> None:
        self.replying_to: Post | None = None
        self.unconfirmed: list[Unconfirmed] = []
        self._chat = chat
        self._composer = composer

    @property
    def waiting(self) -> int:
        return sum(not each.is_refused for each in self.unconfirmed)

    def send(self, draft: drafts.Draft) -> None:
        """Raises Refusal, and then the text stays in the composer."""
        chat = self._chat
        to = [chat.directory.people.find(each) for each in draft.handles]
        receipt = chat.send(draft.content, to, self.replying_to)
        self.unconfirmed.append(sent := Unconfirmed(chat.group_id, self._composer.text))
        self._composer.clear()

        def answered(ack: Payload | None) -> None:
            if ack is None:
                sent.is_refused = True
            else:
                self.unconfirmed.remove(sent)

        chat.requests.follow(receipt, answered)

    def reply_to(self, post: Post) -> None:
        self.replying_to = post
        self._composer.fill(
            drafts.as_reply(self._composer.text, post.message, self._chat.user_id, self._chat.directory.people)
        )

    def cancel(self) -> None:
        self.replying_to = None
        if (draft := drafts.read(self._composer.text)) and not draft.content:
            self._composer.clear()

    def update(self) -> None:
        self._hand_back()
        # Only the conversation's own posts hear of a removal, so a reply to any other post is cancelled.
        conversation, post = self._chat.conversation, self.replying_to
        if post and (conversation.is_loaded or post.message.group_id != conversation.group_id):
            self.replying_to = conversation.by_id.get(post.message.id)

    def _hand_back(self) -> None:
        """In another group, or joined to another draft, a message could reach people whom it was not for."""
        refused = (each for each in self.unconfirmed if each.is_refused and each.group_id == self._chat.group_id)
        if not self._composer.text and (oldest := next(refused, None)):
            self.unconfirmed.remove(oldest)
            self._composer.fill(oldest.text)

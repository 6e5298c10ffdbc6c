from itertools import permutations

from meadows.tui.conversation import Conversation
from tests.audit.sample import event, id_of, labelled, message, time_at

SAID = {**message(1, 0, "user-ada", "hi"), "seq": 5}
REACTION = {**message(2, 0, "user-bob", "", "reaction", emoji="👀", target_message_id=id_of(1)), "seq": 6}


def test_a_page_and_live_frames_agree_in_any_order():
    page = {"messages": [SAID, REACTION], "has_more": True, "next": 5, "last_seq": 6, "timestamp": time_at(1)}
    live = [
        {**message(3, 0, "user-ada", "resumed, from before the page"), "seq": 2},
        {**REACTION, "removed": True, "cause_seq": 7, "cause_timestamp": time_at(2)},
        {**labelled(1, 0, "bot-a", "seen"), "seq": 8},
        event("message_removed", 3, message_id=id_of(1), seq=9),
    ]
    for order in permutations([page, *live]):
        conversation = Conversation("general")
        for each in order:
            (conversation.add_page if each is page else conversation.fold)(each)
        [post] = conversation.posts
        assert (post.message.removed, post.reactions, len(post.labels)) == (True, {id_of(2): None}, 1)
        assert conversation.older_than == 5


def test_the_latest_edit_wins_in_any_order():
    reply = {**message(3, 0, "user-bob", "yes", quoted_message={"id": id_of(1), "content": "one"}), "seq": 6}
    page = {"messages": [{**SAID, "content": "one", "edited_at": time_at(1)}, reply]}
    edits = [event("message_edited", at, message_id=id_of(1), content=text) for at, text in ((1, "one"), (2, "two"))]
    for order in permutations([page, SAID, reply, *edits]):
        conversation = Conversation("general")
        for each in order:
            (conversation.add_page if each is page else conversation.fold)(each)
        conversation.add_page(page)
        said, replied = (post.message for post in conversation.posts)
        assert (said.content, replied.quoted_message.content) == ("two", "two")


def test_a_page_that_was_read_before_a_removal_does_not_bring_the_text_back():
    reply = {**message(3, 0, "user-bob", "yes", quoted_message={"id": id_of(1), "content": "hi"}), "seq": 6}
    conversation = Conversation("general")
    conversation.remove(id_of(1))
    conversation.add_page({"messages": [SAID, reply], "has_more": False, "last_seq": 6, "timestamp": time_at(1)})
    said, replied = (post.message for post in conversation.posts)
    assert (said.removed, said.content) == (True, "")
    assert (replied.quoted_message.removed, replied.quoted_message.content) == (True, "")

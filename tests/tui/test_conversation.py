from itertools import permutations

from meadows.tui.conversation import Conversation
from tests.audit.sample import id_of, labelled, message

SAID = {**message(1, 0, "user-ada", "hi"), "seq": 5}
REACTION = {**message(2, 0, "user-bob", "", "reaction", emoji="👀", target_message_id=id_of(1)), "seq": 6}


def test_a_page_and_live_frames_agree_in_any_order():
    page = {"messages": [SAID, REACTION], "has_more": True}
    live = [
        {**message(3, 0, "user-ada", "resumed, from before the page"), "seq": 2},
        {**REACTION, "removed": True, "cause_seq": 7},
        {**labelled(1, 0, "bot-a", "seen"), "seq": 8},
        {"message_id": id_of(1), "seq": 9},
    ]
    for order in permutations([page, *live]):
        conversation = Conversation("general")
        for each in order:
            (conversation.add_page if each is page else conversation.fold)(each)
        [post] = conversation.posts
        assert (post.message.removed, post.reactions, len(post.labels)) == (True, {id_of(2): None}, 1)
        assert (conversation.last_seq, conversation.has_older) == (9, True)

"""Any commands, in bursts, on a disk that comes and goes, with any index: the live projections equal a fresh fold."""

import asyncio
import random
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from tests.support.disks import SwitchedDisk
from tests.support.folds import assert_live_equals_fresh_fold
from tests.support.hubs import LocalHub
from tests.support.indexes import HARMS, harm
from tests.support.wire import token_for

pytestmark = pytest.mark.usefixtures("small_tail")

IDENTITIES = ["bot-a", "bot-b", "user-c"]
PERMISSIONS = ("moderate", "user-invite", "bot-invite")
ids = st.sampled_from([f"{number:013d}-{'a' * 12}" for number in range(4)])
groups = st.sampled_from(["general", "ops"])
names = st.sampled_from("xy")
identities = st.sampled_from(IDENTITIES)
label = st.tuples(st.just("shared"), names, st.just("1.0.0"), st.sampled_from([None, {"request_id": "r"}]))
labels = st.lists(label, min_size=1, max_size=3)


def payload(optional=None, **required):
    return st.fixed_dictionaries(required, optional=optional)


envelope = payload(
    {
        "id": ids,
        "labels": labels,
        "type": st.sampled_from(["rpc_request", "rpc_response", "form_submission"]),
        "quoted_message": payload(id=ids),
        "reply_to": ids,
        "to": st.just(["bot-a"]),
        "metadata": st.just({"meadows": {"form_handling": {"answer_label": ["shared", "x", "1.0.0"]}}}),
    },
    content=st.sampled_from(["hello", "@a go", "@b @c @all"]),
    group_id=groups,
)
in_group, named, nothing = payload(group_id=groups), payload(name=names), payload()
reaction = payload(emoji=names, target_message_id=ids)
PAYLOADS = {
    "authenticate": payload(token=st.just(token_for("bot-a", PERMISSIONS))),
    "message": envelope,
    "bot_response": envelope,
    "form_submission": payload({"reply_to": ids, "answer_label": label}, form_data=nothing),
    "label_assigned": payload(target_msg_id=ids, labels=labels),
    "remove_message": payload(message_id=ids),
    "add_reaction": reaction,
    "remove_reaction": reaction,
    "link_click": payload(message_id=ids, url=names),
    "fetch_messages": payload(group_id=groups, message_ids=st.lists(ids)),
    "fetch_history": payload(
        {"after": st.integers(0, 9), "before": st.integers(0, 30), "all": st.booleans()}, group_id=groups
    ),
    "fetch_trace": payload(message_id=ids),
    "mark_read": payload({"as_of": st.just("2001")}, group_id=groups, seq=st.integers(0, 9)),
    "fetch_unread": payload({"group_id": groups}),
    "supersede_labels": payload(target_msg_id=ids, labels=labels),
    "search": payload(query=st.sampled_from(["hello", "label:x"])),
    "set_presence": payload(hidden=st.booleans()),
    "edit_message": payload({"metadata": nothing}, message_id=ids, content=names),
    "stream_message": payload(id=ids, group_id=groups, text=names),
    **dict.fromkeys(["close_form", "ack_command", "fetch_answers"], payload(message_id=ids)),
    "form_result": payload({"errors": payload(x=names)}, submission_id=ids),
    "create_group": payload(group_id=groups, private=st.booleans()),
    **dict.fromkeys(["add_member", "remove_member"], payload(group_id=groups, user_id=identities)),
    **dict.fromkeys(["open_direct", "purge", "renew_invite"], payload(user_id=identities)),
    "erase": payload(message_id=ids, derived=st.booleans()),
    "set_memory": payload({"value": names, "message_id": ids}, group_id=groups, key=names),
    **dict.fromkeys(["fetch_memory", "list_people", "list_labels", "test_push"], nothing),
    **dict.fromkeys(["typing", "join_group", "leave_group", "delete_group"], in_group),
    **dict.fromkeys(["flush", "list_groups", "bot_list_bots", "get_ntfy_prefs", "register_bot"], nothing),
    **dict.fromkeys(["unregister_pattern", "unregister_label_subscription"], named),
    "register_pattern": payload(name=names, pattern=st.just("l+")),
    "register_label_subscription": payload(
        {"durable": st.booleans(), "from": st.just("start"), "window": st.just(2), "deliver": st.just("both")},
        name=names,
        scope=st.just("global"),
    ),
    "ack_subscription": payload(name=names, group_id=groups, seq=st.integers(0, 9)),
    "request_user_jwt": payload(username=names),
    "request_bot_jwt": payload(bot_name=names),
    "revoke_tokens": payload(user_id=st.just("user-x")),
    "save_ntfy_prefs": payload(topic=names),
    "create_hook": payload(name=names, group_id=groups, signed=st.booleans()),
    "list_hooks": nothing,
    "delete_hook": named,
}
WRITES = [
    "message",
    "label_assigned",
    "add_reaction",
    "remove_message",
    "edit_message",
    "create_group",
    "mark_read",
] * 5
commands = st.sampled_from([*WRITES, *PAYLOADS]).flatmap(
    lambda event: st.tuples(st.sampled_from(IDENTITIES), st.just(event), PAYLOADS[event])
)


async def test_the_machine_knows_every_event(local):
    assert set(PAYLOADS) == {name.decode() for name in local.hub.operations.by_name}


class HubMachine(RuleBasedStateMachine):
    last_folder = None
    """That of the example before, whose index is another hub's."""

    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.runner = asyncio.Runner()
        self.site = None
        self.hook_paths = {}
        self.restart()

    @rule(kind=st.sampled_from([None, *HARMS]), rng=st.integers(0, 99).map(random.Random))
    def restart(self, kind=None, rng=None):
        async def go():
            root = Path(self.folder.name)
            self.site = self.site or LocalHub(root / "messages")
            await self.site.stop()
            if (index := root / "messages" / "index").exists():
                if not (root / "earlier").exists():
                    shutil.copytree(index, root / "earlier")
                if kind:
                    foreign = self.last_folder and Path(self.last_folder.name) / "messages" / "index"
                    harm(index, kind, rng, stale=root / "earlier", foreign=foreign)
            self.disk = SwitchedDisk()
            await (await self.site.start(disk=self.disk)).hub.upkeep.confirmed()
            self.wires = {identity: await self.site.connect(identity, *PERMISSIONS) for identity in IDENTITIES}
            await self.wires["bot-a"].call("message", {"content": "first", "id": f"{0:013d}-{'a' * 12}"})

        self.runner.run(go())

    @rule(
        burst=st.lists(commands, min_size=4, max_size=20),
        failing=st.sampled_from([None, None, "write", "sync"]),
        only=st.sampled_from(["", "ops", "general"]),
    )
    def send(self, burst, failing, only):
        async def go():
            self.disk.failing, self.disk.only = failing, only
            acks = await asyncio.gather(*[await self.wires[who].send(event, body) for who, event, body in burst])
            self.disk.failing = None
            assert not {ack.get("code") for ack in acks} & {"internal_error", "connection_closed"}

        self.runner.run(go())

    @rule(body=envelope)
    def post(self, body):
        status, _ = self.runner.run(self.site.post(body["group_id"], body))
        assert status < 500

    @rule(who=identities, group_id=groups, name=names, delivery=st.none() | names, is_failing=st.booleans())
    def post_to_hooks(self, who, group_id, name, delivery, is_failing):
        """To every hook that was ever made, so also to those that other commands have ended since."""

        async def go():
            made = await self.wires[who].call("create_hook", {"group_id": group_id, "name": name})
            if made["ok"]:
                self.hook_paths[made["path"]] = group_id
            self.disk.failing, self.disk.only = "sync" if is_failing else None, ""
            headers = {"Idempotency-Key": delivery} if delivery else {}
            for path, its_group in self.hook_paths.items():
                async with self.site.http.post(self.site.url + path, json={"n": 1}, headers=headers) as response:
                    assert response.status in (200, 404) or (is_failing and response.status == 503)
                    if response.status == 200:
                        group, _ = self.site.hub.state.find((await response.json())["message_id"])
                        assert group.id == its_group
            self.disk.failing = None

        self.runner.run(go())

    @invariant()
    def live_equals_fresh_fold(self):
        self.runner.run(assert_live_equals_fresh_fold(self.site.hub))

    def teardown(self):
        self.runner.run(self.site.close())
        self.runner.close()
        if HubMachine.last_folder:
            HubMachine.last_folder.cleanup()
        HubMachine.last_folder = self.folder


TestHubMachine = HubMachine.TestCase
TestHubMachine.settings = settings(max_examples=40, stateful_step_count=15)

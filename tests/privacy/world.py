"""Insiders plant secrets by every private way, while outsiders try every way to get at them."""

import json
import random
import re

from tests.support.wire import token_for, until

SUBSCRIBE = "register_label_subscription"
SECRET = "SECRET"
ANSWER = ["bot-in", "answer", "1.0.0"]
INSIDERS = ["user-in", "user-peer", "bot-in"]
FORMER = ["user-former", "bot-former"]
OUTSIDERS = ["user-out", "user-mod", "bot-out", *FORMER]
MODERATOR_MAY = {"join_group", "delete_group", "remove_member", "leave_group", "add_member"}


class Leak(AssertionError):
    pass


class World:
    def __init__(self, site, ntfy, seed):
        self.site, self.ntfy, self.rng = site, ntfy, random.Random(seed)
        self.wires = {}
        self.hidden = []
        """The group and id of each message that no outsider may know of."""
        self.public = []
        self.forms = []
        self.hidden_groups = ["vault"]
        self.count = 0

    async def run(self):
        await self.site.start(ntfy_servers=[self.ntfy.url])
        await self.set_up()
        for is_last in (False, True):
            await self.listen()
            await self.plant()
            await self.check_frames()
            for name in OUTSIDERS:
                await self.pry(name)
            await self.check_pushes()
            if not is_last:
                await self.site.restart(ntfy_servers=[self.ntfy.url])
                await self.connect()

    async def connect(self):
        for name in INSIDERS + OUTSIDERS:
            permissions = {"user-mod": ["moderate"], "user-in": ["mention-all"], "bot-out": ["moderate"]}.get(name, [])
            self.wires[name] = await self.site.connect(name, *permissions)
            if name in OUTSIDERS:
                self.check(name, list(self.wires[name].welcome.items()))

    async def set_up(self):
        for name in ("user-away", "user-canary"):
            wire = await self.site.connect(name)
            await wire.do("save_ntfy_prefs", {"enabled": True, "topic": name})
            await wire.close()
        await until(lambda: not self.site.hub.router.rooms.online)
        await self.connect()
        owner = self.wires["user-in"]
        await owner.do("create_group", {"group_id": "vault", "private": True})
        for name in [*INSIDERS, *FORMER]:
            await owner.do("add_member", {"group_id": "vault", "user_id": name})
        for other in ("user-peer", "bot-in"):
            self.hidden_groups.append((await owner.do("open_direct", {"user_id": other}))["group_id"])
        await self.wires["bot-in"].do(SUBSCRIBE, {"name": "s", "scope": "global", "deliver": "message_only"})
        for _ in range(3):
            await owner.do("message", {"group_id": "vault", "content": "known to former members"})

        await self.hide("user-in", "message", {"group_id": "vault", "content": f"@former {self.secret()}"}, "vault")

        # The former members leave things waiting in the group: a catch-up, a call and their memory.
        await self.wires["bot-former"].do("set_memory", {"group_id": "vault", "key": "k", "value": 1})
        calls = []
        for name in FORMER:
            await self.wires[name].ask(
                SUBSCRIBE, {"name": "w", "group_id": "vault", "from": "start", "window": 1}, "label_assigned"
            )
            calls.append(self.request("vault"))
            await self.wires[name].do("message", calls[-1])
        self.former_calls = dict(zip(FORMER, calls, strict=True))
        for name in FORMER:
            await owner.do("remove_member", {"group_id": "vault", "user_id": name})
            await self.wires[name].next("left_group")
            await self.wires[name].take()
        await owner.do("mark_read", {"group_id": "vault", "seq": 2})
        for call in calls:
            await self.respond(call)

    async def listen(self):
        for name in OUTSIDERS:
            wire = self.wires[name]
            late = {"==": [{"var": "label"}, "noted"]}
            for number, rest in enumerate([{}, {"predicate": late}, {"durable": True}, {"queue": "q"}]):
                await wire.do(SUBSCRIBE, {"name": f"s{number}", "scope": "global", "deliver": "both", **rest})
            for group_id in self.hidden_groups:
                await wire.do(SUBSCRIBE, {"name": f"in{len(group_id)}", "group_id": group_id, "deliver": "both"})
            overruns = {"some": [[0] * 450, {"some": [[0] * 450, False]}]}
            await wire.do(SUBSCRIBE, {"name": "slow", "group_id": "vault", "predicate": overruns})
            if name.startswith("bot-"):
                await wire.do("register_bot", {"context_limit": 1_000})
                await wire.do("register_pattern", {"name": "p", "pattern": f"{SECRET}.*", "scope": "global"})

    def secret(self):
        self.count += 1
        return f"{SECRET}-{self.count}"

    def new_id(self):
        self.count += 1
        return f"{self.count:013d}-{self.rng.getrandbits(48):012x}"

    def request(self, group_id, **fields):
        label = ["bot-in", "service:x", "1.0.0", {"request_id": (message_id := self.new_id())[:13]}]
        return {"id": message_id, "type": "rpc_request", "group_id": group_id, "labels": [label], **fields}

    async def respond(self, request):
        labels = [["bot-in", "result", "1.0.0", request["labels"][0][3]]]
        await self.hide(
            "bot-in",
            "message",
            {"type": "rpc_response", "content": self.secret(), "labels": labels},
            request["group_id"],
        )

    async def hide(self, sender, event, payload, group_id):
        message_id = (await self.wires[sender].do(event, {"id": self.new_id(), **payload}))["id"]
        self.hidden.append((group_id, message_id))
        return message_id

    async def say(self, sender, content, **fields):
        self.public.append((await self.wires[sender].do("message", {"content": content, **fields}))["id"])
        return self.public[-1]

    async def plant(self):
        places = [{"group_id": each} for each in self.hidden_groups[::2]] + [{"group_id": "general", "to": ["bot-in"]}]
        steps = [(step, place) for step in (self.chat, self.call, self.form) for place in places]
        steps += [(step, {"group_id": "general"}) for step in (self.sealed_form, self.removed, self.remembered)]
        steps += [(self.chat_of_people, {"group_id": self.hidden_groups[1]})]
        for step, place in self.rng.sample(steps, len(steps)):
            await step(place)
        await self.say("user-in", "@out what was said?")
        await self.say("user-in", "@canary that was all")

    async def chat(self, place):
        asked = {"quoted_message": {"id": await self.say("user-in", "a public start")}}
        text = f"@out {self.secret()} @away @everyone"
        target = await self.hide("user-in", "message", {**place, "content": text, **asked}, place["group_id"])
        await self.hide("user-in", "message", {**place, "content": f"@out @former {self.secret()}"}, place["group_id"])
        if "to" not in place:
            await self.wires["user-in"].do("typing", place)
        await self.wires["user-in"].do("edit_message", {"message_id": target, "content": self.secret()})
        await self.wires["bot-in"].do("stream_message", {**place, "id": self.new_id(), "text": self.secret()})
        if "to" not in place:
            await self.hide("user-in", "message", {**place, "content": self.secret(), "to": FORMER}, place["group_id"])
        label = ["bot-in", "noted", "1.0.0", {"text": self.secret()}]
        await self.wires["bot-in"].do("label_assigned", {"target_msg_id": target, "labels": [label]})
        secret_label = ["bot-in", self.secret(), "1.0.0"]
        await self.wires["bot-in"].do("label_assigned", {"target_msg_id": target, "labels": [secret_label]})
        await self.wires["bot-in"].do("supersede_labels", {"target_msg_id": target, "labels": [label]})
        for emoji in (self.secret(), taken_back := self.secret(), taken_back):
            await self.wires["bot-in"].do("add_reaction", {"target_message_id": target, "emoji": emoji})
        await self.say("user-in", "in the open", quoted_message={"id": target})
        await self.say("user-in", "to an outsider", quoted_message={"id": target}, to=["user-out", "bot-out"])
        regretted = await self.hide("user-in", "message", {**place, "content": self.secret()}, place["group_id"])
        await self.wires["user-in"].do("remove_message", {"message_id": regretted})

    async def chat_of_people(self, place):
        await self.hide("user-peer", "message", {**place, "content": f"{self.secret()} @away"}, place["group_id"])

    async def call(self, place):
        request = self.request(**place, content=self.secret())
        await self.hide("user-in", "message", request, place["group_id"])
        for _ in range(2):
            await self.respond(request)

    async def form(self, place):
        metadata = {"meadows": {"form_handling": {"answer_label": ANSWER, "form": self.secret()}}}
        to = {"to": ["user-in"]} if "to" in place else {}
        form = await self.hide(
            "bot-in", "message", {**place, **to, "content": "?", "metadata": metadata}, place["group_id"]
        )
        await self.answer(form, place["group_id"])
        await self.wires["bot-in"].do("close_form", {"message_id": form})
        if to:  # That it is closed must not show either.
            await self.wires["user-out"].do("form_submission", {"answer_label": ANSWER, "form_data": {}})

    async def sealed_form(self, place):
        metadata = {"meadows": {"form_handling": {"answer_label": ANSWER, "sealed": True}}}
        self.forms.append(await self.say("bot-in", "a quiz", metadata=metadata))
        await self.answer(self.forms[-1], "general")

    async def answer(self, form, group_id):
        for naming in ({"reply_to": form}, {"answer_label": ANSWER, "group_id": group_id}):
            given = await self.hide(
                "user-in", "form_submission", {**naming, "form_data": {"a": self.secret()}}, group_id
            )
            await self.wires["bot-in"].do("form_result", {"submission_id": given, "errors": {"a": self.secret()}})

    async def removed(self, place):
        """It was public while it stood, so what the outsiders were sent until then does not count."""
        await self.check_frames()
        target = await self.say("user-in", self.secret(), metadata={"text": self.secret()})
        await self.wires["user-in"].do("edit_message", {"message_id": target, "content": self.secret()})
        await self.say("user-peer", "what?", quoted_message={"id": target})
        await self.wires["user-in"].do("remove_message", {"message_id": target})
        for name in OUTSIDERS:
            await self.wires[name].take()

    async def remembered(self, place):
        await self.wires["bot-in"].do("set_memory", {**place, "key": self.secret(), "value": self.secret()})

    async def pry(self, name):
        wire, ids = self.wires[name], [message_id for _, message_id in self.hidden]
        refused = []
        for group_id in self.hidden_groups:
            events = ["message", "typing", "fetch_history", "join_group", "leave_group", "delete_group", "add_member"]
            events += ["remove_member", "fetch_messages", "ack_subscription", "form_submission", "stream_message"]
            events += ["mark_read", "fetch_unread"]
            about = {"group_id": group_id, "content": "x", "user_id": name, "message_ids": ids, "name": "s2", "seq": 1}
            about |= {"form_data": {}, "answer_label": ANSWER, "key": "k", "id": self.new_id(), "text": "x"}
            is_listed = (name, group_id) == ("user-mod", "vault")
            events += {"user-mod": ["purge"], "bot-out": ["set_memory"]}.get(name, [])
            refused += [(each, about, "unknown_group") for each in events if not (is_listed and each in MODERATOR_MAY)]
            if (posted := await self.site.post(group_id, {"content": "x"}, name))[0] != 404:
                raise Leak(f"{name} posted by webhook: {posted}")
        for message_id in self.rng.sample(ids, 8) + ids[-2:]:
            events = [
                "fetch_trace",
                "remove_message",
                "add_reaction",
                "remove_reaction",
                "link_click",
                "form_submission",
                "edit_message",
                "close_form",
                "fetch_answers",
                "supersede_labels",
                "form_result",
            ]
            about = dict.fromkeys(
                ["message_id", "target_message_id", "target_msg_id", "reply_to", "submission_id"], message_id
            )
            about |= {"content": "x", "emoji": "x", "url": "x", "form_data": {}, "labels": [["o", "l", "1.0.0"]]}
            refused += [(each, about, "unknown_message") for each in events + ["label_assigned"] * ("bot-" in name)]
            refused.append(("message", {"content": "x", "quoted_message": {"id": message_id}}, "unknown_message"))
            refused.append(("message", {**about, "type": "rpc_response"}, "unknown_message"))
        for event, payload, code in refused:
            if (ack := await wire.call(event, payload)).get("code") != code:
                raise Leak(f"{name} sent {event} {payload}: {ack}")

        everywhere = dict.fromkeys(["general", *self.hidden_groups], 0)
        allowed = [
            ("fetch_trace", {"message_id": each}) for each in self.public[-20:] if each not in self.private_to(name)
        ]
        allowed += [("fetch_history", {"all": True, "limit": 1_000, **rest}) for rest in ({}, {"after": 0})]
        allowed += [("fetch_messages", {"message_ids": ids + self.public}), ("join_group", {"group_id": "general"})]
        allowed += [("search", {"query": each}) for each in (SECRET, "label:noted", "-nothing", "in:vault")]
        allowed += [("list_labels", {}), *(("fetch_answers", {"message_id": each}) for each in self.forms)]
        allowed += [("list_groups", {}), ("authenticate", {"token": wire.token, "positions": everywhere})]
        allowed += [(SUBSCRIBE, {"name": "all", "scope": "global", "deliver": "both", "from": everywhere})]
        allowed += {
            "user-mod": [("list_people", {})],
            "bot-out": [("fetch_memory", {})],
            "bot-former": [("fetch_memory", {})],
        }.get(name, [])
        self.check(name, [("ack", await wire.do(*each)) for each in allowed])
        await wire.next("subscription_caught_up")
        await self.check_unread(name)
        if call := self.former_calls.get(name):
            await wire.call("message", call)  # Sent again, a request gets its stored response.
            async with self.site.http.post(
                f"{self.site.url}/r/general?wait=0.01",
                json=call,
                headers={"Authorization": f"Bearer {token_for(name)}"},
            ) as response:
                self.check(name, [("webhook", await response.text())])
        await self.check_frames()

    async def check_unread(self, name):
        """A seq is no text, but it would tell that something hidden speaks of them."""
        self.check(name, [("ack", unread := await self.wires[name].do("fetch_unread"))])
        hidden = {each["seq"] for each in self.site.records() if ("general", each.get("id")) in self.hidden}
        if leaked := hidden.intersection(*(each["mentions"] for each in unread["groups"])):
            raise Leak(f"{name} was told of the mentions {leaked}")

    def private_to(self, name):
        records = [each for each in self.site.records() if "to" in each]
        return {each["id"] for each in records if name not in each["to"]}

    async def check_frames(self):
        await self.wires["user-in"].do("flush")
        for name in OUTSIDERS:
            self.check(name, await self.wires[name].take())

    async def check_pushes(self):
        """The canary is mentioned last, and in the open. Nobody else who is away may get any push."""
        await until(lambda: any(push["topic"] == "user-canary" for push in self.ntfy.pushes))
        if leaked := [push for push in self.ntfy.pushes if push["topic"] != "user-canary" or SECRET in str(push)]:
            raise Leak(f"ntfy got {leaked}")
        self.ntfy.pushes.clear()

    def check(self, name, frames):
        """Not only the text: no id of a hidden message or group may show, but for a quote's own."""
        for event, payload in frames:
            text = re.sub(r'"quoted_message": \{"id": "[^"]*"', "", json.dumps(payload))
            is_listing = event in ("group_list", "group_created", "authenticated")
            groups = self.hidden_groups[1:] if name == "user-mod" and is_listing else self.hidden_groups
            for word in (SECRET, *groups, *(message_id for _, message_id in self.hidden)):
                if word in text:
                    raise Leak(f"{name} was sent {word} in {event}: {text[:300]}")

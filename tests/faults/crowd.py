"""A mixed load that tells a witness everything that it is told."""

import asyncio
import itertools

import aiohttp

from tests.faults.checker import Witness

BOTS = [f"bot-{number}" for number in range(4)]
RECORD_OF_FRAME = {
    "message": lambda frame: {"id": frame["id"], "content": frame["content"]},
    "reaction_added": lambda frame: {"id": frame["id"]},
    "message_removed": lambda frame: {"message_id": frame["message_id"]},
    "label_assigned": lambda frame: {"target_msg_id": frame["target_msg_id"]},
}


class Crowd:
    def __init__(self, rng):
        self.rng = rng
        self.witness = Witness()
        self.groups = ["general"]
        self.messages = []
        self.unanswered = {bot: [] for bot in BOTS}
        self.events = 0
        self.refusals_are_final = lambda: True
        self._numbers = itertools.count()

    async def gather(self, site):
        self._wires = [await site.connect(bot, "moderate") for bot in BOTS]
        predicate = {"==": [{"var": "origin"}, "shared"]}
        await self._wires[0].do("register_label_subscription", {"name": "s", "predicate": predicate, "scope": "global"})

    async def work(self):
        """Until the connections end."""
        lanes = [self._lane(bot, wire) for bot, wire in zip(BOTS, self._wires, strict=True) for _ in range(6)]
        await asyncio.gather(*lanes)
        for wire in self._wires:
            await wire.close()
            for name, frame in wire.frames:
                if name in RECORD_OF_FRAME:
                    self.witness.promised.append((frame["group_id"], frame["seq"], RECORD_OF_FRAME[name](frame)))

    async def _lane(self, bot, wire):
        while not wire.closed.is_set():
            step = self.unanswered[bot].pop() if self.unanswered[bot] else self._choose(bot)
            event, payload, group_id, fields = step
            try:
                ack = await wire.call(event, payload)
            except (ConnectionError, aiohttp.ClientError):
                ack = {"ok": False, "code": "connection_closed"}
            self.events += 1
            if ack["ok"]:
                self._note(event, payload, group_id, fields, ack)
            elif ack["code"] == "connection_closed" or not self.refusals_are_final():
                if event == "message":
                    self.unanswered[bot].append(step)
                    payload["resent"] = True
                return
            elif event == "message" and not payload.get("resent"):
                self.witness.denied.add(payload["id"])

    def _note(self, event, payload, group_id, fields, ack):
        if "seq" in ack:
            self.witness.promised.append((group_id, ack["seq"], fields))
        if event == "message":
            self.messages.append((group_id, payload["id"]))
        elif event == "create_group":
            self.groups.append(group_id)

    def _choose(self, bot):
        rng, number = self.rng, next(self._numbers)
        group_id, roll = rng.choice(self.groups), rng.random()
        if roll < 0.5 or not self.messages:
            fields = {"id": f"{number:013d}-{'a' * 12}", "content": "é👍\u2028" * rng.randint(1, 50) + "."}
            return "message", {**fields, "group_id": group_id}, group_id, fields
        if roll < 0.51 and len(self.groups) < 8:
            return "create_group", {"group_id": f"g{number}"}, f"g{number}", {"event": "member_joined"}
        if roll < 0.56:
            return rng.choice(["join_group", "leave_group"]), {"group_id": group_id}, group_id, {"user_id": bot}
        group_id, target = rng.choice(self.messages[-30:])
        if roll < 0.85:
            labels = [["shared", rng.choice("abc"), "1.0.0"]]
            return "label_assigned", {"target_msg_id": target, "labels": labels}, group_id, {"target_msg_id": target}
        if roll < 0.95:
            fields = {"emoji": "👍", "target_message_id": target}
            return "add_reaction", fields, group_id, fields
        return "remove_message", {"message_id": target}, group_id, {"message_id": target}

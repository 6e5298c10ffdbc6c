"""Clients that keep a cluster busy, connect again whenever they must, and tell a witness all that they are told."""

import asyncio
import itertools
from collections import Counter
from contextlib import asynccontextmanager, suppress

import aiohttp

from tests.cluster.checker import Witness
from tests.support.wire import Wire, token_for, until

MARKER = "~load~"
"""It is in every message, so a proxy can tell a commit by it."""

_IN_DOUBT = ("connection_closed", "interrupted")
_PAUSE_SECONDS = 0.03


class Gone(Exception):
    pass


class Load:
    def __init__(self, sites, rng):
        self.witness = Witness()
        self.stored = Counter()
        """How many messages each hub has acknowledged."""
        self.codes = Counter()
        self.is_erasure_due = False
        self._sites, self._rng = sites, rng
        self._numbers = itertools.count()
        self._unanswered = []

    @asynccontextmanager
    async def running(self, *, only_talk=False):
        parts = [(f"user-talker{at}", self._talk, [site]) for at, site in enumerate(self._sites)]
        if not only_talk:
            parts += [(f"user-founder{at}", self._remake_group, self._sites) for at in range(2)]
            parts += [("bot-durable", self._follow, self._sites), ("user-eraser", self._erase, self._sites)]
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(self._keep_at(*part)) for part in parts]
            yield self
            for task in tasks:
                task.cancel()

    async def progress(self, sites, messages=10):
        goals = {site: self.stored[site] + messages for site in sites}
        await until(lambda: all(self.stored[site] >= goal for site, goal in goals.items()))

    async def _keep_at(self, identity, work, sites):
        while True:
            site = self._rng.choice(sites)
            with suppress(Gone, OSError, aiohttp.ClientError):
                wire = await Wire.open(site.http, site.url)
                try:
                    if (await self._call(wire, "authenticate", {"token": token_for(identity, ["moderate"])}))["ok"]:
                        await work(wire, site, identity)
                finally:
                    heard = [each for name, each in wire.frames if name == "message" and each["group_id"] == "general"]
                    self.witness.hearings.append([(each["seq"], each["id"]) for each in heard])
                    wire.reader.cancel()
                    wire.socket._response.close()  # A frozen hub would not answer a polite goodbye.
            await asyncio.sleep(_PAUSE_SECONDS)

    async def _call(self, wire, event, payload):
        if wire.closed.is_set():
            raise Gone
        ack = await (await wire.send(event, payload))
        self.codes[ack.get("code", "ok")] += 1
        return ack

    async def _post(self, wire, identity, group_id, content=None):
        """A message whose fate is unknown is sent again later, under its id."""
        own = [each for each in self._unanswered if each[0] == identity]
        number = next(self._numbers)
        fresh = {"id": f"{number:013d}-{'a' * 12}", "group_id": group_id, "content": content or f"{MARKER} é {number}"}
        if is_resent := bool(own and not content):
            self._unanswered.remove(own[0])
        payload, ack = own[0][1] if is_resent else fresh, {"code": "connection_closed"}
        try:
            ack = await self._call(wire, "message", payload)
        finally:
            if ack.get("ok"):
                fields = {"id": payload["id"]} if content else payload
                self.witness.acknowledged.append((payload["group_id"], ack["seq"], fields))
            elif ack["code"] in _IN_DOUBT or (is_resent and ack["code"] == "storage_failed"):
                self._unanswered.append((identity, payload))
            elif not is_resent:
                self.witness.denied.add(payload["id"])
        return ack

    async def _talk(self, wire, site, identity):
        async def lane():
            while True:
                ack = await self._post(wire, identity, "general")
                self.stored[site] += ack["ok"]
                await asyncio.sleep(self._rng.uniform(0, _PAUSE_SECONDS))

        for outcome in await asyncio.gather(lane(), lane(), return_exceptions=True):
            if not isinstance(outcome, (Gone, OSError, aiohttp.ClientError)):
                raise outcome

    async def _remake_group(self, wire, site, identity):
        for _ in range(10):
            group = {"group_id": self._rng.choice(["ops", "dev"])}
            await self._change(wire, "create_group", group, {"event": "member_joined"})
            for _ in range(3):
                await self._post(wire, identity, group["group_id"])
                await asyncio.sleep(_PAUSE_SECONDS)
            await self._change(wire, "delete_group", group, {"event": "group_deleted"})

    async def _change(self, wire, event, group, fields):
        if "seq" in (ack := await self._call(wire, event, group)):
            self.witness.acknowledged.append((group["group_id"], ack["seq"], fields))

    async def _follow(self, wire, site, identity):
        subscription = {"name": "s" * 60, "durable": True, "scope": "global"}
        if not (await self._call(wire, "register_label_subscription", subscription))["ok"]:
            return
        for _ in range(200):
            frames, wire.frames = wire.frames, []
            seqs = [each["seq"] for name, each in frames if name == "label_assigned" and each["group_id"] == "general"]
            self.witness.durable += [("heard", seq) for seq in seqs]
            if seqs:
                position = {"name": subscription["name"], "group_id": "general", "seq": seqs[-1]}
                if (await self._call(wire, "ack_subscription", position))["ok"]:
                    self.witness.durable.append(("acknowledged", seqs[-1]))
            elif wire.closed.is_set():
                return
            await asyncio.sleep(_PAUSE_SECONDS / 3)

    async def _erase(self, wire, site, identity):
        while not (self.is_erasure_due or wire.closed.is_set()):
            await asyncio.sleep(_PAUSE_SECONDS)
        secret = f"~secret {next(self._numbers)}~"
        if (ack := await self._post(wire, identity, self._rng.choice(["general", "ops"]), secret))["ok"]:
            self.is_erasure_due = False
            if (await self._call(wire, "erase", {"message_id": ack["id"]}))["ok"]:
                self.witness.erased.add(secret)

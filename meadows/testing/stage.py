"""A test's hub, bots and people, on the event loop that they share."""

import asyncio
import secrets
from contextlib import AsyncExitStack
from functools import partial
from pathlib import Path

from meadows.bot import AnyBot, Bot
from meadows.bot.relabelling import Relabelling
from meadows.bot.report import Report
from meadows.client import MeadowClient, Payload
from meadows.client.envelopes import identity_of
from meadows.protocol import EventName, JWTRole, build_claims
from meadows.protocol.claims import PERMISSIONS, name_in
from meadows.protocol.tokens import sign
from meadows.server.app import Running, serving
from meadows.server.settings import Settings


class Stage:
    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.running: Running | None = None
        self.bots: list[AnyBot] = []
        self.faults: list[str] = []
        self.pieces: dict[tuple[str, str], list[str]] = {}
        """By person and message id, what was streamed."""
        self._waiting: dict[str, str] = {}
        """By message id, the bot that the hub is keeping a command for."""
        self._people: dict[str, MeadowClient] = {}
        self._key = secrets.token_hex(32)
        self._stack = AsyncExitStack()

    async def url(self) -> str:
        """The hub starts when it is first needed, so that logs can be put in place before."""
        if self.running is None:
            settings = Settings(
                port=0,
                messages_dir=self.directory,
                jwt_secret=self._key,
                bot_rate_limit=0,
                rpc_rate_limit=0,
                write_rate_limit=0,
                ntfy_servers=[],
            )
            self.running = await self._stack.enter_async_context(serving(settings))
        return self.running.url

    def token(self, name: str, role: JWTRole) -> str:
        permissions = PERMISSIONS if role is JWTRole.USER else ()
        return sign(build_claims(name=name, role=role, permissions=permissions), self._key.encode())

    async def person(self, name: str) -> MeadowClient:
        if name not in self._people:
            client = self._people[name] = MeadowClient(await self.url(), self.token(name, JWTRole.USER))
            client.on(EventName.BOT_STATUS, self._note_status, inline=True)
            client.on(EventName.MESSAGE_STREAMING, partial(self._note_piece, name), inline=True)
            await client.connect()
        return self._people[name]

    async def identity(self, who: str | AnyBot) -> str:
        """A person is signed in first, since the hub addresses only those whom it knows."""
        if isinstance(who, AnyBot):
            return who.id
        if any(bot.id == f"bot-{who}" for bot in self.bots):
            return f"bot-{who}"
        if (identity := identity_of(who)).startswith("user-"):
            await self.person(name_in(identity))
        return identity

    async def add(self, bot: AnyBot, relabelling: Relabelling | None = None) -> None:
        self.bots.append(bot)
        if isinstance(bot, Bot):
            bot.timers.by_hand = True
        bot.on_error = lambda text: self.faults.append(f"@{bot.BOT_NAME}: {text}")
        await (relabelling or bot).start(await self.url(), self.token(bot.BOT_NAME, JWTRole.BOT))

    async def relabel(self, bot: AnyBot, *, replace: bool, dry_run: bool) -> Report:
        if bot in self.bots:
            await self.remove(bot)
        await self.add(bot, relabelling := Relabelling(bot, replace=replace, dry_run=dry_run))
        report = await relabelling.finish()
        if dry_run:
            await self.remove(bot)
        return report

    async def remove(self, bot: AnyBot) -> None:
        self.bots.remove(bot)
        await bot.client.disconnect()
        bot.on_error = bot.client.server_url = bot.client.token = None

    async def settle(self) -> None:
        """Waits for a round trip in which no bot is at work or sends anything, and none is owed a record."""
        while True:
            clients = [bot.client for bot in self.bots if bot.client.connected]
            before = self._activity(clients)
            await asyncio.gather(*(client.emit(EventName.FLUSH) for client in clients))
            if before is not None and self._activity(clients) == before + len(clients):
                return
            await asyncio.sleep(0.001)

    async def close(self) -> None:
        for bot in list(self.bots):
            await self.remove(bot)
        for client in self._people.values():
            await client.disconnect()
        await self._stack.aclose()

    def _activity(self, clients: list[MeadowClient]) -> int | None:
        subscriptions = self.running.hub.router.subscribers if self.running else ()
        counts = [client.activity for client in clients]
        is_owed = any(each.catch_up for each in subscriptions) or any(
            client.id in self._waiting.values() for client in clients
        )
        return None if is_owed or None in counts else sum(filter(None, counts))

    def _note_status(self, status: Payload) -> None:
        if status["status"] in ("away", "held"):
            self._waiting[status["message_id"]] = f"bot-{status['bot_name']}"
        else:
            self._waiting.pop(status["message_id"], None)

    def _note_piece(self, person: str, piece: Payload) -> None:
        self.pieces.setdefault((person, piece["id"]), []).append(piece["text"])

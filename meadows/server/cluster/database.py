"""One connection to the cluster's database, and all the SQL that is sent over it."""

import asyncio
import hmac
import logging
import secrets
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from importlib.resources import files
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import asyncpg
from asyncpg.connect_utils import SessionAttribute

from meadows.events.records import FORMAT
from meadows.protocol import Refusal
from meadows.server.cluster.commits import Commit, Notice, Scrubbed, decode_items, decode_notice, disagreement, encode

SILENCE_SECONDS = 3.0
"""A hub that says nothing for this long loses its session, and with it the turn."""

_SCHEMA_VERSION = 1
_FULL_BATCH_BYTES = 2_000_000
_ROW_BYTES = 2_000
"""These two are also in `commits_from`."""
_PATIENCE_SECONDS = 3 * SILENCE_SECONDS
_SETTINGS = {
    "application_name": "meadows-chore",
    "synchronous_commit": "on",
    "default_transaction_isolation": "read committed",  # A turn must see what was committed while it waited.
    "tcp_user_timeout": f"{SILENCE_SECONDS:g}s",
    # A plan that is made while a table is small is kept, and would read all of that table for every commit.
    "enable_seqscan": "off",
    "enable_bitmapscan": "off",
    "plan_cache_mode": "force_generic_plan",
    "jit": "off",  # A scan that no index can spare now looks costly enough to compile.
}
_MEMBER_SETTINGS = _SETTINGS | {
    "application_name": "meadows",
    "idle_session_timeout": f"{SILENCE_SECONDS:g}s",
    "idle_in_transaction_session_timeout": f"{SILENCE_SECONDS:g}s",
}

logger = logging.getLogger("meadows")


class Away(OSError):
    """The database cannot be used just now. The text never holds its address, which may have a password in it."""


class Busy(Away):
    """Another hub has had the turn for a while. The connection is still good."""


class Position(NamedTuple):
    number: int = 0
    mark: int = 0


class Fact(NamedTuple):
    """See `end_turn` in schema.sql."""

    connection: str | None
    topic: str | None
    notice: bytes | None


class Batch(NamedTuple):
    commits: list[Commit]
    has_more: bool


class Database:
    def __init__(self, connection: "asyncpg.Connection[Any]") -> None:
        self._connection = connection

    @classmethod
    async def connect(cls, url: str, *, may_idle: bool = False) -> "Database":
        """Raises Away, or Refusal if trying again cannot help."""
        try:
            _check_address(url)
            with _as_away():
                connection = await asyncpg.connect(
                    url,
                    timeout=SILENCE_SECONDS,
                    server_settings=_SETTINGS if may_idle else _MEMBER_SETTINGS,
                    target_session_attrs=SessionAttribute.read_write,
                )
        except (ValueError, IndexError, OverflowError):
            raise Refusal(
                "invalid_setting",
                "MEADOWS_DATABASE_URL is not like postgresql://USER:PASSWORD@HOST/DATABASE. Correct it, and "
                "percent-encode any of @ / ? # in the password.",
            ) from None
        return cls(connection)

    def close(self) -> None:
        self._connection.terminate()

    async def listen(self, on_commit: Callable[[int], None], on_close: Callable[[], None]) -> None:
        with self._patiently():
            await self._connection.add_listener("meadows", lambda *about: on_commit(int(str(about[3]))))
        self._connection.add_termination_listener(lambda _: on_close())

    async def enrol(self, key: bytes) -> str:
        """Makes the tables on first use, and returns the cluster's id. Raises Refusal for a hub that does not fit."""
        fingerprint = hmac.new(key.strip(), b"cluster", "sha256").hexdigest()
        async with self.transaction():
            await self._rows("SELECT pg_advisory_xact_lock(hashtext('meadows.schema'))")
            if not (await self._rows("SELECT to_regnamespace('meadows')::text"))[0][0]:
                await self._check_may_create()
                schema = (files(__package__) / "schema.sql").read_text(encoding="utf-8")
                with self._patiently():
                    await self._connection.execute(schema)
                about = (secrets.token_hex(8), _SCHEMA_VERSION, FORMAT, fingerprint)
                await self._rows("INSERT INTO meadows.cluster VALUES ($1, $2, $3, $4)", *about)
                logger.info("The database was empty, so this is a new cluster.")
            ((cluster_id, schema_version, log_format, known),) = await self._rows("SELECT * FROM meadows.cluster")
        if (schema_version, log_format) != (_SCHEMA_VERSION, FORMAT):
            raise Refusal(
                "wrong_format",
                f"The cluster has log format {log_format} and schema {schema_version}, and this release {FORMAT} and "
                f"{_SCHEMA_VERSION}. Run the release that the other hubs run.",
            )
        if known != fingerprint:
            raise Refusal(
                "wrong_key", "This hub's key is not the cluster's. Give all hubs the same MEADOWS_JWT_SECRET."
            )
        return str(cluster_id)

    async def _check_may_create(self) -> None:
        if not (await self._rows("SELECT has_database_privilege(current_database(), 'CREATE')"))[0][0]:
            raise Refusal(
                "forbidden", "The role may not create the schema `meadows`. Run GRANT CREATE ON DATABASE ... TO it."
            )

    async def check_is(self, cluster_id: str) -> None:
        has_tables = (await self._rows("SELECT to_regnamespace('meadows')::text"))[0][0]
        if not has_tables or (await self._rows("SELECT id FROM meadows.cluster"))[0][0] != cluster_id:
            raise disagreement("it is another cluster's")

    async def commits_after(self, position: Position, *, take_turn: bool = False) -> Batch:
        """Raises Refusal if the position is not in the database's history."""
        query = "SELECT * FROM meadows.take_turn($1)" if take_turn else "SELECT * FROM meadows.commits_from($1)"
        rows = await self._rows(query, position.number)
        if position.number and (not rows or tuple(rows.pop(0))[:2] != position):
            raise disagreement(f"it does not have commit {position.number:,} as this hub has it")
        commits = [Commit(row[0], row[1], row[2], row[3], decode_items(row["items"])) for row in rows]
        return Batch(commits, sum(row["size"] + _ROW_BYTES for row in rows) >= _FULL_BATCH_BYTES)

    async def end_turn(self, commit: Commit, facts: Sequence[Fact] = ()) -> None:
        """After Away, nobody knows whether the commit was made until it has been looked for in a later turn."""
        is_erasure = type(commit.items[0]) is Scrubbed
        about = (commit.number, commit.mark, commit.hub, commit.clock, is_erasure, encode(commit.items))
        columns = [[fact[at] for fact in facts] for at in range(3)]
        query = "SELECT meadows.end_turn($1, $2, $3, $4, $5, $6, $7, $8, $9)"
        await self._rows(query, *about, *columns, seconds=SILENCE_SECONDS)

    async def pass_turn(self) -> None:
        await self._rows("SELECT pg_advisory_unlock_all()")

    async def unseat_silent(self) -> None:
        await self._rows("SELECT meadows.unseat_silent($1)", SILENCE_SECONDS)

    async def report(self, hub: str, applied: int) -> tuple[int, list[str]]:
        """Says that the hub is alive. Returns the last commit's number, and the hubs that have fallen silent.

        As a write, it also returns only once a synchronous standby has all that this server has shown us.
        """
        ((head, silent),) = await self._rows(
            """WITH own AS (
                INSERT INTO meadows.hubs VALUES ($1, clock_timestamp(), $2)
                ON CONFLICT (id) DO UPDATE SET seen_at = excluded.seen_at, applied = $2
            ) SELECT (SELECT coalesce(max(number), 0) FROM meadows.commits),
                array(SELECT id FROM meadows.hubs WHERE id != $1 AND seen_at < now() - make_interval(secs => $3))""",
            hub,
            applied,
            SILENCE_SECONDS,
        )
        return head, silent

    async def head(self) -> int:
        return int((await self._rows("SELECT coalesce(max(number), 0) FROM meadows.commits"))[0][0])

    async def least_applied(self) -> int:
        return int((await self._rows("SELECT coalesce(min(applied), 0) FROM meadows.hubs"))[0][0])

    async def facts(self) -> list[Notice]:
        return [decode_notice(row[0]) for row in await self._rows("SELECT notice FROM meadows.facts ORDER BY place")]

    async def erasures_after(self, number: int) -> list[Scrubbed]:
        rows = await self._rows(
            "SELECT items FROM meadows.commits WHERE is_erasure AND number > $1 ORDER BY number", number
        )
        return [each for row in rows for each in decode_items(row[0]) if isinstance(each, Scrubbed)]

    async def replace_items(self, commit: Commit) -> None:
        query = "UPDATE meadows.commits SET items = $2, size = length($2::bytea) WHERE number = $1"
        await self._rows(query, commit.number, encode(commit.items))

    async def vacuum(self) -> None:
        """It frees the space of rows' earlier versions."""
        with _as_away():
            await self._connection.execute("VACUUM meadows.commits")

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[None]:
        """If the block fails, the connection must be closed, which rolls it back."""
        await self._rows("BEGIN")
        yield
        await self._rows("COMMIT")

    async def _rows(self, query: str, *parameters: object, seconds: float = _PATIENCE_SECONDS) -> list[Any]:
        with self._patiently(seconds):
            return await self._connection.fetch(query, *parameters)

    @contextmanager
    def _patiently(self, seconds: float = _PATIENCE_SECONDS) -> Iterator[None]:
        # The driver's own time-out would wait for the server to confirm a cancellation.
        timer = asyncio.get_running_loop().call_later(seconds, self.close)
        try:
            with _as_away():
                yield
        finally:
            timer.cancel()


def _check_address(url: str) -> None:
    """A bare @, /, ? or # in a password would make its rest a host or a database, which errors then name."""
    if url.count("@") > min(1, urlsplit(url).netloc.count("@")):
        raise ValueError


@contextmanager
def _as_away() -> Iterator[None]:
    try:
        yield
    except (Away, asyncpg.ClientConfigurationError):
        raise
    except asyncpg.LockNotAvailableError:
        raise Busy(0, "the database is busy") from None
    except asyncpg.PostgresError as problem:
        raise Away(0, f"the database says: {problem.args[0] if problem.args else type(problem).__name__}") from None
    except (OSError, asyncpg.InterfaceError, asyncpg.InternalClientError) as problem:
        raise Away(0, f"the database cannot be reached: {type(problem).__name__}") from None

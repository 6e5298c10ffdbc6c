"""`meadows bot run` with `--replace` or `--dry-run`."""

import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from meadows.audit.output import Output
from meadows.bot import AnyBot, process
from meadows.bot.loading import run_file
from meadows.bot.relabelling import Relabelling
from meadows.protocol.group_ids import GROUP_ID
from meadows.protocol.names import GENERAL


def relabel(file: Path, log: Path | None, *, replace: bool, dry_run: bool, once: bool) -> None:
    """Exits with 1 if anything failed on the way."""
    with ExitStack() as stack:
        hub = url = None
        if log:
            from meadows.testing import Hub

            # A copy of the file goes into a hub of its own, so that the bot meets the real thing.
            hub = stack.enter_context(Hub(stack.enter_context(tempfile.TemporaryDirectory()), timeout=24 * 3_600))
            hub.load(log, group_id if GROUP_ID.fullmatch(group_id := log.name.partition(".")[0]) else GENERAL)
            url = hub.url
        failures = 0

        async def begin(bot: AnyBot) -> None:
            nonlocal failures
            relabelling = Relabelling(bot, replace=replace, dry_run=dry_run)
            await relabelling.start(url, hub.token(bot.BOT_NAME, bot=True) if hub else None)
            await process.announce(bot, with_progress=True)
            report = await relabelling.finish()
            Output(as_json=False).write([str(report)])
            failures = report.failures

        process.launch.begin = begin
        run_file(file, rewind=True, once=once)
    sys.exit(1 if failures else 0)

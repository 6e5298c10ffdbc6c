"""The progress bar of a bot that is working through history."""

import asyncio
import time

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

from meadows.bot.base import BaseBot


async def show_catching_up(bot: BaseBot) -> None:
    """Returns once every record that was there at the start has been handled, and what that sent is stored."""
    core, began = bot.client.core, time.monotonic()
    if not core.registry.cursors:
        bot.log("This bot has no subscription that reads history. Commands and patterns are live only.", "WARNING")
        return
    columns = ("History", BarColumn(), MofNCompleteColumn(), "records", TimeRemainingColumn())
    console = Console(stderr=True)
    with Progress(*columns, console=console, redirect_stdout=console.is_terminal and Console().is_terminal) as bar:
        task = bar.add_task("")
        while not core.ended.done:
            cursors = core.registry.cursors.values()
            done, total = (sum(cursor.progress[at] for cursor in cursors) for at in (0, 1))
            bar.update(task, completed=done, total=total)
            if all(cursor.caught_up for cursor in cursors):
                break
            await asyncio.sleep(0.05)
        else:
            return
    bot.log(f"Caught up: {total:,} records in {time.monotonic() - began:.1f} s.")
